"""The pointer generation network as each batch's matcher, to show what an inexact one costs."""

import numpy as np

from matching.costs import UNASSIGNED, CostMatrices
from matching.methods import solver
from matching.solvers import Solver
from sim.rides.engine import Pairs
from sim.rides.model import Day, Log
from sim.rides.policies.base import Policy


class Pgn(Policy):
    """It has the pairs and the aim of `Nearest`, and the shipped network in place of its solver."""

    def play(self, day: Day) -> Log:
        return play_with(solver("pgn"), self, day)


def play_with(matcher: Solver, policy: Policy, day: Day) -> Log:
    """Any solver of cost matrices matches the batches. The policy only weighs the pairs."""
    sim = policy.start(day)
    while (pairs := sim.next_batch()) is not None:
        sim.assign(*_match(matcher, pairs))
    return sim.log()


def _match(matcher: Solver, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    if not len(pairs.request):
        return pairs.request, pairs.vehicle
    requests, column = np.unique(pairs.request, return_inverse=True)
    vehicles, row = np.unique(pairs.vehicle, return_inverse=True)
    cost = np.full((1, len(vehicles), len(requests)), np.inf)
    cost[0, row, column] = pairs.weight.max() - pairs.weight
    (column_of,) = matcher(CostMatrices(cost, request_columns=len(requests)))
    is_matched = column_of != UNASSIGNED
    return requests[column_of[is_matched]], vehicles[is_matched]
