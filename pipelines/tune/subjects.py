"""What can be tuned. A subject carries all its data, and reports a validation cost as it goes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from statistics import fmean
from typing import Any

from cluster import Pool
from cluster.devices import Device
from data import InputError, Settings, random_seed
from data.errors import one_of
from data.snapshots import Snapshot
from matching import Dataset
from pipelines.config import RunConfig
from pipelines.exams.trials import TrialSetup, run_trial
from pipelines.matching import generation
from pipelines.terminal.learners import METHODS, learner
from rl.learner_settings import merged
from rl.selection import Selection
from sim.exams.objectives import prices_violations
from sim.exams.search import ExamSearch as ExamInstance
from sim.terminal import Problem

Report = Callable[[float, float], None]  # the share of the work that is done, and the cost

LATE_COST, INVALID_COST = 1000.0, 1e9


def changed(base: Settings, values: Mapping[str, Any]) -> Any:
    """`values` may have dotted keys, such as `network.hidden`."""
    nested = (
        reduce(lambda inner, key: {key: inner}, reversed(k.split(".")), v)
        for k, v in values.items()
    )
    return base.checked(merged(base.model_dump(), *nested), "tune.space")


@dataclass(frozen=True)
class Subject(ABC):
    MEANING = ""

    base: Any  # the settings that a trial changes
    seed: int

    @abstractmethod
    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None: ...


@dataclass(frozen=True)
class Dispatch(Subject):
    MEANING = "the change in crane idle time against mch (%)"

    problem: Problem

    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        def progress(step: int, selection: Selection) -> None:
            penalty = 0 if selection.accepted else LATE_COST
            report(step / settings.steps, penalty - selection.best["idle_saved_pct"])

        if "device" in type(settings).model_fields:
            settings = settings.override(device=device, learners=1)
        seed = random_seed(self.seed, "training", 0)
        progress(settings.steps, settings.train(self.problem, Pool(), seed, progress, snapshot))


@dataclass(frozen=True)
class Network(Subject):
    MEANING = "the gap (%), with the share of short instances for a matching network"

    dataset: Dataset | None  # tours are generated as they are needed

    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        from matching.networks import FleetTask
        from rl.trainer import TrainingTask, checkpoints, distance_from_optimum
        from sim.tours.networks import TourTask

        settings = settings.override(workers=1)
        task: TrainingTask = (
            FleetTask([self.dataset], settings) if self.dataset else TourTask(settings)
        )
        least, state = snapshot.load() or (math.inf, None)
        for checkpoint in checkpoints(task, self.seed, state, device):
            least = min(least, distance_from_optimum(checkpoint.metrics))
            if checkpoint.step < settings.steps:
                snapshot.save_if_due(lambda kept=(least, checkpoint.state): kept)  # type: ignore[misc]
            report(checkpoint.step / settings.steps, least)


@dataclass(frozen=True)
class ExamSearch(Subject):
    """A search that is half done says little, so a rung is a number of whole searches."""

    MEANING = "the geometric mean of the timetables' costs"

    setups: list[TrialSetup]
    searches: int  # on each instance

    def train(self, settings: Any, device: Device, snapshot: Snapshot, report: Report) -> None:
        own = self.base.acceptance == settings.acceptance and self.base.inputs
        rule = self.setups[0].methods[""][1] if own else settings.acceptance_rule()

        def logarithm(search: int, setup: TrialSetup) -> float:
            setup = TrialSetup(setup.search, {"": (settings, rule)}, setup.budget)
            trial = run_trial(("", random_seed(self.seed, "validation", search)), setup)
            counts = trial.feasible or prices_violations(setup.search.problem.objective)
            return math.log(max(trial.cost, 1e-3) if counts else INVALID_COST)

        def rounds(done: list[float]) -> Any:
            searches = range(len(done), self.searches)
            return (fmean(logarithm(search, each) for each in self.setups) for search in searches)

        logarithms = []
        for mean in snapshot.results(rounds):
            logarithms.append(mean)
            report(len(logarithms) / self.searches, math.exp(fmean(logarithms)))


def base_settings(config: RunConfig, stage: str, name: str) -> Settings:
    """The config's learner of that name, or else the built-in one."""
    if stage == "terminal":
        if name in config.terminal.learners:
            return config.terminal.learners[name]
        return learner(one_of("learner", [*config.terminal.learners, *METHODS])(name))
    if stage == "exams":
        return config.exams.method_of(name)
    return getattr(config, stage).training_of(name)


def config_with(config: RunConfig, stage: str, name: str, settings: Settings) -> RunConfig:
    """The config that trains and tests these settings."""
    table = getattr(config, stage)
    if stage == "matching":
        key = "training" if name == "pgn" else "paper_training"
        table = table.override(**{key: settings}, methods=(name, *table.methods))
    elif stage == "exams":
        table = table.override(methods={"tuned": settings} | {name: table.method_of(name)})
    else:
        table = table.override(learners={name: settings})
    return RunConfig.checked({"seed": config.seed, "stages": [stage], stage: table})


def prepare_subject(config: RunConfig, stage: str, name: str) -> Callable[[Pool, Path], Subject]:
    """Checks the input at once. The callable that comes back makes any data set, in a folder."""
    base, seed = base_settings(config, stage, name), config.seed
    if stage == "matching":
        prepared = generation.prepare(config.matching, seed)
        return lambda pool, folder: Network(
            base, seed, generation.generate_dataset(prepared, pool, folder).portable()
        )
    if stage == "terminal":
        if len(problems := config.terminal.problems()) > 1:
            raise InputError("a sweep takes one data set, and terminal.datasets names several")
        subject: Subject = Dispatch(base, seed, problems[0])
    elif stage == "exams":
        method, exams = config.exams.method_of(name), config.exams
        rules = {"": (method, method.acceptance_rule())}
        instances = exams.problems(random_seed(seed, "validation")).values()
        setups = [TrialSetup(ExamInstance(each), rules, exams.budget) for each in instances]
        subject = ExamSearch(base, seed, setups, exams.trials)
    else:
        subject = Network(base, seed, None)
    return lambda pool, folder: subject
