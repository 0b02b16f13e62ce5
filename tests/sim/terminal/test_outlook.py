"""The outlook, on cases that are small enough to work out by hand."""

import numpy as np
import pytest

from sim.terminal.engine.changes import assign
from sim.terminal.engine.model import NODE, Terminal
from sim.terminal.engine.state import new_state
from sim.terminal.features import FEATURES, describe_all
from sim.terminal.outlook import (
    OUTLOOK,
    Outlook,
    PairWeights,
    _propagate,
    describe_outlook,
    new_graph,
)

CRANE_A, CRANE_B, BLOCK_X, BLOCK_Y, DEPOT = range(5)

# A pair costs its empty drive plus half of the crane's wait, with no smoothing.
ROUND_WEIGHTS = PairWeights._make([0.0] * len(PairWeights._fields))._replace(
    late_s=0.5, cycle=1.0, temperature_s=20.0
)


def two_trucks(drives_s, routes, places):
    """A terminal and its state at time 0, when truck 0 asks. Every service takes 120 s."""
    travel_s = np.zeros((5, 5))
    for (here, there), time_s in drives_s.items():
        travel_s[here, there] = travel_s[there, here] = time_s
    nodes = np.zeros(5, NODE)
    nodes["service_s"], nodes["spread"] = 120, 0.1
    terminal = Terminal(travel_s, nodes, DEPOT, 2, np.zeros(3, int), np.zeros((0, 2)))
    terminal, _ = terminal.with_routes(np.array(routes))
    state = new_state(terminal)
    state.trucks["node"] = places
    return terminal, state


def outlooks(terminal, state):
    """Those of crane A's and crane B's next jobs."""
    table = np.zeros((len(FEATURES) + len(OUTLOOK), terminal.cranes))
    describe_all(terminal, state, table, table.shape[1])
    graph = new_graph(terminal)._replace(weights=ROUND_WEIGHTS)
    describe_outlook(terminal, state, graph, table, len(FEATURES))
    return [Outlook(*column) for column in table[len(FEATURES) :].T.tolist()]


def test_a_truck_leaves_its_nearest_job_to_a_truck_that_needs_it_more():
    # Each crane has one container to discharge, and waits for a truck from now on. Both trucks are
    # idle: the asking one at the depot, and the other at block X.
    drives_s = {
        (DEPOT, CRANE_A): 100,
        (DEPOT, CRANE_B): 140,
        (BLOCK_X, CRANE_A): 40,
        (BLOCK_X, CRANE_B): 100,
    }
    routes = [(CRANE_A, BLOCK_X), (CRANE_B, BLOCK_Y)]
    a, b = outlooks(*two_trucks(drives_s, routes, places=[DEPOT, BLOCK_X]))

    # The usual empty drive is the mean over both trucks: (100 + 40) / 2 and (140 + 100) / 2.
    assert (a.usual_empty_s, b.usual_empty_s) == (70, 120)
    # The cranes are free now, so the asking truck is late by the whole of its drive.
    assert (a.slack_s, b.slack_s) == (-100, -140)
    assert a.next_truck_s == 0

    # A pair costs drive + 0.5 * drive, less half of the lateness if the job were left to a usual
    # truck. That credit is 0.5 * 70 = 35 for A, and 0.5 * 120 = 60 for B.
    #
    #                     job A               job B
    #     asking truck    150 - 35 = 115      210 - 60 = 150
    #     other truck      60 - 35 =  25      150 - 60 =  90
    #
    # The other truck's affinities are 1 for A, and exp(-(90 - 25) / 20) = 0.038774 for B. Their sum
    # is 1.038774, and the guard in the denominator adds 0.0001 of that, or 0.000104. So it bids
    #     1 / (0.038774 + 0.000104) = 25.7215 for A, and
    #     0.038774 / (1 + 0.000104) = 0.03877 for B.
    # The prices are 20 ln(1 + 25.7215) = 65.71 and 20 ln(1 + 0.03877) = 0.76.
    assert (a.price_s, b.price_s) == pytest.approx((65.71, 0.76), abs=0.005)
    assert (a.next_price_s, b.next_price_s) == (0, 0)  # no job is behind either

    # Alone, the asking truck would take A, at 115 against 150. With the prices, A comes to
    # 115 + 65.71 = 180.71 and B to 150 + 0.76 = 150.76. So B is best, and A's regret is 29.95.
    # The exact assignment agrees: 115 + 90 = 205 with A, against 150 + 25 = 175 with B.
    assert (a.regret_s, b.regret_s) == pytest.approx((29.95, 0), abs=0.005)


@pytest.mark.parametrize(
    ("drive_s", "block_wait_s", "caused_wait_s", "slack_s"),
    [
        # It comes 30 s after the other truck, and waits for the remaining 120 - 30 = 90 s of that
        # service. It is at the quay at 80 + 90 + 120 + 40 = 330 s, just as the crane is free.
        (80, 90, 0, 0),
        # It comes 30 s before the other truck, which must then wait those 90 s. It is at the quay
        # at 20 + 120 + 40 = 180 s, which is 330 - 180 = 150 s early.
        (20, 0, 90, 150),
    ],
)
def test_a_truck_meets_the_work_under_way(drive_s, block_wait_s, caused_wait_s, slack_s):
    # Crane A loads three containers from block X, and the other truck has the first. It is served
    # at the block from 50 s to 170 s, drives 40 s, and is served at the quay until 330 s.
    drives_s = {(DEPOT, BLOCK_X): 50, (BLOCK_X, CRANE_A): 40, (BLOCK_Y, BLOCK_X): drive_s}
    terminal, state = two_trucks(drives_s, [(BLOCK_X, CRANE_A)] * 3, places=[BLOCK_Y, DEPOT])
    assign(terminal, state, 1, CRANE_A)
    a, b = outlooks(terminal, state)
    assert (a.block_wait_s, a.caused_wait_s, a.slack_s) == (block_wait_s, caused_wait_s, slack_s)
    assert a.next_truck_s == 330
    assert not any(b)  # crane B has no work, so its candidate is closed


def test_belief_propagation_is_exact_on_a_graph_without_loops():
    # The first truck can take job 0 or job 1, and the second job 1 or job 2, with these affinities.
    affinity = np.array([[1.0, 2.0, 0.0], [0.0, 3.0, 1.0]])
    # There are three matchings, each weighted by the product of its affinities:
    #     jobs (0, 1): 1 * 3 = 3      jobs (0, 2): 1 * 1 = 1      jobs (1, 2): 2 * 1 = 2
    # Of the total of 6, job 0 stays free in 2, job 1 in 1, and job 2 in 3.
    demand = np.zeros(3)
    _propagate(affinity, np.zeros((2, 3)), demand)
    assert 1 / (1 + demand) == pytest.approx([2 / 6, 1 / 6, 3 / 6], abs=1e-3)
