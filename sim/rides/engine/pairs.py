"""A request's heaviest pairs, found without looking at most vehicles."""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.city.travel import HOUR_S, drive_km, drive_s, hour_of, table_of
from sim.rides.engine.cells import cell_of
from sim.rides.engine.state import State
from sim.rides.engine.weights import highest_value, tie_break, value
from sim.rides.model import NOBODY

UNREACHABLE = -1
_NOT_YET = -1e300  # the worth of a vehicle that only keeps a rider waiting for it

# `worth` is the part of a pair's weight that depends on the vehicle alone.
OFFER = np.dtype([("place", "i8"), ("ready_s", "f8"), ("worth", "f8"), ("vehicle", "i8")])
GROUP = np.dtype([("start", "i4"), ("end", "i4"), ("earliest_s", "f8"), ("best_worth", "f8")])


class Supply(NamedTuple):
    """The vehicles that a batch may use, in groups: by this hour or the next, and by cell.

    A group's offers are in order of worth, the highest first.
    """

    offers: np.ndarray
    groups: np.ndarray
    best_worth: np.ndarray  # by hour


def new_supply(state: State) -> Supply:
    groups = np.empty((2, state.cells.around.shape[1]), GROUP)
    return Supply(np.empty(len(state.vehicles), OFFER), groups, np.empty(2))


@kernel(allocates=False)
def gather(state: State, supply: Supply) -> None:
    status, offers, groups = state.status[0], supply.offers, supply.groups
    now_s, price, soon_s = status.now_s, state.weights[0].wait_s, state.weights[0].soon_s
    latest_s, next_hour_s = now_s + status.patience_s, (now_s // HOUR_S + 1) * HOUR_S
    for group in groups.flat:
        group.end, group.earliest_s, group.best_worth = 0, np.inf, -np.inf
    for vehicle in state.vehicles:
        is_near = (vehicle.free_s <= latest_s) & (vehicle.start_s <= now_s)
        groups[int(vehicle.free_s >= next_hour_s), vehicle.cell].end += is_near
    count = 0
    for group in groups.flat:
        group.start, group.end, count = count, count, count + group.end
    supply.best_worth[0] = supply.best_worth[1] = -np.inf
    for number, vehicle in enumerate(state.vehicles):
        if vehicle.free_s > latest_s or vehicle.start_s > now_s:
            continue
        later, ready_s = int(vehicle.free_s >= next_hour_s), max(now_s, vehicle.free_s)
        worth = -price * (ready_s - now_s) if ready_s - now_s <= soon_s else _NOT_YET
        if status.has_values:
            worth -= value(state.values, status, vehicle.zone, ready_s, vehicle.charge_km)
        group = groups[later, vehicle.cell]
        rank = group.end
        while rank > group.start and offers[rank - 1].worth < worth:
            offers[rank] = offers[rank - 1]
            rank -= 1
        offer = offers[rank]
        offer.vehicle, offer.place = number, vehicle.place
        offer.ready_s, offer.worth = ready_s, worth
        group.end += 1
        group.earliest_s = min(group.earliest_s, ready_s)
        group.best_worth = max(group.best_worth, worth)
        supply.best_worth[later] = max(supply.best_worth[later], worth)


@kernel(allocates=False)
def heaviest(
    state: State, supply: Supply, number: int, found: np.ndarray, weight: np.ndarray
) -> int:
    """Fill `found` with the offers of a request's heaviest pairs, in order, and give their count.

    Only positive weights count. UNREACHABLE if no vehicle can come in time.
    """
    status, weights, travel = state.status[0], state.weights[0], state.travel
    request, now_s = state.requests[number], status.now_s
    origin, zone = request.origin, request.destination_zone
    latest_s = request.requested_s + status.patience_s
    per_km, per_s = weights.cost * status.cost_per_km, weights.wait_s + weights.drive_s
    trip_s = 0.0
    if weights.trip_s or status.has_values:
        trip_s = drive_s(travel, origin, request.destination, hour_of(now_s))
    busy_s = status.boarding_s + trip_s + status.leaving_s
    own = weights.bonus + weights.fare * request.fare - per_km * request.km
    own += weights.long * max(request.km - weights.long_km, 0.0)
    own -= weights.trip_s * trip_s + weights.waited_s * (now_s - request.requested_s)
    at_most = own
    if status.has_values:
        at_most += highest_value(state.values, status, zone, now_s + busy_s, latest_s + busy_s)
    is_electric = len(state.stations.place) > 0
    needed_km = request.km + state.stations.after_ride_km[number] + status.reserve_km

    # A pair must beat `floor`. Until some vehicle is known to reach the rider, none is passed over.
    count, floor, cut, cell = 0, 0.0, -np.inf, cell_of(state.cells, origin)
    for later in range(2):
        if supply.best_worth[later] == -np.inf:
            continue
        hour = hour_of(now_s + later * HOUR_S)
        around, groups = state.cells.around[table_of(travel, hour), cell], supply.groups[later]
        for rank in range(len(around)):
            group, least_s = groups[around[rank, 0]], around[rank, 1] * travel.pace[hour]
            ceiling = at_most - per_s * least_s
            if now_s + least_s > latest_s or ceiling + supply.best_worth[later] < cut:
                break
            if group.earliest_s + least_s > latest_s or ceiling + group.best_worth < cut:
                continue
            for index in range(np.uint32(group.start), np.uint32(group.end)):
                offer = supply.offers[index]
                if ceiling + offer.worth < cut:
                    break
                empty_s = drive_s(travel, offer.place, origin, hour)
                pickup_s, total = offer.ready_s + empty_s, offer.worth - per_s * empty_s
                if (pickup_s > latest_s) | (at_most + total < cut):
                    continue
                total, cut, charge_km = total + own, floor, 0.0
                if offer.vehicle == NOBODY:  # taken by an earlier request
                    continue
                if per_km or is_electric:
                    empty_km = drive_km(travel, offer.place, origin)
                    total -= per_km * empty_km
                    charge_km = state.vehicles[offer.vehicle].charge_km - empty_km
                    if charge_km < needed_km:
                        continue
                if status.has_values:
                    left_km = charge_km - request.km
                    total += value(state.values, status, zone, pickup_s + busy_s, left_km)
                total -= tie_break(number, offer.vehicle)
                if total <= floor:
                    continue
                place = min(count, len(found) - 1)
                count = place + 1
                while place and weight[place - 1] < total:
                    found[place], weight[place] = found[place - 1], weight[place - 1]
                    place -= 1
                found[place], weight[place] = index, total
                if count == len(found):
                    floor = cut = weight[count - 1]
    return UNREACHABLE if cut == -np.inf else count
