"""A day in play. It runs compiled from batch to batch, and a policy may steer it between any two.

A batch, at each multiple of `batch_s`, knows the requests that were made by then and the vehicles
that are on duty. In it:

1. Repositioning vehicles advance to their next waypoint.
2. Requests are matched to vehicles, one each, that can reach them in time once they are free. A
   request that no vehicle can reach in time is lost, and any other that is left goes on waiting.
   A policy that defers also leaves those whose vehicle is still busy at the next batch. Their pairs
   were a plan, which cost nothing to keep open, and which the next batch makes afresh.
   A pair for which the day's energy balance has no room (see `energy`) is left too.
3. Parked vehicles that are low on charge go to a station. So do others, if plugs stand idle while
   the fleet is falling behind with its energy balance.

A drive takes the whole seconds of the hour in which it starts. The day is over when every request
is assigned or lost, and repositioning vehicles then stop where they are.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.engine import energy, jobs
from sim.rides.engine.batch import LOST, list_pairs, match_exactly, match_in_turn
from sim.rides.engine.pairs import UNREACHABLE, Supply, gather, new_supply
from sim.rides.engine.state import State, first_state
from sim.rides.engine.weights import Weights
from sim.rides.model import NOBODY, Day, Log


class Pairs(NamedTuple):
    """In order of request, and the heaviest first."""

    request: np.ndarray
    vehicle: np.ndarray
    pickup_s: np.ndarray
    weight: np.ndarray


class Simulation:
    """All that it shows is known at `now_s`, the time of the latest batch."""

    def __init__(self, day: Day, in_turn: bool = False) -> None:
        """With `in_turn`, requests choose one by one, where otherwise a batch is solved exactly."""
        self.city, self.rules, self.expected = day.city, day.rules, day.expected
        self.battery = day.battery if day.chargers else None
        self._state, self._in_turn = first_state(day), in_turn
        self._status, self._supply = self._state.status[0], new_supply(self._state)
        self.vehicles, self.stations = self._state.vehicles, self._state.stations
        self.charge_below, self.duals = self.stations.charge_below, self._state.duals
        self._lost = np.empty(0, bool)

    @property
    def now_s(self) -> float:
        return float(self._status["now_s"])

    @property
    def next_s(self) -> float:
        """The time of the batch to come."""
        return float(self._status["batches"] * self._status["batch_s"])

    @property
    def is_over(self) -> bool:
        return self._status["requests"] == len(self._state.requests) and not len(self.waiting)

    @property
    def requests_so_far(self) -> np.ndarray:
        return self._state.requests[: self._status["requests"]]

    @property
    def rides_so_far(self) -> np.ndarray:
        return self._state.rides[: self._status["requests"]]

    @property
    def waiting(self) -> np.ndarray:
        return self._state.waiting[: self._status["waiting"]]

    def parked(self) -> np.ndarray:
        vehicles = self.vehicles
        return np.flatnonzero(
            (vehicles["free_s"] <= self.now_s) & (vehicles["target_zone"] == NOBODY)
        )

    def log(self) -> Log:
        return Log(self._state.rides, self._state.moves[: self._status["moves"]])

    @property
    def weights(self) -> Weights:
        return Weights(*self._state.weights[0].item())

    @weights.setter
    def weights(self, weights: Weights) -> None:
        if min(weights.cost, weights.wait_s + weights.drive_s) < 0:
            raise ValueError("a longer drive to the rider may not add weight")
        self._state.weights[0] = weights

    @property
    def charge_to(self) -> float:
        return float(self._status["charge_to"])

    @charge_to.setter
    def charge_to(self, share: float) -> None:
        self._status["charge_to"] = min(share, 1.0)

    def set_values(self, table: np.ndarray, step_s: float) -> None:
        """A vehicle's value by (zone, time from now in steps, charge from none to full)."""
        if table.ndim != 3 or len(table) != self.city.zones or not table.size:
            raise ValueError(f"values of shape {table.shape} for {self.city.zones} zones")
        self._state = self._state._replace(values=np.array(table, float, order="C"))
        self._status["values_from_s"], self._status["value_step_s"] = self.now_s, step_s
        self._status["has_values"] = True

    def send(self, vehicles: np.ndarray, zones: np.ndarray) -> None:
        """Reposition those that are parked and have the charge. They can be matched on the way."""
        self._make_room()
        jobs.send(self._state, np.array(vehicles, np.int64), np.array(zones, np.int64))

    def charge(self, vehicles: np.ndarray) -> None:
        """Send those that are parked to a station."""
        self._make_room()
        for vehicle in vehicles.tolist() if self.battery else ():
            jobs.charge(self._state, vehicle)

    def play(self, until_s: float = np.inf) -> bool:
        """Play the batches up to and at that time. True once the day is over."""
        while not _play(self._state, self._supply, float(until_s), self._in_turn):
            self._make_room()
        return self.is_over

    def next_batch(self, most: int | None = None) -> Pairs | None:
        """For another matcher: each request's `most` heaviest pairs, or None once the day is over.

        `assign` ends the batch.
        """
        if self.is_over:
            return None
        _open_batch(self._state, self._supply)
        counts, found, weight = list_pairs(self._state, self._supply, most or len(self.vehicles))
        self._lost, offers = counts == UNREACHABLE, self._supply.offers[found]
        request = np.repeat(self.waiting, np.maximum(counts, 0))
        origin, ready_s = self._state.requests["origin"][request], offers["ready_s"]
        pickup_s = ready_s + self.city.drive_s(offers["place"], origin, ready_s)
        return Pairs(request, offers["vehicle"], pickup_s, weight)

    def assign(self, requests: np.ndarray, vehicles: np.ndarray) -> None:
        """These must be among the batch's pairs, with no request or vehicle twice."""
        self._make_room()
        matched = np.where(self._lost, LOST, NOBODY)
        matched[np.searchsorted(self.waiting, requests)] = vehicles
        _close_batch(self._state, matched)

    def _make_room(self) -> None:
        """In the log, for a move of every vehicle."""
        moves = self._state.moves
        if self._status["moves"] + len(self.vehicles) > len(moves):
            self._state = self._state._replace(moves=np.concatenate([moves, moves]))


