"""Policies that give a score to each pair of a request and a vehicle, from the pair's features."""

from abc import abstractmethod
from typing import Self

import numpy as np

from matching.costs import UNASSIGNED
from matching.solvers.sparse import Graph, best_total
from sim.rides.engine import Pairs, Simulation
from sim.rides.policies.base import Controller
from sim.rides.policies.rebalancing import Rebalance, zone_needs

CANDIDATES = 8  # a request is paired with so many vehicles: those that can be there soonest
FEATURES = (
    "fare",
    "trip_km",
    "trip_s",
    "waited_s",
    "busy_s",  # until the vehicle is free
    "empty_km",  # of its drive to the rider
    "empty_s",
    "vehicle_need",  # how short of vehicles the vehicle's zone is, from 0 to 1
    "destination_need",
    "charge",  # as a share of the range
)


class ScoringPolicy(Rebalance):
    """Each batch takes the matching of least total score, in which a request left out scores 0.

    A score is thus a weight, negated. Spare vehicles are repositioned as by `Rebalance`.
    """

    @abstractmethod
    def scores(self, features: np.ndarray, time_s: float) -> np.ndarray:
        """A finite score for each pair, from the features by (feature, pair)."""

    def control(self, sim: Simulation) -> "Scorer":
        return Scorer(self.configure(sim), self)

    def rebalancing_as(self, baseline: Rebalance) -> Self:
        return self.model_copy(update=baseline.model_dump(include=set(Rebalance.model_fields)))


class Scorer(Controller):
    def __init__(self, sim: Simulation, policy: ScoringPolicy) -> None:
        super().__init__(sim, self._steer_and_count, policy.steer_s)
        self._policy = policy
        self._needs = np.zeros(sim.city.zones)

    def match(self, until_s: float) -> None:
        self.close_batch(*self.open_batch())

    def open_batch(self) -> tuple[Pairs, np.ndarray]:
        """The next batch's pairs, and their features by (feature, pair)."""
        pairs = self.sim.next_batch(CANDIDATES)
        return pairs, _features(self.sim, pairs, self._needs)

    def close_batch(self, pairs: Pairs, features: np.ndarray) -> None:
        """End the batch with the matching of least total score."""
        sim = self.sim
        # Where each waiting request's pairs begin, and then where the last one's end.
        starts = np.searchsorted(pairs.request, np.append(sim.waiting, len(sim.requests_so_far)))
        scores = self._policy.scores(features, sim.now_s) if len(pairs.request) else np.empty(0)
        graph = Graph(starts, pairs.vehicle.astype(np.int32), scores, len(sim.vehicles))
        vehicles = best_total(graph)
        is_matched = vehicles != UNASSIGNED
        sim.assign(sim.waiting[is_matched], vehicles[is_matched])

    def _steer_and_count(self) -> None:
        self._policy.steer(self.sim)
        self._needs = zone_needs(self.sim, self._policy)


def _features(sim: Simulation, pairs: Pairs, needs: np.ndarray) -> np.ndarray:
    """A row for each of FEATURES, in that order."""
    request = sim.requests_so_far.take(pairs.request)
    vehicle = sim.vehicles.take(pairs.vehicle)
    departed_s = np.maximum(vehicle["free_s"], sim.now_s)
    rows = (
        request["fare"],
        request["km"],
        sim.city.drive_s(request["origin"], request["destination"], sim.now_s),
        sim.now_s - request["requested_s"],
        departed_s - sim.now_s,
        sim.city.km(vehicle["place"], request["origin"]),
        pairs.pickup_s - departed_s,
        needs[vehicle["zone"]],
        needs[request["destination_zone"]],
        vehicle["charge_km"] / sim.battery.range_km if sim.battery else np.ones(len(vehicle)),
    )
    return np.array(rows)
