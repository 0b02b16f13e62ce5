"""Carry out a vehicle's orders: to take a rider, to reposition, or to charge."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.rides.city.travel import drive_km, drive_s, hour_of, waypoint
from sim.rides.engine.cells import cell_of
from sim.rides.engine.energy import held_km, owed_km, repayable_km
from sim.rides.engine.state import State, StationState
from sim.rides.model import CATCH_UP_SHARE, DAY_S, NOBODY, ROUNDING_KM


@kernel(allocates=False)
def try_to_assign(state: State, request_number: int, vehicle_number: int) -> bool:
    """Give a request to a vehicle, and log the whole ride.

    Returns False, with nothing changed, if the energy balance has no room for the ride.
    """
    status, travel = state.status[0], state.travel
    request = state.requests[request_number]
    vehicle = state.vehicles[vehicle_number]
    empty_km = drive_km(travel, vehicle.place, request.origin)
    if empty_km + request.km > status.spare_km:
        return False
    status.spare_km -= empty_km + request.km

    ride = state.rides[request_number]
    ride.vehicle = vehicle_number
    ride.assigned_s = status.now_s
    ride.departed_s = max(status.now_s, vehicle.free_s)
    hour = hour_of(ride.departed_s)
    ride.pickup_s = ride.departed_s + drive_s(travel, vehicle.place, request.origin, hour)
    boarded_s = ride.pickup_s + status.boarding_s
    hour = hour_of(boarded_s)
    ride.dropoff_s = boarded_s + drive_s(travel, request.origin, request.destination, hour)
    ride.empty_km = empty_km

    if len(state.stations.place):
        vehicle.charge_km -= ride.empty_km + request.km
    vehicle.place = request.destination
    vehicle.zone = request.destination_zone
    vehicle.cell = cell_of(state.cells, vehicle.place)
    vehicle.free_s = ride.dropoff_s + status.leaving_s
    vehicle.target_zone = NOBODY
    return True


@inner_kernel
def is_parked(vehicle: np.void, now_s: float) -> bool:
    """Whether it is free, on duty and not repositioning."""
    is_free = (vehicle["free_s"] <= now_s) & (now_s < vehicle["end_s"])
    return is_free & (vehicle["target_zone"] == NOBODY)


@inner_kernel
def _start_move(state: State, number: int) -> None:
    """Log a move of no length as the vehicle's latest, for the caller to extend."""
    status, vehicle = state.status[0], state.vehicles[number]
    move = state.moves[status.moves]
    vehicle.move = status.moves
    vehicle.free_s = status.now_s
    status.moves += 1
    move.vehicle = number
    move.station = NOBODY
    move.origin = move.destination = vehicle.place
    move.departed_s = move.arrived_s = move.plugged_s = move.free_s = status.now_s
    move.km = move.charged_km = 0.0


@kernel(allocates=False)
def send(state: State, vehicles: np.ndarray, zones: np.ndarray) -> None:
    """Start each vehicle towards its zone, unless it is busy, is there, or lacks the energy."""
    status = state.status[0]
    for order, number in enumerate(vehicles):
        vehicle, zone = state.vehicles[number], zones[order]
        if not is_parked(vehicle, status.now_s) or vehicle.place == state.zone_place[zone]:
            continue
        if len(state.stations.place):
            km = drive_km(state.travel, vehicle.place, state.zone_place[zone])
            if vehicle.charge_km - km - state.stations.from_zone_km[zone] < status.reserve_km:
                continue
            if km > status.spare_km:
                continue
            status.spare_km -= km
        _start_move(state, number)
        vehicle.target_zone = zone


@kernel(allocates=False)
def advance(state: State) -> None:
    """Bring each repositioning vehicle to the first waypoint that it has not yet passed."""
    now_s, travel = state.status[0].now_s, state.travel
    for vehicle in state.vehicles:
        if vehicle.target_zone == NOBODY or vehicle.free_s >= now_s:
            continue
        move = state.moves[vehicle.move]
        target = state.zone_place[vehicle.target_zone]
        hour = hour_of(move.departed_s)
        place = waypoint(travel, move.origin, target, hour, vehicle.place, now_s - move.departed_s)
        driven_s = drive_s(travel, move.origin, place, hour)
        km = drive_km(travel, move.origin, place)
        if len(state.stations.place):
            vehicle.charge_km -= km - move.km
        vehicle.place = move.destination = place
        vehicle.cell = cell_of(state.cells, place)
        vehicle.free_s = move.arrived_s = move.plugged_s = move.free_s = move.departed_s + driven_s
        move.km = km
        # From halfway on, the vehicle counts as being in the zone that it is going to.
        if 2 * driven_s >= drive_s(travel, move.origin, target, hour):
            vehicle.zone = vehicle.target_zone
        if place == target:
            vehicle.target_zone = NOBODY


