"""The exam stage of `heuray run`: every method on every instance, many times."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.exams.ranking import ranking_section
from pipelines.exams.settings import ExamSettings
from pipelines.exams.solving import Solution
from pipelines.exams.trials import (
    ExamTrials,
    ReadMethod,
    Trial,
    TrialSetup,
    read_methods,
    trial_row,
)
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.trials import compare
from rl.search import Budget
from rl.search.accept import compiled_acceptance
from sim.exams import ExamProblem, check


@dataclass(frozen=True)
class Prepared:
    settings: ExamSettings
    methods: dict[str, ReadMethod]
    budget: Budget
    problems: dict[str, ExamProblem]


def prepare(settings: ExamSettings, seed: int) -> Prepared:
    methods = read_methods(settings.methods)
    for each in methods.values():
        compiled_acceptance(each.acceptance.accept)  # so that a user's fault shows now
    return Prepared(settings, methods, settings.budget, settings.problems(seed))


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    section = evaluate(prepared, pool, folder.seed, folder.snapshot)
    folder.write_rows("exams", section.summary["results"])
    return section


def evaluate(
    prepared: Prepared,
    pool: Pool,
    seed: int,
    snapshot: Callable[[str], Snapshot] = lambda name: Snapshot(),
) -> Section:
    settings, tables = prepared.settings, []
    for number, (name, problem) in enumerate(prepared.problems.items()):
        setup = TrialSetup.of(problem, prepared.methods, prepared.budget)
        trials = ExamTrials(name, setup, settings.trials, seed)
        tables.append(compare(trials, pool, snapshot(f"exams_{number}")))
    return ranking_section(Results.joined(tables), problem.objective)


def recover(settings: ExamSettings, folder: RunFolder) -> Results | None:
    ended = folder.snapshot("stage_exams").load()
    return ended and Results.joined(
        trial_row(name, method, seed, Trial(*record), ended["summary"]["objective"])
        for number, name in enumerate(settings.labelled)
        for (method, seed), record in zip(
            product(settings.methods, range(settings.trials)),
            folder.snapshot(f"exams_{number}").load(),
            strict=True,
        )
    )


def faults(problem: ExamProblem, found: Solution) -> list[str]:
    timetable = check(problem, found.timetable.periods, found.timetable.seatings)
    return [fault.words for fault in timetable.faults]


PROBLEM = RegisteredProblem(
    settings=ExamSettings,
    load=prepare,
    methods=lambda loaded: list(loaded.settings.methods),
    learners=lambda settings: settings.methods,
    run=run,
    origin=ExamSettings.origin,
    faults=faults,
    recover=recover,
)
