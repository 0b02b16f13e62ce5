"""Find a request's heaviest pairs by branch and bound, without looking at most vehicles.

A pair's weight has a part that depends on the request alone, a part that depends on the vehicle
alone (its *worth*), and a price for the drive between them. Once for each batch, the vehicles are
grouped by cell and sorted by worth. A request then visits the cells from the nearest outwards. The
least drive from a cell and the best worth in it bound the weight of all its pairs, so the search
can skip a cell, or stop altogether, once that bound is below the pairs that it already has.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.rides.city.travel import (
    HOUR_S,
    drive_km,
    drive_s,
    hour_of,
    is_beyond,
    straight_m_per_s,
    table_of,
)
from sim.rides.engine.cells import cell_of
from sim.rides.engine.state import State, is_on_duty
from sim.rides.engine.weights import highest_value, tie_break, vehicle_value

UNREACHABLE = -1

# The worth of a vehicle that is not free within `Weights.soon_s`. It gets no pair yet, but a rider
# whom it could reach in time goes on waiting.
_NOT_YET = -1e300

# A vehicle that a batch may use. It can set off from `place` at `ready_s`.
OFFER = np.dtype([("place", "i8"), ("ready_s", "f8"), ("worth", "f8"), ("vehicle", "i8")])

# The offers from `start` up to `end`, with their earliest `ready_s` and their highest worth.
GROUP = np.dtype([("start", "i4"), ("end", "i4"), ("earliest_s", "f8"), ("best_worth", "f8")])


class Supply(NamedTuple):
    """The vehicles that a batch may use.

    Drive times depend on the hour of the start, so the vehicles that are ready in this hour (0) are
    kept apart from those that are ready in the next (1).
    """

    offers: np.ndarray  # of OFFER, group after group; within a group, the highest worth first
    groups: np.ndarray  # of GROUP, by (this hour or the next, cell)
    best_worth: np.ndarray  # of all offers, in this hour and in the next


def new_supply(state: State) -> Supply:
    """Empty arrays, which `gather_supply` fills anew for each batch."""
    groups = np.empty((2, state.cells.nearest_first.shape[1]), GROUP)
    return Supply(np.empty(len(state.vehicles), OFFER), groups, np.empty(2))


@kernel(allocates=False)
def gather_supply(state: State, supply: Supply) -> None:
    """Make an offer of each vehicle that is on duty, and is free within a rider's patience."""
    status, offers, groups = state.status[0], supply.offers, supply.groups
    now_s = status.now_s
    latest_s = now_s + status.patience_s
    next_hour_s = (now_s // HOUR_S + 1) * HOUR_S
    wait_price = state.weights[0].wait_s
    soon_s = state.weights[0].soon_s

    # A counting sort: count each group's vehicles in its `end`, and then set their room aside.
    for group in groups.flat:
        group.end = 0
        group.earliest_s = np.inf
        group.best_worth = -np.inf
    for vehicle in state.vehicles:
        is_offered = (vehicle.free_s <= latest_s) & is_on_duty(vehicle, now_s)
        groups[int(vehicle.free_s >= next_hour_s), vehicle.cell].end += is_offered
    count = 0
    for group in groups.flat:
        size = group.end
        group.start = group.end = count
        count += size

    supply.best_worth[0] = supply.best_worth[1] = -np.inf
    for number, vehicle in enumerate(state.vehicles):
        if vehicle.free_s > latest_s or not is_on_duty(vehicle, now_s):
            continue
        hours_ahead = int(vehicle.free_s >= next_hour_s)
        ready_s = max(now_s, vehicle.free_s)
        worth = -wait_price * (ready_s - now_s) if ready_s - now_s <= soon_s else _NOT_YET
        if status.has_values:
            worth -= vehicle_value(state.values, status, vehicle.zone, ready_s, vehicle.charge_km)

        # An insertion sort within the group, which is small.
        group = groups[hours_ahead, vehicle.cell]
        rank = group.end
        while rank > group.start and offers[rank - 1].worth < worth:
            offers[rank] = offers[rank - 1]
            rank -= 1
        offer = offers[rank]
        offer.vehicle = number
        offer.place = vehicle.place
        offer.ready_s = ready_s
        offer.worth = worth
        group.end += 1
        group.earliest_s = min(group.earliest_s, ready_s)
        group.best_worth = max(group.best_worth, worth)
        supply.best_worth[hours_ahead] = max(supply.best_worth[hours_ahead], worth)


@kernel(allocates=False)
def heaviest_pairs(
    state: State,
    supply: Supply,
    number: int,
    price: np.ndarray,
    found: np.ndarray,
    weight: np.ndarray,
) -> int:
    """Fill `found` and `weight` with the offers and weights of a request's heaviest pairs.

    Each weight is net of the offer's `price`. Within a batch prices may only rise, since the search
    lowers the best worth of each group that it reads to allow for them.

    The heaviest comes first, and only positive weights count. Returns the number of pairs, or
    UNREACHABLE if no vehicle can come in time. This is the engine's innermost loop.
    """
    status, weights, travel = state.status[0], state.weights[0], state.travel
    request = state.requests[number]
    origin, end_zone = request.origin, request.destination_zone
    now_s = status.now_s
    latest_s = request.requested_s + status.patience_s
    per_km = weights.cost * status.cost_per_km
    per_s = weights.wait_s + weights.drive_s
    s_per_weight = 1 / max(per_s, 1e-30)
    is_open = len(travel.distance) == 0
    is_electric = len(state.stations.place) > 0
    needed_km = request.km + state.stations.after_ride_km[number] + status.reserve_km

    # The part of the weight that is the same for every vehicle.
    trip_s = 0.0
    if weights.trip_s or status.has_values:
        trip_s = drive_s(travel, origin, request.destination, hour_of(now_s))
    busy_s = status.boarding_s + trip_s + status.leaving_s
    request_part = weights.bonus + weights.fare * request.fare - per_km * request.km
    request_part += weights.long * max(request.km - weights.long_km, 0.0)
    request_part -= weights.trip_s * trip_s + weights.waited_s * (now_s - request.requested_s)

    # That part, plus the most that any vehicle can be valued at after the ride.
    at_most = request_part
    if status.has_values:
        at_most += highest_value(state.values, status, end_zone, now_s + busy_s, latest_s + busy_s)

    # A pair is listed if it weighs more than `to_beat`, and vehicles whose bound is below `cutoff`
    # are skipped. The two are the same, except that nothing is skipped until some vehicle is known
    # to reach the rider in time, since that decides whether the rider is lost.
    count = 0
    to_beat = 0.0
    cutoff = -np.inf
    cell = cell_of(state.cells, origin)
    for hours_ahead in range(2):
        if supply.best_worth[hours_ahead] == -np.inf:
            continue
        hour = hour_of(now_s + hours_ahead * HOUR_S)
        cells = state.cells.nearest_first[table_of(travel, hour), cell]
        groups = supply.groups[hours_ahead]
        speed = straight_m_per_s(travel, hour)
        for rank in range(len(cells)):
            group = groups[cells[rank, 0]]
            least_s = cells[rank, 1] * travel.pace[hour]
            ceiling = at_most - per_s * least_s
            if now_s + least_s > latest_s or ceiling + supply.best_worth[hours_ahead] < cutoff:
                break  # no farther cell can do better
            if group.earliest_s + least_s > latest_s or ceiling + group.best_worth < cutoff:
                continue
            # Unsigned indices spare numba its check for negative ones.
            best_worth = -np.inf
            for index in range(np.uint32(group.start), np.uint32(group.end)):
                offer = supply.offers[index]
                if ceiling + offer.worth < cutoff:
                    best_worth = max(best_worth, offer.worth)
                    break  # the rest of the group is worth less still
                worth = offer.worth - price[index]
                best_worth = max(best_worth, worth)
                most_s = min(latest_s - offer.ready_s, (at_most + worth - cutoff) * s_per_weight)
                if is_open and is_beyond(offer.place, origin, max(most_s + 1, 0.0) * speed):
                    continue
                empty_s = drive_s(travel, offer.place, origin, hour)
                pickup_s = offer.ready_s + empty_s
                total = worth - per_s * empty_s
                if (pickup_s > latest_s) | (at_most + total < cutoff):
                    continue
                vehicle = state.vehicles[offer.vehicle]
                if pickup_s > vehicle.end_s:
                    continue
                cutoff = to_beat
                total += request_part
                charge_km = 0.0
                if per_km or is_electric:
                    empty_km = drive_km(travel, offer.place, origin)
                    total -= per_km * empty_km
                    charge_km = vehicle.charge_km - empty_km
                    if charge_km < needed_km:
                        continue
                if status.has_values:
                    free_s, left_km = pickup_s + busy_s, charge_km - request.km
                    total += vehicle_value(state.values, status, end_zone, free_s, left_km)
                total -= tie_break(request.number, vehicle.number)
                if total <= to_beat:
                    continue
                count = _insert(found, weight, count, index, total)
                if count == len(found):
                    to_beat = cutoff = weight[count - 1]
            group.best_worth = best_worth
    return UNREACHABLE if cutoff == -np.inf else count


@inner_kernel
def _insert(found: np.ndarray, weight: np.ndarray, count: int, offer: int, total: float) -> int:
    """Add a pair to the sorted list, and return its new length. A full list drops its lightest."""
    last = min(count, len(found) - 1)
    rank = last
    while rank and weight[rank - 1] < total:
        found[rank] = found[rank - 1]
        weight[rank] = weight[rank - 1]
        rank -= 1
    found[rank] = offer
    weight[rank] = total
    return last + 1
