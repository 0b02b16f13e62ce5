"""Check a fleet's plan against the rules, and work out what it achieves.

The check drives each plan on the map, one vehicle at a time. It reads no cost matrix and has its
own `distances`, so a fault in the code that builds the matrices cannot hide from it.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from data.formats.roads import Roads
from matching.checker.distances import DistanceKm, distance_function, distance_to_nearest
from matching.costs import UNASSIGNED, Plans
from matching.instances import Flags, Floats, Instances, Integers
from matching.rules import Rules

ROUNDING_KM = 1e-6


@dataclass(frozen=True)
class Outcomes:
    """What a plan achieves on each instance. A plan with faults achieves nothing."""

    faults: list[list[str]]
    served: Integers  # requests
    charging: Integers  # vehicles that go to a station
    cost: Floats
    empty_km: Floats  # driven with no passenger

    @property
    def feasible(self) -> Flags:
        return np.array([not faults for faults in self.faults], dtype=bool)


class _Route(NamedTuple):
    """One vehicle's drive in three legs: to a pickup, with the rider, and on to a station."""

    vehicle: int
    pickup_km: float
    loaded_km: float
    station_km: float
    has_rider: bool

    @property
    def length_km(self) -> float:
        return self.pickup_km + self.loaded_km + self.station_km


def validate(
    instances: Instances, rules: Rules, plans: Plans, roads: Roads | None = None
) -> Outcomes:
    """Check and measure the plan of each instance."""
    distance_km = distance_function(rules, roads)
    faults = []
    cost = np.zeros(len(instances))
    empty_km = np.zeros(len(instances))
    for index in range(len(instances)):
        plan = _Plan(instances, index, rules, plans, distance_km)
        faults.append(plan.faults())
        if not faults[-1]:
            cost[index], empty_km[index] = plan.totals()
    feasible = np.array([not found for found in faults], dtype=bool)
    served = np.where(feasible, (plans.request != UNASSIGNED).sum(axis=1), 0)
    charging = np.where(feasible, (plans.station != UNASSIGNED).sum(axis=1), 0)
    return Outcomes(faults, served, charging, cost, empty_km)


class _Plan:
    """One instance with its plan, in plain Python values."""

    def __init__(
        self, instances: Instances, index: int, rules: Rules, plans: Plans, distance_km: DistanceKm
    ) -> None:
        self.rules = rules
        self.distance_km = distance_km
        self.nearest_station_km: dict[int, Callable[[list[float]], float]] = {}  # by energy
        self.fleet = {name: array[index].tolist() for name, array in instances.arrays().items()}
        self.request_of = _assigned(plans.request[index])
        self.station_of = _assigned(plans.station[index])

    def faults(self) -> list[str]:
        unknown = list(self._unknown_names())
        if unknown:  # routes cannot be driven to places that do not exist
            return unknown
        return [*self._booking_faults(), *self._route_faults()]

    def totals(self) -> tuple[float, float]:
        """The cost, and the kilometres driven with no passenger."""
        routes = self._routes
        cost = sum(self._cost(route) for route in routes)
        if self.rules.cost == "empty":
            # The leg from a drop-off to a station must then be within range, but is not driven.
            return cost, cost
        return cost, sum(route.pickup_km + route.station_km for route in routes)

    def _unknown_names(self) -> Iterator[str]:
        named = {
            "vehicle": [*self.request_of, *self.station_of],
            "request": list(self.request_of.values()),
            "station": list(self.station_of.values()),
        }
        for kind, numbers in named.items():
            known = range(self.fleet[f"{kind}_count"])
            yield from (f"there is no {kind} {number}" for number in numbers if number not in known)

    def _booking_faults(self) -> Iterator[str]:
        for request, vehicles in Counter(self.request_of.values()).items():
            if vehicles > 1:
                yield f"request {request} is served {vehicles} times"
        for station, vehicles in Counter(self.station_of.values()).items():
            if vehicles > self.fleet["slots"][station]:
                yield f"station {station} has too few slots"
        for vehicle, station in self.station_of.items():
            if vehicle in self.request_of:
                yield f"vehicle {vehicle} has two jobs"
            if self.fleet["vehicle_type"][vehicle] != self.fleet["station_type"][station]:
                yield f"vehicle {vehicle} goes to a station of another type"
            if self.fleet["charge_pct"][vehicle] >= self.rules.charge_threshold_pct:
                yield f"vehicle {vehicle} needs no charge"

    def _route_faults(self) -> Iterator[str]:
        for route in self._routes:
            if route.length_km > self.fleet["range_km"][route.vehicle] + ROUNDING_KM:
                yield f"vehicle {route.vehicle} runs out of range"
            elif route.has_rider and self._uses_reserve(route):
                yield f"vehicle {route.vehicle} uses its reserve"
            if route.pickup_km > (self.rules.pickup_limit_km or math.inf) + ROUNDING_KM:
                yield f"vehicle {route.vehicle} is too far from its pickup"

    def _uses_reserve(self, route: _Route) -> bool:
        if not self.rules.reserve_pct:
            return False
        charge_pct = self.fleet["charge_pct"][route.vehicle]
        range_km = self.fleet["range_km"][route.vehicle]
        left_km = range_km - route.length_km + ROUNDING_KM
        return not range_km or charge_pct * left_km / range_km < self.rules.reserve_pct

    @cached_property
    def _routes(self) -> list[_Route]:
        return list(self._drive())

    def _drive(self) -> Iterator[_Route]:
        starts = self.fleet["vehicle_point"]
        for vehicle, request in self.request_of.items():
            pickup = self.fleet["pickup_point"][request]
            dropoff = self.fleet["dropoff_point"][request]
            yield _Route(
                vehicle,
                pickup_km=self.distance_km(starts[vehicle], pickup),
                loaded_km=self.distance_km(pickup, dropoff),
                station_km=self._onward_km(dropoff, self.fleet["vehicle_type"][vehicle]),
                has_rider=True,
            )
        for vehicle, station in self.station_of.items():
            station_km = self.distance_km(starts[vehicle], self.fleet["station_point"][station])
            yield _Route(vehicle, pickup_km=0, loaded_km=0, station_km=station_km, has_rider=False)

    def _onward_km(self, dropoff: list[float], energy: int) -> float:
        """From a drop-off to the nearest station of this type, or 0 if there is none."""
        if energy not in self.nearest_station_km:
            types, points = self.fleet["station_type"], self.fleet["station_point"]
            usable = [points[s] for s in range(self.fleet["station_count"]) if types[s] == energy]
            self.nearest_station_km[energy] = distance_to_nearest(usable, self.distance_km)
        return self.nearest_station_km[energy](dropoff)

    def _cost(self, route: _Route) -> float:
        return {
            "empty": route.pickup_km if route.has_rider else route.station_km,
            "distance": route.length_km,
            "time": route.length_km / self.rules.speed_kmh * 60,
            "range-fit": abs(self.fleet["range_km"][route.vehicle] - route.length_km),
        }[self.rules.cost]


def _assigned(choices: Integers) -> dict[int, int]:
    return {vehicle: to for vehicle, to in enumerate(choices.tolist()) if to != UNASSIGNED}
