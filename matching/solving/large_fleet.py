"""Find the optimum of a large fleet without building its cost matrix, by column generation.

A few pairs for each vehicle are listed and solved exactly. The prices that prove that optimum show
which other pairs would improve it, and some of those join the list. When no such pair is left, the
plan is the optimum over all pairs.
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
from matching.solvers.sparse.optimum import solve_by_auction, solve_by_paths
from matching.solving.pricing import (
    CHARGE,
    RIDE,
    ImplicitCosts,
    Pairs,
    can_be_reached,
    implicit_costs,
    improving_pairs,
    pair_costs,
)

# Fewer new pairs than this are solved by augmenting paths alone. An auction would move every
# price, and so would make yet more pairs look worth adding.
MIN_PAIRS_FOR_AUCTION = 500
# Both are shares of the greatest reward. A pair that gains less than the first is not added.
LEAST_GAIN_SHARE = 1e-14
LEAST_TYPICAL_COST_SHARE = 1e-9


class Assignment(NamedTuple):
    goes_to: Integers  # by vehicle: a request's index, or the requests' count plus a station's
    cost: Floats  # by vehicle
    could_be_served: Flags  # by request, whether any vehicle may take it; valid for the unserved


def assign(fleet: OwnFleet, rules: Rules, roads: Roads | None) -> Assignment:
    """The optimal plan: by the three usual goals or, if the fleet has fares, for most profit."""
    per_km = 60 / rules.speed_kmh if fleet.counts_minutes(rules) else 1.0
    model = implicit_costs(fleet.instance, rules, roads, per_km)
    requests = len(fleet.requests)
    timed_pairs = _allowed_pairs(fleet.times, model) if fleet.times else None
    capacity = np.append(np.ones(requests, int), fleet.instance.slots[0])
    is_ride = model.kind == RIDE
    # A slot's reward is above any total cost, and a request's is twice that. This is enough to
    # rank the three goals, because the sets of places that can be filled form a matroid.
    reward = np.where(is_ride, 2.0, 1.0) * _above_any_total(model, timed_pairs)
    if fleet.fares is None:
        goes_to, cost = _best_plan(model, capacity, reward, timed_pairs)
    else:
        # The rides are chosen for profit. The vehicles that get none may then go to stations.
        worth = np.append(fleet.fares / fleet.running_cost, np.zeros(len(fleet.stations)))
        goes_to, cost = _best_plan(model, np.where(is_ride, capacity, 0), worth, timed_pairs)
        limit_km = np.where(goes_to[:, None] == UNASSIGNED, model.route_limit_km, -1)
        idle = model._replace(route_limit_km=limit_km)
        to_station, station_cost = _best_plan(idle, np.where(is_ride, 0, capacity), reward, None)
        goes_to = np.maximum(goes_to, to_station)
        cost = cost + station_cost
    could_be_served = np.zeros(requests, bool)
    if timed_pairs is not None:
        could_be_served[timed_pairs.columns] = True
    else:
        unserved = np.setdiff1d(np.arange(requests), goes_to)
        could_be_served[unserved] = can_be_reached(model, unserved)
    return Assignment(goes_to, cost, could_be_served)


def _allowed_pairs(times: PairList, model: ImplicitCosts) -> Pairs:
    """The pairs in the user's list of travel times that the rules allow."""
    kept = pair_costs(model, times.rows, times.columns) < np.inf
    return Pairs(times.rows[kept], times.columns[kept], times.costs[kept])


def _above_any_total(model: ImplicitCosts, timed_pairs: Pairs | None) -> float:
    """A number above the cost of any plan: one more than if each vehicle drove all that it may."""
    limit_km = np.maximum(model.route_limit_km, 0)
    if not model.per_rest_km:
        limit_km[:, RIDE] = np.minimum(limit_km[:, RIDE], model.pickup_limit_km)
    if CHARGE not in model.kind:
        limit_km[:, CHARGE] = 0
    greatest_cost = np.maximum(model.base, model.per_km * limit_km.max(axis=1))
    if timed_pairs is not None:
        np.maximum.at(greatest_cost, timed_pairs.vehicles, timed_pairs.costs)
    return float(greatest_cost.sum() + 1)


