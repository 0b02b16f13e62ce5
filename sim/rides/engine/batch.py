"""One batch's matching of greatest weight, exactly, from a few pairs of each request.

A request lists its heaviest pairs, and may instead take a stand-in: a vehicle of its own, as good
as the best pair that it left out. No true matching can beat the best one with stand-ins, so if that
uses none, it is the optimum. A request that is left with its stand-in lists more, and enters again.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.solvers.sparse import Market, add_row, new_market
from sim.rides.engine.pairs import UNREACHABLE, Supply, heaviest
from sim.rides.engine.state import State
from sim.rides.model import NOBODY

FIRST_PAIRS = 6  # and one more for each hundred requests, who compete for the same vehicles
GROWTH = 4
ROOM = 256  # pairs for each request, on average; with more, the batch starts again
LOST = -2


@kernel
def match_exactly(state: State, supply: Supply) -> np.ndarray:
    """For each waiting request: its vehicle, NOBODY, or LOST."""
    rows, offers = state.status[0].waiting, supply.groups[-1, -1].end
    vehicles, room = np.empty(rows, np.int64), ROOM * rows + offers
    while rows:
        market = new_market(rows, offers, np.empty(room, np.int32), np.empty(room))
        if _solve(state, supply, market, vehicles):
            _add_duals(state, supply, market.price)
            break
        room *= GROWTH
    return vehicles


@kernel(allocates=False)
def _solve(state: State, supply: Supply, market: Market, vehicles: np.ndarray) -> bool:
    """False if the market has no room for the pairs. Its costs are weights, negated."""
    used = 0
    for newest in range(len(vehicles)):
        row, most, vehicles[newest] = newest, FIRST_PAIRS + len(vehicles) // 100, NOBODY
        while True:
            end = used + min(most, len(market.price)) + 1
            if end > len(market.costs):
                return False
            found, costs = market.columns[used:end], market.costs[used:end]
            count = heaviest(state, supply, state.waiting[row], found, costs)
            if count == UNREACHABLE:
                vehicles[row], count = LOST, 0
            for pair in range(count):
                costs[pair] = -costs[pair]
            has_stand_in = count == len(costs)
            market.unmatched_cost[row] = costs[-1] if has_stand_in else 0.0
            market.start[row], market.end[row] = used, used + count - has_stand_in
            used += count
            row = add_row(market, row)
            if row == UNASSIGNED or market.unmatched_cost[row] == 0:
                break
            most = GROWTH * (market.end[row] - market.start[row])
    for row in range(len(vehicles)):
        if market.chosen[row] != UNASSIGNED:
            vehicles[row] = supply.offers[market.columns[market.chosen[row]]].vehicle
    return True


@kernel(allocates=False)
def _add_duals(state: State, supply: Supply, prices: np.ndarray) -> None:
    status = state.status[0]
    for index, price in enumerate(prices):
        vehicle = state.vehicles[supply.offers[index].vehicle]
        if status.now_s < vehicle.free_s <= status.now_s + status.batch_s:
            state.duals[vehicle.zone].price += price
            state.duals[vehicle.zone].vehicles += 1


@kernel
def match_in_turn(state: State, supply: Supply) -> np.ndarray:
    """Each request takes its heaviest pair among the vehicles that the earlier ones have left."""
    waiting = state.waiting[: state.status[0].waiting]
    vehicles, found, weight = np.full(len(waiting), NOBODY), np.empty(1, np.int32), np.empty(1)
    for row, request in enumerate(waiting):
        count = heaviest(state, supply, request, found, weight)
        if count == UNREACHABLE:
            vehicles[row] = LOST
        elif count:
            offer = supply.offers[found[0]]
            vehicles[row], offer.vehicle = offer.vehicle, NOBODY
    return vehicles


@kernel
def list_pairs(
    state: State, supply: Supply, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many pairs each waiting request has, or UNREACHABLE; and their offers and weights."""
    waiting = state.waiting[: state.status[0].waiting]
    counts, end = np.empty(len(waiting), np.int64), 0
    found, weight = np.empty(len(waiting) * most, np.int32), np.empty(len(waiting) * most)
    for row, request in enumerate(waiting):
        counts[row] = heaviest(
            state, supply, request, found[end : end + most], weight[end : end + most]
        )
        end += max(counts[row], 0)
    return counts, found[:end], weight[:end]
