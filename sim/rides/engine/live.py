"""A simulation whose vehicles and requests are replaced by real ones before each batch.

The kernels and policies are those of a replayed day. The client is the authority on where vehicles
are and who is waiting. This class remembers only what a batch does not show: recent requests,
where repositioning vehicles are going, and the bookings of plugs.
"""

from dataclasses import replace

import numpy as np

from sim.rides.engine.pairs import new_supply
from sim.rides.engine.simulation import Simulation
from sim.rides.engine.state import LOST_RIDE, nearest_station_km, vehicle_records
from sim.rides.model import MOVE, NOBODY, REQUEST, RIDE, Day, Log

MEMORY_S = 4 * 3600.0  # older requests are dropped; no policy looks back so far

# A vehicle as a batch reports it: where and when it is next free, and its charge then.
REPORT = np.dtype(
    [("number", "i8"), ("place", "i8"), ("free_s", "f8"), ("end_s", "f8"), ("charge", "f8")]
)


class LiveSimulation(Simulation):
    """For each batch, call `take_vehicles` and `take_requests`, play it, and read `orders`."""

    def __init__(self, day: Day, started_s: float) -> None:
        """The day gives the city, the rules, the chargers and the forecast."""
        super().__init__(replace(day, requests=day.requests[:0], balances_energy=False))
        self.started_s = started_s
        self._status["is_live"] = True
        self._has_begun = False
        self._forgotten = 0
        self._courses = np.empty(0, MOVE)  # the move that each repositioning vehicle is making
        self._open = np.empty(0, np.int64)

    @property
    def requests_made(self) -> int:
        return self._forgotten + len(self.requests_so_far)

    def take_vehicles(self, time_s: float, reports: np.ndarray) -> None:
        """Set the clock, and put these vehicles in place of the earlier ones.

        The reports must be in order of their numbers.
        """
        status = self._status
        status["first_batch_s"] = status["now_s"] = time_s
        status["batches"] = status["waiting"] = 0
        vehicles = vehicle_records(self.city, self._state.cells, reports["place"])
        vehicles["number"], vehicles["end_s"] = reports["number"], reports["end_s"]
        vehicles["free_s"] = np.maximum(reports["free_s"], time_s)
        vehicles["charge_km"] = reports["charge"] * status["range_km"]
        if self._has_begun:
            self._keep_courses(vehicles)
        else:
            self._book_plugs_of(vehicles)
            self._courses = np.zeros(len(vehicles), MOVE)
        self._has_begun = True
        status["moves"] = 0
        self.vehicles = vehicles
        moves = np.empty(2 * len(vehicles) + 1, MOVE)
        self._state = self._state._replace(vehicles=vehicles, moves=moves)
        self._supply = new_supply(self._state)

    def take_requests(self, requests: np.ndarray) -> None:
        """Make these REQUEST records the waiting ones. `number` and `requested_s` identify each."""
        self._forget_old_requests()
        count = self._status["requests"]
        index = self._known_indices(requests)
        is_new = index == NOBODY
        index[is_new] = count + np.arange(is_new.sum())
        self._make_room_for_requests(count + is_new.sum())
        state = self._state
        state.requests[index] = requests
        state.rides[index] = LOST_RIDE
        state.stations.after_ride_km[index] = nearest_station_km(
            state.travel, requests["destination"], state.stations.place
        )
        self._open = index
        state.waiting[: len(index)] = np.sort(index)
        self._status["requests"] = count + is_new.sum()
        self._status["waiting"] = len(index)

    def orders(self) -> tuple[Log, np.ndarray]:
        """The batch's rides, one for each request taken, and its moves; and who is now lost."""
        rides = self._state.rides[self._open]
        moves = self.log().moves
        is_lost = (rides["vehicle"] == NOBODY) & ~np.isin(self._open, self.waiting)
        return Log(rides, moves[~np.isin(moves["vehicle"], rides["vehicle"])]), is_lost

    def _keep_courses(self, vehicles: np.ndarray) -> None:
        """Let vehicles that were repositioning go on, by the same rules as `jobs.advance`."""
        before, city = self.vehicles, self.city
        moves = self.log().moves
        self._courses[moves["vehicle"]] = moves
        moving = np.flatnonzero(before["target_zone"] != NOBODY)
        _, was, now = np.intersect1d(before["number"][moving], vehicles["number"], True, True)
        was = moving[was]
        courses, target_zone = self._courses[was], before["target_zone"][was]
        origin, departed_s = courses["origin"], courses["departed_s"]
        place, target = vehicles["place"][now], city.zone_place[target_zone]
        whole_s = city.drive_s(origin, target, departed_s)
        is_on_way = (place != target) & (vehicles["free_s"][now] <= departed_s + whole_s)
        is_past_half = 2 * city.drive_s(origin, place, departed_s) >= whole_s
        zone = np.where(is_past_half, target_zone, before["zone"][was])
        vehicles["target_zone"][now[is_on_way]] = target_zone[is_on_way]
        vehicles["zone"][now[is_on_way]] = zone[is_on_way]
        self._courses = np.zeros(len(vehicles), MOVE)
        self._courses[now] = courses

    def _book_plugs_of(self, vehicles: np.ndarray) -> None:
        """At the first batch, a vehicle that comes free at a station is taken to hold a plug."""
        stations = self.stations
        busy = vehicles[np.isin(vehicles["place"], stations.place)]
        for vehicle in np.sort(busy[busy["free_s"] > self.now_s], order="free_s"):
            station = (stations.place == vehicle["place"]).argmax()
            plugs = stations.plug_free_s[slice(*stations.first_plug[station : station + 2])]
            plugs[plugs.argmin()] = vehicle["free_s"]

    def _known_indices(self, requests: np.ndarray) -> np.ndarray:
        """The index at which each request was stored by an earlier batch, or NOBODY."""
        known = self.requests_so_far
        recent = np.flatnonzero(known["requested_s"] >= requests["requested_s"].min(initial=np.inf))
        index_of = dict(zip(known[["number", "requested_s"]][recent].tolist(), recent, strict=True))
        keys = requests[["number", "requested_s"]].tolist()
        return np.array([index_of.get(key, NOBODY) for key in keys], np.int64)

    def _forget_old_requests(self) -> None:
        """This is done about once in MEMORY_S, since it moves all the requests that are kept."""
        state, known = self._state, self.requests_so_far
        if len(known) and known["requested_s"][0] < self.now_s - 2 * MEMORY_S:
            is_recent = known["requested_s"] >= self.now_s - MEMORY_S
            old = is_recent.argmax() if is_recent.any() else len(known)
            for array in (state.requests, state.rides):
                array[: len(known) - old] = array[old : len(known)]
            self._status["requests"] -= old
            self._forgotten += int(old)

    def _make_room_for_requests(self, count: int) -> None:
        state = self._state
        if count > len(state.requests):
            self._state = state._replace(
                requests=np.append(state.requests, np.zeros(count, REQUEST)),
                rides=np.append(state.rides, np.zeros(count, RIDE)),
                waiting=np.empty(len(state.requests) + count, np.int64),
                stations=state.stations._replace(
                    after_ride_km=np.empty(len(state.requests) + count)
                ),
            )
