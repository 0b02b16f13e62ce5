"""The tour stage of `heuray run`: train, evaluate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from cluster import Pool
from data.errors import one_of
from data.snapshots import Snapshot
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.run_folder import RunFolder
from pipelines.tsp.evaluation import chosen_solvers, evaluate, test_graphs
from pipelines.tsp.section import tour_section
from pipelines.tsp.settings import TspSettings
from sim.tours import Graphs, method_names
from sim.tours.generator import Kind


@dataclass(frozen=True)
class Prepared:
    settings: TspSettings
    tests: dict[Kind, Graphs]


def prepare(settings: TspSettings, seed: int) -> Prepared:
    known = [*method_names(dict.fromkeys(settings.learners, Path())), "exact"]
    for method in settings.methods or ():
        one_of("method", known)(method)
    return Prepared(settings, test_graphs(settings, seed))


def run(prepared: Prepared, pool: Pool, folder: RunFolder) -> Section:
    from pipelines.network_training import learning_curves, train_network
    from sim.tours.networks import TourTask

    trainings = {
        name: train_network(name, TourTask(settings), pool, folder)
        for name, settings in prepared.settings.learners.items()
    }
    models = {label: training.model for label, training in trainings.items()}
    section = compare(prepared, models, pool, folder.seed, folder.snapshot)
    return replace(
        section,
        blocks=[*section.blocks, *learning_curves(list(trainings.values()))],
        summary={**section.summary, "trained": {k: t.summary() for k, t in trainings.items()}},
    )


def compare(
    prepared: Prepared,
    models: dict[str, Path],
    pool: Pool,
    seed: int,
    snapshot: Callable[[str], Snapshot],
) -> Section:
    solvers = chosen_solvers(prepared.settings, models, seed)
    return tour_section(
        {
            kind: evaluate(kind, graphs, solvers, pool, snapshot(f"tours_{kind}"))
            for kind, graphs in prepared.tests.items()
        }
    )


PROBLEM = RegisteredProblem(
    settings=TspSettings,
    load=prepare,
    methods=lambda loaded: (
        loaded.settings.methods or method_names(dict.fromkeys(loaded.settings.learners, Path()))
    ),
    learners=lambda settings: settings.learners,
    run=run,
)
