"""Play a day from batch to batch in compiled code. A policy may steer it between any two batches.

There is a batch at each multiple of `batch_s`. It knows the requests that have been made by then,
and the vehicles that are on duty. A vehicle picks nobody up after its duty has ended. A batch
has three steps:

1. Repositioning vehicles advance to their next waypoint.
2. Each waiting request is matched to at most one vehicle, which must be able to reach it in time
   once it is free. A request that no vehicle can reach in time is lost. Any other that is not
   matched goes on waiting. So does a matched request, in two cases:
   - The policy defers, and the vehicle will still be busy at the next batch. Nothing is lost by
     leaving that pair open, and the next batch may find a better one.
   - The day's energy balance has no room for the ride (see `energy`).
3. Parked vehicles that are low on charge go to a station. So do others, if plugs stand idle while
   the fleet is falling behind with its energy balance.

The day is over when every request is assigned or lost. Repositioning vehicles then stop where they
are.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.engine import energy, jobs
from sim.rides.engine.batch import LOST, list_pairs, match_exactly, match_in_turn
from sim.rides.engine.pairs import UNREACHABLE, Supply, gather_supply, new_supply
from sim.rides.engine.state import State, initial_state, is_on_duty
from sim.rides.engine.weights import Weights
from sim.rides.model import NOBODY, Day, Log


class Pairs(NamedTuple):
    """A batch's possible pairs, in order of request. Each request's heaviest pair comes first."""

    request: np.ndarray
    vehicle: np.ndarray
    pickup_s: np.ndarray
    weight: np.ndarray


class Simulation:
    """A day being played. It shows a policy only what is known at `now_s`, the latest batch."""

    def __init__(self, day: Day) -> None:
        self.city = day.city
        self.rules = day.rules
        self.expected = day.expected
        self.battery = day.battery if day.chargers else None
        self.started_s = 0.0  # no request from before this time is known
        self.in_turn = False  # whether requests choose one by one, and not by exact matching

        self._state = initial_state(day)
        self._status = self._state.status[0]
        self._supply = new_supply(self._state)
        self._is_lost = np.empty(0, bool)  # by waiting request, from `next_batch` until `assign`

        # These are the kernels' own arrays. A policy may write to the last two.
        self.vehicles = self._state.vehicles
        self.stations = self._state.stations
        self.charge_below = self.stations.charge_below
        self.duals = self._state.duals

    @property
    def now_s(self) -> float:
        return float(self._status["now_s"])

    @property
    def hour(self) -> int:
        """The hour of the day, from 0 to 23."""
        return int(self.now_s // 3600) % 24

    @property
    def next_s(self) -> float:
        """The time of the batch to come."""
        status = self._status
        return float(status["first_batch_s"] + status["batches"] * status["batch_s"])

    @property
    def is_over(self) -> bool:
        return self._status["requests"] == len(self._state.requests) and not len(self.waiting)

    @property
    def requests_so_far(self) -> np.ndarray:
        return self._state.requests[: self._status["requests"]]

    @property
    def requests_made(self) -> int:
        """The number of all requests so far, including any that live dispatch has forgotten."""
        return len(self.requests_so_far)

    @property
    def rides_so_far(self) -> np.ndarray:
        return self._state.rides[: self._status["requests"]]

    @property
    def waiting(self) -> np.ndarray:
        """The indices of the requests that have been made, and are neither assigned nor lost."""
        return self._state.waiting[: self._status["waiting"]]

    def parked(self) -> np.ndarray:
        """The indices of the vehicles that are free, on duty and not repositioning."""
        return _parked(self.vehicles, self.now_s)

    def on_duty(self) -> np.ndarray:
        """Whether each vehicle is on duty."""
        return is_on_duty.py_func(self.vehicles, self.now_s)  # type: ignore[attr-defined]

    def log(self) -> Log:
        return Log(self._state.rides, self._state.moves[: self._status["moves"]])

    @property
    def weights(self) -> Weights:
        """How the coming batches weigh their pairs."""
        return Weights(*self._state.weights[0].item())

    @weights.setter
    def weights(self, weights: Weights) -> None:
        # The search in `pairs` stops early on the ground that farther vehicles are no better.
        if min(weights.cost, weights.wait_s + weights.drive_s) < 0:
            raise ValueError("a longer drive to the rider may not add weight")
        self._state.weights[0] = weights

    @property
    def charge_to(self) -> float:
        """The share of the range to which vehicles charge, on the visits that are booked next."""
        return float(self._status["charge_to"])

    @charge_to.setter
    def charge_to(self, share: float) -> None:
        self._status["charge_to"] = min(share, 1.0)

    def set_values(self, table: np.ndarray, step_s: float) -> None:
        """Give vehicles a value, so that a pair's weight includes what the ride changes in it.

        The table is by (zone, time from now in steps of `step_s`, charge from empty to full).
        """
        if table.ndim != 3 or len(table) != self.city.zones or not table.size:
            raise ValueError(f"values of shape {table.shape} for {self.city.zones} zones")
        self._state = self._state._replace(values=np.array(table, float, order="C"))
        self._status["values_from_s"] = self.now_s
        self._status["value_step_s"] = step_s
        self._status["has_values"] = True

    def send(self, vehicles: np.ndarray, zones: np.ndarray) -> None:
        """Send each vehicle to its zone, if it is parked and has the charge.

        It can still be matched on the way.
        """
        self._make_room()
        jobs.send(self._state, np.array(vehicles, np.int64), np.array(zones, np.int64))

    def charge(self, vehicles: np.ndarray) -> None:
        """Send each of these vehicles to a station, if it is parked."""
        if self.battery is None:
            return
        self._make_room()
        for vehicle in vehicles.tolist():
            jobs.charge(self._state, vehicle)

    def play(self, until_s: float = np.inf) -> None:
        """Play all batches up to and including that time."""
        while not _play(self._state, self._supply, float(until_s), self.in_turn):
            self._make_room()

    def next_batch(self, most: int | None = None) -> Pairs:
        """Begin a batch that the caller will match, and then end with `assign`.

        Returns each request's `most` heaviest pairs (by default all).
        """
        _open_batch(self._state, self._supply)
        counts, found, weight = list_pairs(
            self._state, self._supply, most or len(self.vehicles) + 1
        )
        self._is_lost = counts == UNREACHABLE
        offers = self._supply.offers[found]
        request = np.repeat(self.waiting, np.maximum(counts, 0))
        origin = self._state.requests["origin"][request]
        ready_s = offers["ready_s"]
        pickup_s = ready_s + self.city.drive_s(offers["place"], origin, ready_s)
        return Pairs(request, offers["vehicle"], pickup_s, weight)

    def assign(self, requests: np.ndarray, vehicles: np.ndarray) -> None:
        """End the batch with these of its pairs. No request or vehicle may be in two of them."""
        self._make_room()
        matched = np.where(self._is_lost, LOST, NOBODY)
        matched[np.searchsorted(self.waiting, requests)] = vehicles
        _close_batch(self._state, matched)

    def _make_room(self) -> None:
        """Grow the log until every vehicle could start a move, since kernels cannot grow it."""
        moves = self._state.moves
        if self._status["moves"] + len(self.vehicles) > len(moves):
            self._state = self._state._replace(moves=np.concatenate([moves, moves]))


@kernel
def _parked(vehicles: np.ndarray, now_s: float) -> np.ndarray:
    parked = np.empty(len(vehicles) + 1, np.int64)
    count = 0
    for number, vehicle in enumerate(vehicles):
        parked[count] = number
        count += jobs.is_parked(vehicle, now_s)
    return parked[:count]


@kernel
def _play(state: State, supply: Supply, until_s: float, in_turn: bool) -> bool:
    """Returns False if it stopped early because the log of moves must grow."""
    status = state.status[0]
    while status.first_batch_s + status.batches * status.batch_s <= until_s:
        if status.requests == len(state.requests) and not (status.waiting or status.is_live):
            break
        if status.moves + len(state.vehicles) > len(state.moves):
            return False
        _open_batch(state, supply)
        vehicles = match_in_turn(state, supply) if in_turn else match_exactly(state, supply)
        _close_batch(state, vehicles)
    return True


@kernel(allocates=False)
def _open_batch(state: State, supply: Supply) -> None:
    """Move the clock on, take in the new requests, and gather the vehicles that can serve them."""
    status, requests = state.status[0], state.requests
    status.now_s = status.first_batch_s + status.batches * status.batch_s
    status.batches += 1
    known = status.requests if status.is_live else len(requests)
    while status.requests < known and requests[status.requests].requested_s <= status.now_s:
        state.waiting[status.waiting] = status.requests
        status.requests += 1
        status.waiting += 1
    jobs.advance(state)
    if status.balances_energy:
        status.spare_km = energy.repayable_km(state) - energy.owed_km(state, status.now_s)
    if status.waiting:
        gather_supply(state, supply)


@kernel(allocates=False)
def _close_batch(state: State, vehicles: np.ndarray) -> None:
    """Carry out a matching, which has a vehicle, NOBODY or LOST for each waiting request."""
    status = state.status[0]
    status.waiting = 0
    deferred_s = status.now_s + status.batch_s if state.weights[0].defers else np.inf
    for row, vehicle in enumerate(vehicles):
        if vehicle == LOST:
            continue
        request = state.waiting[row]
        is_due = vehicle != NOBODY and state.vehicles[vehicle].free_s < deferred_s
        if is_due and jobs.try_to_assign(state, request, vehicle):
            continue
        state.waiting[status.waiting] = request
        status.waiting += 1
    if len(state.stations.place):
        jobs.charge_low_vehicles(state)
    if status.balances_energy:
        jobs.catch_up(state)
