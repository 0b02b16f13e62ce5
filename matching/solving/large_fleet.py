"""The optimum of a fleet without its matrix, by column generation.

A few pairs for each vehicle are solved exactly. The prices that prove that optimum show which other
pairs would improve it, and these join the list. When none is left, it is the optimum of all pairs.
"""

from typing import NamedTuple

import numpy as np

from data.formats.roads import Roads
from data.matrices.pairs import PairList
from matching.costs import UNASSIGNED
from matching.instances import Flags, Floats, Integers
from matching.problem import OwnFleet
from matching.rules import Rules
from matching.solvers.sparse.graph import Graph
from matching.solvers.sparse.optimum import by_auction, by_paths
from matching.solving.pricing import (
    CHARGE,
    RIDE,
    Reach,
    can_be_reached,
    offers,
    pair_costs,
    reach_of,
)

FEW_OFFERS = 500
ROUNDING = 1e-14  # of the greatest reward: a pair that gains less is not offered
LEAST_TYPICAL_COST = 1e-9  # likewise


class Assignment(NamedTuple):
    goes_to: Integers  # by vehicle: a request's index, or the requests' count plus a station's
    cost: Floats  # by vehicle
    could_be_served: Flags  # by request; it is known for the unserved


def assign(fleet: OwnFleet, rules: Rules, roads: Roads | None) -> Assignment:
    per_km = 60 / rules.speed_kmh if fleet.counts_minutes(rules) else 1.0
    reach, requests = reach_of(fleet.instance, rules, roads, per_km), len(fleet.requests)
    times = fleet.times and _within_reach(fleet.times, reach)
    seats = np.append(np.ones(requests, int), fleet.instance.slots[0])
    is_ride = reach.kind == RIDE
    # The sets of places that can be filled form a matroid, so two rewards rank all three goals.
    reward = np.where(is_ride, 2.0, 1.0) * _above_any_total(reach, times)
    if fleet.fares is None:
        goes_to, cost = _best_plan(reach, seats, reward, times)
    else:
        worth = np.append(fleet.fares / fleet.running_cost, np.zeros(len(fleet.stations)))
        goes_to, cost = _best_plan(reach, seats * is_ride, worth, times)
        limit_km = np.where(goes_to[:, None] == UNASSIGNED, reach.route_limit_km, -1)
        idle = reach._replace(route_limit_km=limit_km)
        to_station, station_cost = _best_plan(idle, seats * ~is_ride, reward, None)
        goes_to, cost = np.maximum(goes_to, to_station), cost + station_cost
    could_be_served = np.zeros(requests, bool)
    if times:
        could_be_served[times.columns] = True
    else:
        unserved = np.setdiff1d(np.arange(requests), goes_to)
        could_be_served[unserved] = can_be_reached(reach, unserved)
    return Assignment(goes_to, cost, could_be_served)


def _within_reach(times: PairList, reach: Reach) -> PairList:
    kept = pair_costs(reach, times.rows, times.columns) < np.inf
    return PairList(times.rows[kept], times.columns[kept], times.costs[kept], times.shape)


def _above_any_total(reach: Reach, times: PairList | None) -> float:
    """No pair costs less than nothing, or more than its vehicle's range or the map allows."""
    limit_km = np.maximum(reach.route_limit_km, 0)
    if not reach.per_rest_km:
        limit_km[:, RIDE] = np.minimum(limit_km[:, RIDE], reach.pickup_limit_km)
    limit_km[:, CHARGE] *= CHARGE in reach.kind
    most = np.maximum(reach.base, reach.per_km * limit_km.max(axis=1))
    if times:
        np.maximum.at(most, times.rows, times.costs)
    return float(most.sum() + 1)


def _best_plan(
    reach: Reach, seats: Integers, reward: Floats, times: PairList | None
) -> tuple[Integers, Floats]:
    """Each vehicle's place and cost, for the most rewards less costs.

    A column is a seat at a place. A station opens more of them while all its open ones are taken.
    """
    vehicles, rng = len(reach.energy), np.random.default_rng(0)
    may_charge = (reach.route_limit_km[:, CHARGE] >= 0).sum()
    share = 1 + 2 * may_charge // max(1, (reach.kind == CHARGE).sum())
    place_of = np.repeat(np.arange(len(seats)), np.minimum(seats, share))
    price, value = np.zeros(len(place_of)), np.zeros(vehicles)
    column_of, cost = np.full(vehicles, UNASSIGNED), np.zeros(vehicles)
    pairs = [np.empty(0, int), np.empty(0, int), np.empty(0)]
    scale, unsolved = np.abs(reward).max(), times[:3] if times else None
    while True:
        is_listed = (reach.kind[place_of] == RIDE) & bool(times)
        asked = np.where(is_listed, np.inf, price - reward[place_of])
        new = unsolved or _unknown(
            offers(reach, place_of, asked, value - ROUNDING * scale, rng), pairs
        )
        if not (len(new[0]) or unsolved):
            return np.append(place_of, UNASSIGNED)[column_of], cost
        unsolved = None
        gain = value[new[0]] - (new[2] - reward[place_of[new[1]]] + price[new[1]])
        rows, columns, costs = pairs = [np.append(*both) for both in zip(pairs, new, strict=True)]
        graph = Graph.of(rows, columns, costs - reward[place_of[columns]], (vehicles, len(price)))
        if len(gain) < FEW_OFFERS:  # an auction would stir all prices, and so call for more offers
            column_of = by_paths(graph, graph.transposed(), 0.0, price, column_of)
        else:
            typical = max(cost.mean() or costs[:1000].mean(), LEAST_TYPICAL_COST * max(scale, 1))
            column_of = by_auction(graph, 0.0, price, max(gain.max() / 20, typical / 100), typical)
        held = column_of[rows] == columns
        cost, value = np.zeros((2, vehicles))
        cost[rows[held]] = costs[held]
        value[rows[held]] = costs[held] - reward[place_of[columns[held]]] + price[columns[held]]
        more = _more_seats(place_of, column_of, seats)
        place_of, price = np.append(place_of, more), np.append(price, np.zeros(len(more)))


def _unknown(new: tuple[np.ndarray, ...], pairs: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Rounding can make a pair that is on the list look like a gain."""
    keys, known = new[0] << 32 | new[1], np.sort(np.append(pairs[0] << 32 | pairs[1], 1 << 62))
    kept = known[np.searchsorted(known, keys)] != keys
    return tuple(array[kept] for array in new)


def _more_seats(place_of: Integers, column_of: Integers, seats: Integers) -> Integers:
    """The places of new columns, which double those of a place that has none free."""
    opened = np.bincount(place_of, minlength=len(seats))
    taken = np.bincount(place_of[column_of[column_of != UNASSIGNED]], minlength=len(seats))
    return np.repeat(np.arange(len(seats)), np.minimum(opened, seats - opened) * (taken == opened))