@kernel
def _play(state: State, supply: Supply, until_s: float, in_turn: bool) -> bool:
    """False if it stopped for want of room in the log."""
    status = state.status[0]
    while status.batches * status.batch_s <= until_s:
        if status.requests == len(state.requests) and not status.waiting:
            break
        if status.moves + len(state.vehicles) > len(state.moves):
            return False
        _open_batch(state, supply)
        _close_batch(
            state, match_in_turn(state, supply) if in_turn else match_exactly(state, supply)
        )
    return True


@kernel(allocates=False)
def _open_batch(state: State, supply: Supply) -> None:
    status, requests = state.status[0], state.requests
    status.now_s = status.batches * status.batch_s
    status.batches += 1
    while status.requests < len(requests) and requests[status.requests].requested_s <= status.now_s:
        state.waiting[status.waiting] = status.requests
        status.requests += 1
        status.waiting += 1
    jobs.advance(state)
    if len(state.stations.place):
        status.spare_km = energy.repayable_km(state) - energy.owed_km(state, status.now_s)
    if status.waiting:
        gather(state, supply)


@kernel(allocates=False)
def _close_batch(state: State, vehicles: np.ndarray) -> None:
    status = state.status[0]
    status.waiting = 0
    deferred_s = status.now_s + status.batch_s if state.weights[0].defers else np.inf
    for row, vehicle in enumerate(vehicles):
        if vehicle == LOST:
            continue
        request = state.waiting[row]
        holds = vehicle != NOBODY and state.vehicles[vehicle].free_s < deferred_s
        if not (holds and jobs.assign(state, request, vehicle)):
            state.waiting[status.waiting] = request
            status.waiting += 1
    if len(state.stations.place):
        jobs.charge_low_vehicles(state)
        jobs.catch_up(state)
