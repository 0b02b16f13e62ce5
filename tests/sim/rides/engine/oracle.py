"""A slow and obvious model of a day. The engine must give the same log.

It takes the orders that a `Simulation` takes. It finds its own routes, weighs every pair, and
matches with SciPy. Of the engine's code it shares only the number that breaks ties.
"""

from dataclasses import dataclass
from math import inf, nan

import numpy as np
from scipy.optimize import linear_sum_assignment

from sim.rides.engine.weights import Weights, tie_break
from sim.rides.model import CATCH_UP_SHARE, DAY_S, MOVE, NOBODY, RIDE, ROUNDING_KM, Day, Log

from .oracle_travel import OpenMap, RoadMap


@dataclass
class Vehicle:
    """Where and when it is next free, and its charge then."""

    place: int
    zone: int
    free_s: float
    charge_km: float
    end_s: float
    target_zone: int | None = None  # while it is repositioning
    move: int = NOBODY  # its latest in the log


class PlainDay:
    def __init__(self, day: Day, in_turn: bool = False) -> None:
        self.day, self.in_turn, fleet = day, in_turn, day.fleet
        self.map = RoadMap(day.city) if day.city.roads else OpenMap(day.city)
        self.weights, self.charge_to = Weights(), 1.0
        self.charge_below = np.zeros(day.city.zones)
        starts = fleet.place, day.city.zones_of(fleet.place), fleet.start_s
        self.vehicles = list(
            map(Vehicle, *starts, fleet.charge * day.battery.range_km, fleet.duty["until_s"])
        )
        self.stations = list(day.chargers.place) if day.chargers else []
        self.plugs_free_s = [[0.0] * n for n in day.chargers.plugs] if day.chargers else []
        self.km_per_s = list(day.chargers.km_per_h / 3600) if day.chargers else []
        self.used_km = 0.0  # by all the orders so far
        self.reserve_km = day.battery.reserve * day.battery.range_km
        self.batches, self.now_s = 0, 0.0
        self.set_values(np.zeros((day.city.zones, 1, 1)), 1.0)
        self.undecided = list(range(len(day.requests)))
        self.rides = [(NOBODY, nan, nan, nan, nan, nan)] * len(day.requests)
        self.moves: list[dict[str, float]] = []
        self.spare_km = self._repayable_km()

    def log(self) -> Log:
        moves = [tuple(move[name] for name in MOVE.names or ()) for move in self.moves]
        return Log(np.array(self.rides, RIDE), np.array(moves, MOVE))

    def set_values(self, table: np.ndarray, step_s: float) -> None:
        self.values = table.copy()
        self.value_times_s = self.now_s + step_s * np.arange(table.shape[1])

    def send(self, vehicles: np.ndarray, zones: np.ndarray) -> None:
        for number, zone in zip(vehicles, zones, strict=True):
            vehicle, target = self.vehicles[number], self.day.city.zone_place[zone]
            km = self.map.km(vehicle.place, target)
            can_go = self._keeps_reserve(vehicle, km, target) and km <= self.spare_km
            if self._is_parked(vehicle) and vehicle.place != target and can_go:
                self.spare_km -= km
                self._start_move(number)
                vehicle.target_zone = zone

    def charge(self, vehicles: np.ndarray) -> None:
        for number in vehicles if self.stations else ():
            self._charge(number)

    def play(self, until_s: float = inf) -> bool:
        day = self.day
        while self.undecided and self.batches * day.rules.batch_s <= until_s:
            self.now_s = self.batches * day.rules.batch_s
            self.batches += 1
            for vehicle in self.vehicles:
                self._advance(vehicle)
            self.spare_km = self._repayable_km() - self._owed_km(self.now_s)
            self._match()
            for number, vehicle in enumerate(self.vehicles if self.stations else ()):
                if vehicle.charge_km < self.charge_below[vehicle.zone] * day.battery.range_km:
                    self._charge(number)
            self._catch_up()
        return not self.undecided

    def _repayable_km(self) -> float:
        if not self.stations:
            return inf
        stations = zip(self.km_per_s, self.plugs_free_s, strict=True)
        rates = sorted((rate for rate, plugs in stations for _ in plugs), reverse=True)
        return sum(rates[: len(self.vehicles)]) * max(DAY_S - self.now_s, 0)

    def _owed_km(self, time_s: float) -> float:
        return self.used_km - sum(
            self.km_per_s[int(move["station"])] * (min(time_s, move["free_s"]) - move["plugged_s"])
            for move in self.moves
            if move["station"] != NOBODY and move["plugged_s"] < time_s
        )

    def _catch_up(self) -> None:
        idle_plugs = sum(free_s <= self.now_s for plugs in self.plugs_free_s for free_s in plugs)
        mean_km = self.day.fleet.charge.mean() * self.day.battery.range_km
        low = [
            number
            for number, vehicle in enumerate(self.vehicles)
            if self._is_parked(vehicle) and vehicle.charge_km < mean_km - ROUNDING_KM
        ]
        for number in low[:idle_plugs]:
            if self._owed_km(DAY_S) > CATCH_UP_SHARE * self._repayable_km() + ROUNDING_KM:
                self._charge(number)

    def _match(self) -> None:
        waiting = [n for n in self.undecided if self.day.requests["requested_s"][n] <= self.now_s]
        weights = np.zeros((len(waiting), len(self.vehicles)))
        for row, request in enumerate(waiting):
            in_time = [n for n in range(len(self.vehicles)) if self._is_in_time(request, n)]
            for number in in_time:
                weights[row, number] = max(self._weight(request, number), 0)
            if not in_time:
                self.undecided.remove(request)
        for row, number in _in_turn(weights) if self.in_turn else _heaviest(weights):
            is_busy = self.vehicles[number].free_s >= self.now_s + self.day.rules.batch_s
            if weights[row, number] > 0 and not (self.weights.defers and is_busy):
                self._assign(waiting[row], number)

    def _pickup_s(self, request: np.void, vehicle: Vehicle) -> float:
        departed_s = max(self.now_s, vehicle.free_s)
        return departed_s + self.map.drive_s(vehicle.place, request["origin"], departed_s)

    def _is_in_time(self, request_number: int, number: int) -> bool:
        request = self.day.requests[request_number]
        if self.day.fleet.start_s[number] > self.now_s:
            return False
        latest_s = request["requested_s"] + self.day.rules.patience_s
        vehicle = self.vehicles[number]
        return self._pickup_s(request, vehicle) <= min(latest_s, vehicle.end_s)

    def _weight(self, request_number: int, number: int) -> float:
        request, vehicle = self.day.requests[request_number], self.vehicles[number]
        weights, rules, now_s = self.weights, self.day.rules, self.now_s
        origin, destination = request["origin"], request["destination"]
        km = self.map.km(vehicle.place, origin) + self.map.km(origin, destination)
        if not self._keeps_reserve(vehicle, km, destination):
            return -inf
        departed_s, pickup_s = max(now_s, vehicle.free_s), self._pickup_s(request, vehicle)
        if departed_s - now_s > weights.soon_s:
            return -inf
        trip_s = self.map.drive_s(origin, destination, now_s)
        free_s = pickup_s + rules.boarding_s + trip_s + rules.leaving_s
        return (
            weights.bonus
            + weights.fare * request["fare"]
            - weights.cost * rules.cost_per_km * km
            - weights.wait_s * (pickup_s - now_s)
            - weights.drive_s * (pickup_s - departed_s)
            - weights.trip_s * trip_s
            - weights.waited_s * (now_s - request["requested_s"])
            + weights.long * max(request["km"] - weights.long_km, 0)
            + self._value(request["destination_zone"], free_s, vehicle.charge_km - km)
            - self._value(vehicle.zone, departed_s, vehicle.charge_km)
            - tie_break(request["number"], self.day.fleet.duty["vehicle"][number])
        )

    def _value(self, zone: int, time_s: float, charge_km: float) -> float:
        by_level = [np.interp(time_s, self.value_times_s, each) for each in self.values[zone].T]
        levels_km = np.linspace(0, self.day.battery.range_km, len(by_level))
        return float(np.interp(charge_km, levels_km, by_level))

    def _assign(self, request_number: int, number: int) -> None:
        request, vehicle = self.day.requests[request_number], self.vehicles[number]
        origin, destination, rules = request["origin"], request["destination"], self.day.rules
        departed_s, pickup_s = max(self.now_s, vehicle.free_s), self._pickup_s(request, vehicle)
        boarded_s = pickup_s + rules.boarding_s
        dropoff_s = boarded_s + self.map.drive_s(origin, destination, boarded_s)
        empty_km = self.map.km(vehicle.place, origin)
        km = empty_km + self.map.km(origin, destination)
        if km > self.spare_km:
            return
        self.spare_km -= km
        self.rides[request_number] = number, self.now_s, departed_s, pickup_s, dropoff_s, empty_km
        self.undecided.remove(request_number)
        self._use_charge(vehicle, km)
        vehicle.place, vehicle.zone = destination, request["destination_zone"]
        vehicle.free_s, vehicle.target_zone = dropoff_s + rules.leaving_s, None

    def _is_parked(self, vehicle: Vehicle) -> bool:
        return vehicle.free_s <= self.now_s < vehicle.end_s and vehicle.target_zone is None

    def _keeps_reserve(self, vehicle: Vehicle, km: float, end: int) -> bool:
        left_km = (vehicle.charge_km - km - self.map.km(end, place) for place in self.stations)
        return max(left_km, default=inf) >= self.reserve_km

    def _use_charge(self, vehicle: Vehicle, km: float) -> None:
        if self.stations:
            vehicle.charge_km -= km
            self.used_km += km

    def _start_move(self, number: int) -> dict[str, float]:
        vehicle = self.vehicles[number]
        move = dict.fromkeys(["departed_s", "arrived_s", "plugged_s", "free_s"], self.now_s)
        move.update(vehicle=number, origin=vehicle.place, destination=vehicle.place)
        move.update(station=NOBODY, km=0, charged_km=0)
        vehicle.move, vehicle.free_s = len(self.moves), self.now_s
        self.moves.append(move)
        return move

    def _advance(self, vehicle: Vehicle) -> None:
        if vehicle.target_zone is None or vehicle.free_s >= self.now_s:
            return
        move, target = self.moves[vehicle.move], self.day.city.zone_place[vehicle.target_zone]
        origin, departed_s = int(move["origin"]), move["departed_s"]
        place = self.map.waypoint(origin, target, departed_s, self.now_s - departed_s)
        driven_s, km = self.map.drive_s(origin, place, departed_s), self.map.km(origin, place)
        self._use_charge(vehicle, km - move["km"])
        vehicle.place = place
        vehicle.free_s = there_s = departed_s + driven_s
        move.update(destination=place, km=km, arrived_s=there_s, plugged_s=there_s, free_s=there_s)
        if driven_s >= self.map.drive_s(origin, target, departed_s) / 2:
            vehicle.zone = vehicle.target_zone
        if place == target:
            vehicle.target_zone = None

    def _charge(self, number: int) -> None:
        vehicle, battery = self.vehicles[number], self.day.battery
        wanted_km = self.charge_to * battery.range_km
        if not self._is_parked(vehicle) or vehicle.charge_km >= wanted_km:
            return
        km = [self.map.km(vehicle.place, place) for place in self.stations]
        if min(km) > vehicle.charge_km:
            return
        arrived_s = [
            self.now_s + self.map.drive_s(vehicle.place, place, self.now_s)
            for place in self.stations
        ]
        visits = []
        for station, plugs in enumerate(self.plugs_free_s):
            if km[station] == min(km) or km[station] <= vehicle.charge_km - self.reserve_km:
                plugged_s = max(arrived_s[station], min(plugs))
                charged_km = wanted_km - (vehicle.charge_km - km[station])
                free_s = plugged_s + charged_km / self.km_per_s[station]
                visits.append((free_s, station, plugged_s, charged_km))
        free_s, station, plugged_s, charged_km = min(visits)
        self.used_km += km[station]
        plugs, move = self.plugs_free_s[station], self._start_move(number)
        plugs[plugs.index(min(plugs))] = free_s
        move.update(station=station, destination=self.stations[station], km=km[station])
        move.update(arrived_s=arrived_s[station], plugged_s=plugged_s)
        move.update(free_s=free_s, charged_km=charged_km)
        vehicle.place, vehicle.free_s, vehicle.charge_km = self.stations[station], free_s, wanted_km
        vehicle.zone = self.day.city.zones_of(np.array([vehicle.place]))[0]


def _heaviest(weights: np.ndarray) -> list[tuple[int, int]]:
    return list(zip(*linear_sum_assignment(weights, maximize=True), strict=True))


def _in_turn(weights: np.ndarray) -> list[tuple[int, int]]:
    pairs, left = [], weights.copy()
    for row, options in enumerate(left):
        if options.max() > 0:
            pairs.append((row, int(options.argmax())))
            left[:, options.argmax()] = 0
    return pairs