def _best_plan(
    model: ImplicitCosts, capacity: Integers, reward: Floats, timed_pairs: Pairs | None
) -> tuple[Integers, Floats]:
    """Each vehicle's place and cost in the plan with the most reward less cost.

    `capacity` and `reward` are by place. If there are `timed_pairs`, they are the only rides that
    are allowed, and only the pairs with stations are generated.
    """
    rng = np.random.default_rng(0)
    master = _MasterProblem(model, capacity, reward)
    if timed_pairs is not None:
        master.add_and_solve(timed_pairs)
    while True:
        net_price = master.price - reward[master.place_of]
        if timed_pairs is not None:
            net_price[model.kind[master.place_of] == RIDE] = np.inf
        to_beat = master.value - LEAST_GAIN_SHARE * master.greatest_reward
        new = master.unlisted(improving_pairs(model, master.place_of, net_price, to_beat, rng))
        if not len(new.costs):
            return master.places(), master.cost
        master.add_and_solve(new)


class _MasterProblem:
    """The restricted master problem: the pairs that are listed so far, and their optimum.

    A column is a request, or one slot of a station. A station may have a great many slots, so it
    starts with few columns, and gets more whenever all of them are taken.
    """

    def __init__(self, model: ImplicitCosts, capacity: Integers, reward: Floats) -> None:
        self._capacity = capacity
        self._reward = reward
        self._pairs = Pairs(np.empty(0, int), np.empty(0, int), np.empty(0))
        self.greatest_reward = np.abs(reward).max()
        may_charge = (model.route_limit_km[:, CHARGE] >= 0).sum()
        first_slots = 1 + 2 * may_charge // max(1, (model.kind == CHARGE).sum())
        # By column.
        self.place_of = np.repeat(np.arange(len(capacity)), np.minimum(capacity, first_slots))
        self.price = np.zeros(len(self.place_of))
        # By vehicle. Its value is its pair's cost, less the reward, plus the price.
        vehicles = len(model.energy)
        self._column_of = np.full(vehicles, UNASSIGNED)
        self.cost = np.zeros(vehicles)
        self.value = np.zeros(vehicles)

    def places(self) -> Integers:
        """Each vehicle's place, or UNASSIGNED."""
        return np.append(self.place_of, UNASSIGNED)[self._column_of]

    def unlisted(self, found: Pairs) -> Pairs:
        """Drop the pairs that are listed already, which rounding can make look like gains."""
        keys = found.vehicles << 32 | found.columns
        listed_keys = self._pairs.vehicles << 32 | self._pairs.columns
        listed_keys = np.sort(np.append(listed_keys, 1 << 62))  # the last is above any key
        is_new = listed_keys[np.searchsorted(listed_keys, keys)] != keys
        return Pairs(*(array[is_new] for array in found))

    def add_and_solve(self, new: Pairs) -> None:
        """List more pairs, and find the new optimum from the prices of the last one."""
        self._pairs = Pairs(*(np.append(*both) for both in zip(self._pairs, new, strict=True)))
        vehicles, columns, costs = self._pairs
        shape = len(self.cost), len(self.price)
        graph = Graph.of(vehicles, columns, self._net_costs(self._pairs), shape)
        if len(new.costs) < MIN_PAIRS_FOR_AUCTION:
            column_of = solve_by_paths(graph, graph.transposed(), 0.0, self.price, self._column_of)
        else:
            gain = self.value[new.vehicles] - self._values(new)
            typical_cost = max(
                self.cost.mean() or costs[:1000].mean(),
                LEAST_TYPICAL_COST_SHARE * max(self.greatest_reward, 1),
            )
            epsilon = max(gain.max() / 20, typical_cost / 100)
            column_of = solve_by_auction(graph, 0.0, self.price, epsilon, typical_cost)
        self._adopt(column_of)
        self._add_slots()

    def _adopt(self, column_of: Integers) -> None:
        is_held = column_of[self._pairs.vehicles] == self._pairs.columns
        held = Pairs(*(array[is_held] for array in self._pairs))
        self._column_of = column_of
        self.cost[:] = self.value[:] = 0
        self.cost[held.vehicles] = held.costs
        self.value[held.vehicles] = self._values(held)

    def _add_slots(self) -> None:
        """Double the columns of each place that has no free one, up to its capacity."""
        places = len(self._capacity)
        opened = np.bincount(self.place_of, minlength=places)
        taken_columns = self._column_of[self._column_of != UNASSIGNED]
        taken = np.bincount(self.place_of[taken_columns], minlength=places)
        more = np.where(taken == opened, np.minimum(opened, self._capacity - opened), 0)
        self.place_of = np.append(self.place_of, np.repeat(np.arange(places), more))
        self.price = np.append(self.price, np.zeros(more.sum()))

    def _net_costs(self, pairs: Pairs) -> Floats:
        return pairs.costs - self._reward[self.place_of[pairs.columns]]

    def _values(self, pairs: Pairs) -> Floats:
        return self._net_costs(pairs) + self.price[pairs.columns]