@kernel(allocates=False)
def charge_low_vehicles(state: State) -> None:
    """Send each parked vehicle to a station if its charge is below the level set for its zone."""
    status = state.status[0]
    for number, vehicle in enumerate(state.vehicles):
        low_km = state.stations.charge_below[vehicle.zone] * status.range_km
        if vehicle.charge_km < low_km and is_parked(vehicle, status.now_s):
            charge(state, number)


@kernel(allocates=False)
def catch_up(state: State) -> None:
    """While the fleet owes too much, send a parked vehicle to charge for each idle plug.

    Only vehicles with less than the fleet's mean starting charge are sent.
    """
    status = state.status[0]
    idle_plugs = 0
    for free_s in state.stations.plug_free_s:
        idle_plugs += free_s <= status.now_s
    allowed_km = CATCH_UP_SHARE * repayable_km(state)
    mean_km = status.starting_km / len(state.vehicles)
    owed = owed_km(state, float(DAY_S))  # at midnight, after the visits that are booked
    for number, vehicle in enumerate(state.vehicles):
        if not idle_plugs or owed <= allowed_km + ROUNDING_KM:
            return
        if vehicle.charge_km < mean_km - ROUNDING_KM and is_parked(vehicle, status.now_s):
            owed += vehicle.charge_km
            charge(state, number)
            owed -= held_km(state, vehicle, float(DAY_S))
            idle_plugs -= 1


@kernel(allocates=False)
def charge(state: State, number: int) -> None:
    """Book the plug at which a parked vehicle is done soonest, unless it is charged enough.

    The vehicle may use its reserve only to reach the nearest station.
    """
    status, travel, stations = state.status[0], state.travel, state.stations
    vehicle = state.vehicles[number]
    wanted_km = status.charge_to * status.range_km
    if not is_parked(vehicle, status.now_s) or vehicle.charge_km >= wanted_km:
        return
    nearest_km = np.inf
    for place in stations.place:
        nearest_km = min(nearest_km, drive_km(travel, vehicle.place, place))
    if nearest_km > vehicle.charge_km:
        return
    reach_km = max(nearest_km, vehicle.charge_km - status.reserve_km)

    _start_move(state, number)
    move = state.moves[vehicle.move]  # it holds the best visit so far
    move.free_s = np.inf
    booked_plug = 0
    hour = hour_of(status.now_s)
    for station, place in enumerate(stations.place):
        arrived_s = status.now_s + drive_s(travel, vehicle.place, place, hour)
        km = drive_km(travel, vehicle.place, place)
        charged_km = wanted_km - (vehicle.charge_km - km)
        charging_s = charged_km / stations.km_per_s[station]
        if arrived_s + charging_s >= move.free_s or km > reach_km:
            continue
        plug = _first_free_plug(stations, station)
        plugged_s = max(arrived_s, stations.plug_free_s[plug])
        if plugged_s + charging_s < move.free_s:
            booked_plug = plug
            move.station = station
            move.destination = place
            move.km = km
            move.charged_km = charged_km
            move.arrived_s = arrived_s
            move.plugged_s = plugged_s
            move.free_s = plugged_s + charging_s

    vehicle.free_s = stations.plug_free_s[booked_plug] = move.free_s
    vehicle.place = move.destination
    vehicle.zone = stations.zone[move.station]
    vehicle.cell = cell_of(state.cells, vehicle.place)
    vehicle.charge_km = wanted_km


@inner_kernel
def _first_free_plug(stations: StationState, station: int) -> int:
    plug = stations.first_plug[station]
    for other in range(plug + 1, stations.first_plug[station + 1]):
        if stations.plug_free_s[other] < stations.plug_free_s[plug]:
            plug = other
    return plug
