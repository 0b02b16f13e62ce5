"""What `rl.trainer` needs to train a tour network: new graphs for each step, and a validation."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import count, product
from statistics import fmean

from data import random_stream
from matching.instances import Floats
from sim.tours.baselines.search import iterated_search, nearest_neighbour
from sim.tours.generator import generate_graphs
from sim.tours.graphs import Graphs, TourSolver, gaps_pct
from sim.tours.networks.actor_critic import TourActorCritic
from sim.tours.networks.learner import TourLearner
from sim.tours.networks.solving import AnyTourNetwork, network_tours
from sim.tours.settings import LinkTraining, PointerTraining

USUAL_NODES = 20  # the settings count instances of this size
REFERENCE_KICKS_PER_NODE = 10  # of the search that validation measures gaps against


@dataclass(frozen=True)
class TourTask:
    settings: LinkTraining | PointerTraining

    @property
    def origin(self) -> dict[str, str]:
        return {"graphs": "generated"}

    def portable(self) -> "TourTask":
        return self

    def learner(self, seed: int, worker: int, device: str) -> TourLearner | TourActorCritic:
        if isinstance(self.settings, LinkTraining):
            return TourLearner(self.settings, seed, worker, device)
        return TourActorCritic(self.settings, seed, worker, device)

    def batches(self, size: float, seed: int) -> Iterator[Graphs]:
        shapes = list(product(self.settings.nodes, self.settings.kinds))
        for step in count():
            rng = random_stream(seed, "tours", "train", step)
            nodes, kind = shapes[rng.integers(len(shapes))]
            yield generate_graphs(kind, math.ceil(size * USUAL_NODES / nodes), nodes, rng)

    def score(self, network: AnyTourNetwork) -> dict[str, float]:
        return self._score(partial(network_tours, network))

    def baseline_score(self) -> dict[str, float]:
        return self._score(nearest_neighbour)

    def _score(self, solver: TourSolver) -> dict[str, float]:
        gaps = (
            gaps_pct(graphs.lengths(solver(graphs)), best) for graphs, best in self._validations
        )
        return {"gap_pct": fmean(each.mean() for each in gaps)}

    @cached_property
    def _validations(self) -> list[tuple[Graphs, Floats]]:
        """Graphs of each kind and size, with the lengths of searched tours. Proofs are too slow."""
        sets = []
        for nodes, kind in dict.fromkeys(product(self.settings.nodes, self.settings.kinds)):
            size = math.ceil(self.settings.validation_instances * (USUAL_NODES / nodes) ** 2)
            rng = random_stream(0, "tours", "validation", kind)
            graphs = generate_graphs(kind, size, nodes, rng)
            tours = iterated_search(graphs, REFERENCE_KICKS_PER_NODE * nodes)
            sets.append((graphs, graphs.lengths(tours)))
        return sets
