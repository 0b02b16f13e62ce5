"""Methods on the same test graphs, against the optimum."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from cluster import Pool
from data import InputError, random_stream
from data.roads import read_roads
from data.snapshots import Snapshot
from pipelines.console import log, progress
from pipelines.tsp.settings import TspSettings
from sim.tours import Graphs, TourSolver, gaps_pct, generate_graphs, method_names, tour_solver
from sim.tours.exact import proven_optimum
from sim.tours.generator import Kind
from sim.tours.search import iterated_search

PROVEN_UP_TO = 50  # nodes; a thousand larger proofs would take hours
PER_TASK = 20
MAX_LINKS = 200_000_000


@dataclass(frozen=True)
class Trial:
    lengths: np.ndarray
    us_per_instance: float


@dataclass(frozen=True)
class Evaluation:
    graphs: Graphs
    shortest: np.ndarray
    trials: dict[str, Trial]

    @property
    def is_proven(self) -> bool:
        return self.graphs.nodes <= PROVEN_UP_TO

    def gaps_pct(self, method: str) -> np.ndarray:
        return gaps_pct(self.trials[method].lengths, self.shortest)


def test_graphs(settings: TspSettings, seed: int) -> dict[Kind, Graphs]:
    if settings.test_instances * settings.nodes**2 > MAX_LINKS:
        raise InputError(f"the test instances of one kind may have {MAX_LINKS:,} links in all")
    roads = read_roads(settings.roads) if settings.roads else None
    kinds: tuple[Kind, ...] = (*settings.kinds, "roads") if roads else settings.kinds
    shape = settings.test_instances, settings.nodes
    return {
        kind: generate_graphs(kind, *shape, random_stream(seed, "tours", "test", kind), roads)
        for kind in kinds
    }


def chosen_solvers(
    settings: TspSettings, models: Mapping[str, Path], seed: int
) -> dict[str, TourSolver]:
    methods = settings.methods or method_names(models)
    return {method: tour_solver(method, models, seed) for method in methods}


def evaluate(
    kind: str, graphs: Graphs, solvers: Mapping[str, TourSolver], pool: Pool, snapshot: Snapshot
) -> Evaluation:
    """Proofs are shared among the workers; the methods are then timed here, one after another."""
    reference = proven_optimum if graphs.nodes <= PROVEN_UP_TO else partial(iterated_search, seed=1)
    parts = [graphs[start : start + PER_TASK] for start in range(0, len(graphs), PER_TASK)]
    tours: list[np.ndarray] = []
    with progress(f"Solving {kind} instances", len(graphs)) as update:
        for part in snapshot.results(lambda done: pool.stream(reference, parts[len(done) :])):
            tours.extend(part)
            update(len(tours))
    trials = {}
    for method, solver in solvers.items():
        try:
            trials[method] = _trial(solver, graphs)
        except InputError as error:
            log.info("%s is left out of %s: %s", method, kind, error)
    shortest = np.min([graphs.lengths(np.array(tours)), *(t.lengths for t in trials.values())], 0)
    return Evaluation(graphs, shortest, trials)


def _trial(solver: TourSolver, graphs: Graphs) -> Trial:
    from rl.trainer import one_thread

    with one_thread():
        solver(graphs[:1])  # loads and compiles
        started = time.perf_counter()
        tours = solver(graphs)
        seconds = time.perf_counter() - started
    return Trial(graphs.lengths(tours), 1e6 * seconds / len(graphs))
