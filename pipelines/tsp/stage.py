"""The tour stage of `heuray run`: train, evaluate."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cluster import Pool
from data.errors import one_of
from data.snapshots import Snapshot
from pipelines.registered_problem import RegisteredProblem
from pipelines.report import Section
from pipelines.results import Results
from pipelines.run_folder import RunFolder
from pipelines.trials import compare
from pipelines.tsp.evaluation import (
    TourTrials,
    chosen_solvers,
    reference_lengths,
    test_graphs,
    with_gaps,
)
from pipelines.tsp.section import tour_section
from pipelines.tsp.settings import TspSettings
from sim.tours import Graphs, method_names
from sim.tours.checker import faults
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
    from pipelines.network_training import train_network, with_trainings
    from sim.tours.networks import TourTask

    trainings = {
        name: train_network(name, TourTask(settings), pool, folder)
        for name, settings in prepared.settings.learners.items()
    }
    models = {label: training.model for label, training in trainings.items()}
    return with_trainings(evaluate(prepared, models, pool, folder.seed, folder.snapshot), trainings)


def evaluate(
    prepared: Prepared,
    models: dict[str, Path],
    pool: Pool,
    seed: int,
    snapshot: Callable[[str], Snapshot] = lambda name: Snapshot(),
) -> Section:
    solvers, tables = chosen_solvers(prepared.settings, models, seed), []
    for kind, graphs in prepared.tests.items():
        reference = reference_lengths(kind, graphs, pool, snapshot(f"tours_{kind}"))
        trials = TourTrials(kind, graphs, solvers)
        if results := compare(trials, pool, snapshot(f"tours_test_{kind}")):
            tables.append(with_gaps(results, reference))
    return tour_section(Results.joined(tables), prepared.settings.nodes)


PROBLEM = RegisteredProblem(
    settings=TspSettings,
    load=prepare,
    methods=lambda loaded: (
        loaded.settings.methods or method_names(dict.fromkeys(loaded.settings.learners, Path()))
    ),
    learners=lambda settings: settings.learners,
    run=run,
    origin=lambda settings, kind: (settings.nodes, settings.test_instances, settings.roads),
    faults=faults,
)
