"""The exam stage of `heuray run`: every method on every instance, many times."""

from collections.abc import Callable
from dataclasses import dataclass

from cluster import Pool
from data.snapshots import Snapshot
from pipelines.exams.ranking import ranking_section
from pipelines.exams.settings import ExamSettings
from pipelines.exams.trials import run_trials
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.run_folder import RunFolder
from rl.search import Budget
from rl.search.accept import compiled_acceptance
from sim.exams import ExamProblem


@dataclass(frozen=True)
class Prepared:
    settings: ExamSettings
    budget: Budget
    problems: dict[str, ExamProblem]


def prepare(settings: ExamSettings, seed: int) -> Prepared:
    for method in settings.methods.values():
        compiled_acceptance(method.acceptance_rule().accept)  # so that a user's fault shows now
    return Prepared(settings, settings.budget, settings.problems(seed))


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    section = compare(prepared, pool, folder.seed, folder.snapshot)
    folder.write_rows("exams", section.summary["results"])
    return section


def compare(
    prepared: Prepared,
    pool: Pool,
    seed: int,
    snapshot: Callable[[str], Snapshot] = lambda name: Snapshot(),
) -> Section:
    settings = prepared.settings
    results = {
        name: run_trials(
            name,
            problem,
            settings.methods,
            prepared.budget,
            settings.trials,
            pool,
            seed,
            snapshot(f"exams_{number}"),
        )
        for number, (name, problem) in enumerate(prepared.problems.items())
    }
    return ranking_section(results, next(iter(prepared.problems.values())).objective)


PROBLEM = RegisteredProblem(
    settings=ExamSettings,
    load=prepare,
    methods=lambda loaded: list(loaded.settings.methods),
    learners=lambda settings: settings.methods,
    run=run,
)
