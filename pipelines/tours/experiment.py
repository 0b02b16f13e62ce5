"""Play tour methods on the same graphs of one kind, and measure their gaps to the optimum."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data import InputError, random_stream
from data.formats.roads import Roads
from pipelines.console import progress
from pipelines.results import Results
from pipelines.study.experiment import Batch, Columns, Experiment, MethodUnavailableError, Split
from pipelines.study.training import Trained
from pipelines.study.workspace import Workspace
from pipelines.tours.settings import TourSettings
from rl.record import PolicyFile
from sim.tours import Graphs, TourSolver, gaps_pct, generate_graphs, method_names, tour_solver
from sim.tours.baselines.exact import proven_optimum
from sim.tours.baselines.search import iterated_search
from sim.tours.checker import checked_lengths
from sim.tours.generator import Kind
from sim.tours.methods import base_name

PROVEN_UP_TO = 50  # nodes; a thousand larger proofs would take hours
SOLVED_PER_TASK = 20  # instances whose reference tours one task on a worker finds
VALIDATION_INSTANCES = 100  # on which a method is chosen


class TourMethod(NamedTuple):
    """A method's name with the content of its network's file, since a worker may lack that file."""

    name: str
    model: PolicyFile | None = None  # None if it has no network, or the shipped one

    @property
    def has_network(self) -> bool:
        return self.model is not None or base_name(self.name) == "network"

    def solver(self, seed: int) -> TourSolver:
        if self.model is None:
            return tour_solver(self.name, seed=seed)
        with self.model.on_disk() as path:
            return tour_solver(self.name, {base_name(self.name): path}, seed)


@dataclass
class TourExperiment(Experiment[TourMethod, Graphs]):
    name: Kind
    settings: TourSettings
    roads: Roads | None
    models: Mapping[str, Path]  # the files of trained networks, by name
    seed: int

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[TourMethod]]:
        files = {network: PolicyFile.read(path) for network, path in self.models.items()}
        names = self.settings.methods or method_names(self.models)
        return {name: [TourMethod(name, files.get(base_name(name)))] for name in names}

    def graphs(self, split: Split) -> Graphs:
        count = self.settings.test_instances
        stream = "test"
        if split == "validation":
            count = min(count, VALIDATION_INSTANCES)
            stream = "choice"  # the stream "validation" is the one that training validates on
        rng = random_stream(self.seed, "tours", stream, self.name)
        return generate_graphs(self.name, count, self.settings.nodes, rng, self.roads)

    def batches(self, split: Split, parts: int) -> list[Batch[Graphs]]:
        """There is only one, since a method's time is measured on all graphs at once."""
        graphs = self.graphs(split)
        return [Batch(range(len(graphs)), graphs)]

    def play(self, method: TourMethod, instances: Graphs) -> Columns:
        solve = method.solver(self.seed)
        with ExitStack() as stack:
            if method.has_network:
                from rl.trainer import one_thread  # imported late, because it imports torch

                stack.enter_context(one_thread())
            try:
                solve(instances[:1])  # so that loading and compiling are not timed
                started_s = time.perf_counter()
                tours = solve(instances)
                seconds = (time.perf_counter() - started_s) / len(instances)
            except InputError as error:
                raise MethodUnavailableError(str(error)) from None
        lengths = checked_lengths(instances, tours)
        return {
            "cost": lengths,
            "feasible": ~np.isnan(lengths),
            "seconds": seconds,
            "asymmetry_pct": instances.asymmetry_pct(),
        }

    def complete_results(self, results: Results, split: Split, workspace: Workspace) -> Results:
        """Adds each tour's gap to the shortest that is known for its instance.

        On validation that is the best of the methods' own tours, which is enough to rank them.
        """
        lengths = [results.values(method) for method in results.methods]
        if split == "test":
            lengths.append(self._reference_lengths(workspace))
        shortest = np.nanmin(lengths, axis=0)
        gaps = gaps_pct(results["cost"], shortest[results["instance"]])
        return Results({**results.columns, "gap_pct": gaps})

    def ranking(self, results: Results) -> list[str]:
        return list(standings(results))

    def _reference_lengths(self, workspace: Workspace) -> np.ndarray:
        """Of proven optima, or of searched tours if the graphs are large. A run can resume this."""
        graphs = self.graphs("test")
        solve = proven_optimum if graphs.nodes <= PROVEN_UP_TO else partial(iterated_search, seed=1)
        starts = range(0, len(graphs), SOLVED_PER_TASK)
        parts = [graphs[start : start + SOLVED_PER_TASK] for start in starts]
        solved = workspace.snapshot(f"tours_{self.name}").results(
            lambda done: workspace.pool.stream(solve, parts[len(done) :])
        )
        tours: list[np.ndarray] = []
        with progress(f"Solving {self.name} instances", len(graphs)) as update:
            for part in solved:
                tours.extend(part)
                update(len(tours))
        return graphs.lengths(np.array(tours))


def standings(results: Results) -> dict[str, tuple[float, float]]:
    """Each method's share of invalid tours and its gap, best first.

    Tours that differ only in the last digits tie, and the quicker method then comes first.
    """
    rounded = {}
    for method in results.methods:
        invalid, gap_pct = results.standing(method, "gap_pct")
        rounded[method] = invalid, round(gap_pct, 6)
    best_first = sorted(rounded, key=lambda method: (rounded[method], results.seconds(method)))
    return {method: rounded[method] for method in best_first}
