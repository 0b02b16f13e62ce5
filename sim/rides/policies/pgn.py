"""Match each batch with the pointer generation network, to show what an inexact matcher costs."""

import numpy as np

from matching.costs import UNASSIGNED, CostMatrices
from matching.methods import solver
from matching.solvers import Solver
from sim.rides.engine import Pairs
from sim.rides.model import Day, Log
from sim.rides.policies.base import BatchPolicy


class Pgn(BatchPolicy):
    """`Nearest`, with the shipped matching network in place of the exact solver."""

    def play(self, day: Day) -> Log:
        return play_with(solver("pgn"), self, day)


def play_with(matcher: Solver, policy: BatchPolicy, day: Day) -> Log:
    """Play a day in which `matcher` solves each batch, and the policy only weighs the pairs."""
    sim = policy.start(day)
    while (pairs := sim.next_batch()) is not None:
        sim.assign(*_match(matcher, pairs))
    return sim.log()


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
