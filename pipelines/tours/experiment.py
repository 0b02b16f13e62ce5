"""Tour methods on the same graphs, against the optimum."""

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
from sim.tours import Graphs, gaps_pct, generate_graphs, method_names, tour_solver
from sim.tours.baselines.exact import proven_optimum
from sim.tours.baselines.search import iterated_search
from sim.tours.generator import Kind
from sim.tours.methods import ONE_START, THEN_SEARCH

PROVEN_UP_TO = 50  # nodes; a thousand larger proofs would take hours
SOLVED_PER_TASK = 20
VALIDATION_INSTANCES = 100  # on which a method is chosen


class TourMethod(NamedTuple):
    """A method with the file of its network, by that network's name, which a worker may lack."""

    name: str
    models: Mapping[str, PolicyFile]


@dataclass
class TourExperiment(Experiment[TourMethod, Graphs]):
    name: Kind
    settings: TourSettings
    roads: Roads | None
    models: Mapping[str, Path]  # the files of trained networks, by name
    seed: int

    def methods(self, trained: Sequence[Trained]) -> dict[str, list[TourMethod]]:
        methods = {}
        for name in self.settings.methods or method_names(self.models):
            network = name.removesuffix(THEN_SEARCH).removesuffix(ONE_START)
            models = {n: PolicyFile.read(path) for n, path in self.models.items() if n == network}
            methods[name] = [TourMethod(name, models)]
        return methods

    def graphs(self, split: Split) -> Graphs:
        count = self.settings.test_instances
        count = count if split == "test" else min(count, VALIDATION_INSTANCES)
        # Training validates on graphs of its own, so this stream has another name.
        rng = random_stream(self.seed, "tours", "test" if split == "test" else "choice", self.name)
        return generate_graphs(self.name, count, self.settings.nodes, rng, self.roads)

    def batches(self, split: Split, parts: int) -> list[Batch[Graphs]]:
        """There is only one, since a method's time is measured on all graphs at once."""
        graphs = self.graphs(split)
        return [Batch(range(len(graphs)), graphs)]

    def play(self, method: TourMethod, instances: Graphs) -> Columns:
        with ExitStack() as stack:
            models = {n: stack.enter_context(f.on_disk()) for n, f in method.models.items()}
            solve = tour_solver(method.name, models, self.seed)
            if models or method.name.startswith("network"):
                from rl.trainer import one_thread

                stack.enter_context(one_thread())
            try:
                solve(instances[:1])  # loads and compiles
                started_s = time.perf_counter()
                tours = solve(instances)
                seconds = (time.perf_counter() - started_s) / len(instances)
                lengths = instances.lengths(tours)
            except InputError as error:
                raise MethodUnavailableError(str(error)) from None
        visits_all = (np.sort(tours, axis=1) == np.arange(instances.nodes)).all(axis=1)
        return {
            "cost": np.where(visits_all, lengths, np.nan),
            "feasible": visits_all,
            "seconds": seconds,
            "asymmetry_pct": instances.asymmetry_pct(),
        }

    def completed(self, results: Results, split: Split, workspace: Workspace) -> Results:
        """Adds each tour's gap to the shortest that is known. To choose needs no proof."""
        lengths = [results.values(method) for method in results.methods]
        if split == "test":
            lengths.append(self._reference_lengths(workspace))
        gaps = gaps_pct(results["cost"], np.nanmin(lengths, axis=0)[results["instance"]])
        return Results({**results.columns, "gap_pct": gaps})

    def ranking(self, results: Results) -> list[str]:
        return list(standings(results))

    def _reference_lengths(self, workspace: Workspace) -> np.ndarray:
        graphs, tours = self.graphs("test"), list[np.ndarray]()
        solve = proven_optimum if graphs.nodes <= PROVEN_UP_TO else partial(iterated_search, seed=1)
        starts = range(0, len(graphs), SOLVED_PER_TASK)
        parts = [graphs[start : start + SOLVED_PER_TASK] for start in starts]
        solved = workspace.snapshot(f"tours_{self.name}").results(
            lambda done: workspace.pool.stream(solve, parts[len(done) :])
        )
        with progress(f"Solving {self.name} instances", len(graphs)) as update:
            for part in solved:
                tours.extend(part)
                update(len(tours))
        return graphs.lengths(np.array(tours))


def standings(results: Results) -> dict[str, tuple[float, float]]:
    """Each method's share of invalid tours and its gap, best first.

    Tours that differ only in the last digits tie, and the quicker method then comes first.
    """
    exact = {method: results.standing(method, "gap_pct") for method in results.methods}
    rounded = {method: (invalid, round(gap, 6)) for method, (invalid, gap) in exact.items()}
    return dict(sorted(rounded.items(), key=lambda each: (each[1], results.seconds(each[0]))))
