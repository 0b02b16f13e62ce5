"""Match each batch with the pointer generation network, to show what an inexact matcher costs."""

import numpy as np

from matching.costs import UNASSIGNED, CostMatrices
from matching.methods import solver
from matching.solvers import Solver
from sim.rides.engine import Pairs, Simulation
from sim.rides.model import DAY_S
from sim.rides.policies.base import BatchPolicy, Controller


class Pgn(BatchPolicy):
    """`Nearest`, with the shipped matching network in place of the exact solver."""

    def control(self, sim: Simulation) -> Controller:
        return MatchingBy(solver("pgn"), self.configure(sim))


class MatchingBy(Controller):
    """The `matcher` solves each batch, whose pairs the simulation only weighs."""

    def __init__(self, matcher: Solver, sim: Simulation) -> None:
        super().__init__(sim, lambda: None, DAY_S)
        self._matcher = matcher

    def match(self, until_s: float) -> None:
        self.sim.assign(*_match(self._matcher, self.sim.next_batch()))


def _match(matcher: Solver, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The requests and vehicles of the chosen pairs. The matcher needs a dense matrix of costs."""
    if not len(pairs.request):
        return pairs.request, pairs.vehicle
    requests, column = np.unique(pairs.request, return_inverse=True)
    vehicles, row = np.unique(pairs.vehicle, return_inverse=True)
    cost = np.full((1, len(vehicles), len(requests)), np.inf)
    cost[0, row, column] = pairs.weight.max() - pairs.weight
    (column_of,) = matcher(CostMatrices(cost, request_columns=len(requests)))
    is_matched = column_of != UNASSIGNED
    return requests[column_of[is_matched]], vehicles[is_matched]
