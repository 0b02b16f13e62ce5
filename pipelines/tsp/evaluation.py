"""Methods on the same test graphs, against the optimum."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from cluster import Pool
from data import InputError, random_stream
from data.roads import read_roads
from data.snapshots import Snapshot
from pipelines.console import log, progress
from pipelines.results import Results
from pipelines.trials import Trials
from pipelines.tsp.settings import TspSettings
from sim.tours import Graphs, TourSolver, gaps_pct, generate_graphs, method_names, tour_solver
from sim.tours.exact import proven_optimum
from sim.tours.generator import Kind
from sim.tours.search import iterated_search

PROVEN_UP_TO = 50  # nodes; a thousand larger proofs would take hours
PER_TASK = 20
MAX_LINKS = 200_000_000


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


def reference_lengths(kind: str, graphs: Graphs, pool: Pool, snapshot: Snapshot) -> np.ndarray:
    reference = proven_optimum if graphs.nodes <= PROVEN_UP_TO else partial(iterated_search, seed=1)
    parts = [graphs[start : start + PER_TASK] for start in range(0, len(graphs), PER_TASK)]
    tours: list[np.ndarray] = []
    with progress(f"Solving {kind} instances", len(graphs)) as update:
        for part in snapshot.results(lambda done: pool.stream(reference, parts[len(done) :])):
            tours.extend(part)
            update(len(tours))
    return graphs.lengths(np.array(tours))


@dataclass(frozen=True)
class TourTrials(Trials):
    """The methods are timed here, one after another."""

    dataset: str
    graphs: Graphs
    solvers: Mapping[str, TourSolver]

    @property
    def size(self) -> int:
        return len(self.solvers) * len(self.graphs)

    def run(self, pool: Pool, done: list[Any]) -> Iterator[Any]:
        for method, solver in list(self.solvers.items())[len(done) :]:
            try:
                yield _timed(solver, self.graphs)
            except InputError as error:
                log.info("%s is left out of %s: %s", method, self.dataset, error)
                yield None

    def rows(self, number: int, record: Any) -> Results | None:
        if record is None:
            return None
        lengths, feasible, seconds = record
        return Results.of(
            dataset=self.dataset,
            method=list(self.solvers)[number],
            seed=0,
            instance=np.arange(len(lengths)),
            cost=np.where(feasible, lengths, np.nan),
            feasible=feasible,
            seconds=seconds,
            asymmetry_pct=self._asymmetry_pct,
        )

    @cached_property
    def _asymmetry_pct(self) -> np.ndarray:
        return self.graphs.asymmetry_pct()


def with_gaps(results: Results, reference: np.ndarray) -> Results:
    """To the reference, or to a shorter tour that a method found."""
    shortest = np.nanmin([reference, *map(results.values, results.methods)], axis=0)
    gaps = gaps_pct(results["cost"], shortest[results["instance"]])
    return Results({**results.columns, "gap_pct": gaps})


def _timed(solver: TourSolver, graphs: Graphs) -> tuple[np.ndarray, np.ndarray, float]:
    from rl.trainer import one_thread

    with one_thread():
        solver(graphs[:1])  # loads and compiles
        started_s = time.perf_counter()
        tours = solver(graphs)
        seconds = (time.perf_counter() - started_s) / len(graphs)
    visits_all = (np.sort(tours, axis=1) == np.arange(graphs.nodes)).all(axis=1)
    return graphs.lengths(tours), visits_all, seconds
