"""Control of the search, as a problem of the study: which mix of moves, at which temperature.

A DQN is trained on small generated universities. It and any other methods are then compared with
fixed shares of moves, by one search each on larger universities.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple, Self, cast

import numpy as np
from pydantic import Field

from data import Settings, random_seed, random_stream
from data.settings import Option
from pipelines.exams.control_section import BASELINE, control_section, saving
from pipelines.exams.experiment import run_trial, search_for
from pipelines.exams.solving import Method
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_record import RunSettings
from pipelines.study.description import Description
from pipelines.study.experiment import Batch, Columns, Experiment, Split
from pipelines.study.findings import Findings
from pipelines.study.policy_training import PolicyTraining
from pipelines.study.searches.trials import LoadedMethod, Trial
from pipelines.study.settings import StudySettings
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from rl.search import Budget
from rl.search.training import ControlDqn, ControlProblem, Exercise
from sim.exams.engine.search_choice import search_of
from sim.exams.universities import draw_university

# The fewest and the most exams in a university.
TRAINING_EXAMS = (50, 200)
TEST_EXAMS = (100, 1000)
TRAINING_WORK_S = (0.012, 0.08)  # a search's budget; so short that thousands take only minutes
TEST_WORK_S = 0.5
STUDIED = ("gain", "dqn", "fitted-gd", "gd", "late")
LEARNER = "dqn"


class DrawnUniversity(NamedTuple):
    seed: int
    has_rooms: bool


@lru_cache(maxsize=256)  # each is played several times, and those of validation again and again
def exercise(seed: int) -> Exercise:
    rng = random_stream(seed, "exercise")
    problem = draw_university(seed, TRAINING_EXAMS, has_rooms=rng.random() < 0.5)
    work_s = float(np.exp(rng.uniform(*np.log(TRAINING_WORK_S))))
    return Exercise.of(search_of(problem), work_s, seed)


CONTROL = ControlProblem(exercise)


class ControlRun(RunSettings):
    """The config that the folder of `exams train` records."""

    dqn: ControlDqn = ControlDqn()

    @property
    def inputs(self) -> list[Path]:
        return self.dqn.inputs


class ControlSettings(StudySettings):
    dqn: ControlDqn | None = None  # None trains nothing
    methods: Annotated[
        tuple[str, ...],
        Option(
            f"Each is compared with fixed shares. The default is {','.join(STUDIED)}.",
            comma_separated=True,
        ),
    ] = STUDIED
    budget: Budget = Budget(work_s=TEST_WORK_S)  # of each search
    universities: Annotated[int, Option("Universities to test on.", name="--count")] = Field(
        default=24, ge=2, le=10_000
    )
    tested_on: Annotated[
        Split, Option("test, or validation to choose among methods.", name="--split")
    ] = "test"

    def to_train(self) -> dict[str, Settings]:
        return {LEARNER: self.dqn} if self.dqn else {}

    def learner_of(self, name: str) -> ControlDqn:
        return self.dqn or ControlDqn()

    def training_only(self, name: str, learner: Settings) -> Self:
        return self.override(dqn=learner, methods=())

    def origin(self, dataset: str) -> object:
        return self.tested_on


@dataclass
class ControlExperiment(Experiment[LoadedMethod, DrawnUniversity]):
    """One search by each method on each university. Every second university has rooms."""

    settings: ControlSettings
    compared: Mapping[str, LoadedMethod]
    seed: int

    name = "generated universities"

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[LoadedMethod]]:
        return {name: [method] for name, method in self.compared.items()}

    def batches(self, split: Split, parts: int) -> list[Batch[DrawnUniversity]]:
        split = self.settings.tested_on if split == "test" else split
        batches = []
        for number in range(self.settings.universities):
            seed = random_seed(self.seed, "study", split, number)
            batches.append(Batch([number], DrawnUniversity(seed, has_rooms=number % 2 == 1)))
        return batches

    def play(self, method: LoadedMethod, instances: DrawnUniversity) -> Columns:
        """All methods start from the same timetable."""
        seed, has_rooms = instances
        problem = draw_university(seed, TEST_EXAMS, has_rooms=has_rooms)
        search = search_for(problem, self.compared.values())
        columns = run_trial(Trial(method, seed), search, self.settings.budget)
        return {**columns, "has_rooms": has_rooms}

    def ranking(self, results: Results) -> list[str]:
        return sorted(results.methods, key=lambda name: -(saving(results, name)["saved_pct"] or 0))


class ControlDescription(Description[ControlSettings]):
    SETTINGS = ControlSettings

    def __init__(self, settings: ControlSettings, seed: int) -> None:
        super().__init__(settings, seed)
        names = (BASELINE, *settings.methods)
        self._methods = {name: LoadedMethod.of(Method.named(name)) for name in names}

    def trainings(self, name: str, learner: Settings) -> list[PolicyTraining]:
        return [PolicyTraining(name, cast(ControlDqn, learner), CONTROL, CONTROL.name, self.seed)]

    def experiments(
        self, trained: Sequence[Trained], workspace: Workspace
    ) -> list[ControlExperiment]:
        learned = {each.name: LoadedMethod.of(Method.named(str(each.path))) for each in trained}
        return [ControlExperiment(self.settings, self._methods | learned, self.seed)]

    def report(self, findings: Sequence[Findings], workspace: Workspace) -> Section:
        return control_section(findings[0], self.settings.tested_on)
