"""Find a batch's matching of greatest weight exactly, while listing few of its pairs.

This is lazy edge generation, on top of a solver that adds one request at a time by a shortest
augmenting path. The solver gives each vehicle a price, which only rises. A request lists only the
pairs whose weight, less the vehicle's present price, is highest. It also gets a *stand-in*: an
imaginary vehicle of its own, which has no price and is worth as much as the best unlisted pair.

A stand-in stays at least as good as any unlisted pair. So if the best matching with stand-ins uses
none of them, it is the true optimum. Whenever a request ends up with its stand-in, it lists more
pairs and is added again.
"""

import numpy as np

from data.compiled import kernel
from matching.costs import UNASSIGNED
from matching.solvers.sparse import Market, add_row, new_market
from sim.rides.engine.pairs import UNREACHABLE, Supply, gather_supply, heaviest_pairs
from sim.rides.engine.state import State
from sim.rides.model import NOBODY

# A request first lists this many pairs, and one more for each hundred requests in the batch, since
# they compete for the same vehicles.
FIRST_PAIRS = 6
GROWTH = 4  # the factor by which a list of pairs grows when it was too short
PAIRS_PER_REQUEST = 256  # the memory set aside at first; a batch that needs more starts again
TAKEN = 1e300  # the price of a vehicle that an earlier request has chosen
LOST = -2  # in a matching: no vehicle can reach this request in time


@kernel
def match_exactly(state: State, supply: Supply) -> np.ndarray:
    """For each waiting request, its vehicle in the best matching, or NOBODY, or LOST."""
    rows = state.status[0].waiting
    vehicles = np.empty(rows, np.int64)
    if rows == 0:
        return vehicles
    offers = supply.groups[-1, -1].end
    room = PAIRS_PER_REQUEST * rows + offers
    while True:
        market = new_market(rows, offers, np.empty(room, np.int32), np.empty(room))
        if _solve(state, supply, market, vehicles):
            _add_duals(state, supply, market.price)
            return vehicles
        room *= GROWTH
        gather_supply(state, supply)  # its bounds allow for prices, which start again from 0


@kernel(allocates=False)
def _solve(state: State, supply: Supply, market: Market, vehicles: np.ndarray) -> bool:
    """Write the matching into `vehicles`, or return False if the solver has no room for the pairs.

    The solver's rows are the waiting requests, and its columns the offers. It minimises, so its
    costs are the weights negated. A row's stand-in is its cost of staying unmatched.
    """
    used = 0
    for newest in range(len(vehicles)):
        vehicles[newest] = NOBODY
        row = newest
        most = FIRST_PAIRS + len(vehicles) // 100
        while True:
            end = used + min(most, len(market.price)) + 1  # the extra pair is for the stand-in
            if end > len(market.costs):
                return False
            found, costs = market.columns[used:end], market.costs[used:end]
            count = heaviest_pairs(state, supply, state.waiting[row], market.price, found, costs)
            if count == UNREACHABLE:
                vehicles[row] = LOST
                count = 0
            has_stand_in = count == len(costs)
            market.unmatched_cost[row] = -costs[-1] if has_stand_in else 0.0
            for pair in range(count):
                costs[pair] = -costs[pair] - market.price[found[pair]]
            market.start[row] = used
            market.end[row] = used + count - 1 if has_stand_in else used + count
            used += count
            # Adding a row may leave one row unmatched, which need not be the same one.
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
    """Add to each zone the dual prices of its vehicles that come free before the next batch."""
    status = state.status[0]
    for index, price in enumerate(prices):
        vehicle = state.vehicles[supply.offers[index].vehicle]
        if status.now_s < vehicle.free_s <= status.now_s + status.batch_s:
            state.duals[vehicle.zone].price += price
            state.duals[vehicle.zone].vehicles += 1


@kernel
def match_in_turn(state: State, supply: Supply) -> np.ndarray:
    """Match greedily: each request in turn takes its heaviest pair among the vehicles left."""
    waiting = state.waiting[: state.status[0].waiting]
    vehicles = np.full(len(waiting), NOBODY)
    found, weight = np.empty(1, np.int32), np.empty(1)
    price = np.zeros(len(supply.offers))
    for row, request in enumerate(waiting):
        count = heaviest_pairs(state, supply, request, price, found, weight)
        if count == UNREACHABLE:
            vehicles[row] = LOST
        elif count:
            vehicles[row] = supply.offers[found[0]].vehicle
            price[found[0]] = TAKEN
    return vehicles


@kernel
def list_pairs(
    state: State, supply: Supply, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List up to `most` pairs of each waiting request, for a matcher outside the engine.

    Returns each request's count of pairs or UNREACHABLE, and then all the pairs' offers and their
    weights.
    """
    waiting = state.waiting[: state.status[0].waiting]
    counts = np.empty(len(waiting), np.int64)
    found = np.empty(len(waiting) * most, np.int32)
    weight = np.empty(len(waiting) * most)
    price = np.zeros(len(supply.offers))
    end = 0
    for row, request in enumerate(waiting):
        counts[row] = heaviest_pairs(
            state, supply, request, price, found[end : end + most], weight[end : end + most]
        )
        end += max(counts[row], 0)
    return counts, found[:end], weight[:end]
