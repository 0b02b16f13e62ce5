"""The arrays that the kernels read and write while a day is played."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.rides.city import City
from sim.rides.city.travel import Travel, drive_km
from sim.rides.engine.cells import Cells, cell_of, cells_of_city
from sim.rides.engine.weights import Weights
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, DAY_S, MOVE, NOBODY, RIDE, Chargers, Day, Rules

# A vehicle's record says where and when it is next free, after all the jobs that it has, and its
# charge then. One that is repositioning has a `target_zone`, and is free at its next waypoint.
VEHICLE = np.dtype(
    [
        ("place", "i8"),
        ("free_s", "f8"),
        ("start_s", "f8"),
        ("end_s", "f8"),  # of its duty; it picks nobody up later
        ("number", "i8"),  # it never changes, and serves to break ties
        ("charge_km", "f8"),
        ("zone", "i4"),
        ("target_zone", "i4"),
        ("cell", "i4"),
        ("move", "i4"),  # the row of its latest move in the log, or NOBODY
    ]
)

# The day's single numbers. They are one record of an array, so that kernels can change them.
STATUS = np.dtype(
    [
        *((name, "f8") for name in Rules.model_fields),
        ("range_km", "f8"),
        ("reserve_km", "f8"),  # minus infinity without stations, so that it never binds
        ("charge_to", "f8"),  # the share of the range at which a vehicle leaves a station
        ("starting_km", "f8"),  # the charge with which the whole fleet began
        ("fleet_charge_km_per_s", "f8"),  # the fastest that the whole fleet can charge
        ("spare_km", "f8"),  # how far the energy balance still lets vehicles be sent in this batch
        ("first_batch_s", "f8"),
        ("now_s", "f8"),  # the time of the latest batch
        ("values_from_s", "f8"),  # the time of the first step of `State.values`
        ("value_step_s", "f8"),
        ("batches", "i8"),  # played so far
        ("requests", "i8"),  # made so far
        ("waiting", "i8"),  # the entries of `State.waiting` that are in use
        ("moves", "i8"),  # the entries of `State.moves` that are in use
        ("has_values", "i8"),
        ("balances_energy", "i8"),
        ("is_live", "i8"),  # if so, the day never ends, and its requests are not known beforehand
    ]
)
LOST_RIDE = np.array((NOBODY, np.nan, np.nan, np.nan, np.nan, np.nan), RIDE)
WEIGHTS = np.dtype([(name, "f8") for name in Weights._fields])

# A vehicle's dual price is the weight that a second vehicle just like it would have added to the
# batch's matching. A zone's record sums the prices of its vehicles that were about to be free, and
# counts them. The engine only adds to these sums, and a policy may let them decay.
DUALS = np.dtype([("price", "f8"), ("vehicles", "f8")])


class StationState(NamedTuple):
    """The stations and their plugs. In a day without batteries there are none."""

    place: np.ndarray
    zone: np.ndarray
    km_per_s: np.ndarray  # the range that one of its plugs adds
    first_plug: np.ndarray  # station s has the plugs from first_plug[s] up to first_plug[s + 1]
    plug_free_s: np.ndarray  # when each plug's last booking ends
    after_ride_km: np.ndarray  # from each request's destination to the nearest station
    from_zone_km: np.ndarray  # from each zone to the nearest station
    charge_below: np.ndarray  # by zone, the share of the range below which a parked vehicle charges


class State(NamedTuple):
    status: np.ndarray  # one STATUS
    travel: Travel
    cells: Cells
    zone_place: np.ndarray
    stations: StationState
    requests: np.ndarray  # of REQUEST
    waiting: np.ndarray  # the indices of the requests that are neither assigned nor lost
    vehicles: np.ndarray  # of VEHICLE
    rides: np.ndarray  # of RIDE
    moves: np.ndarray  # of MOVE
    weights: np.ndarray  # one WEIGHTS
    values: np.ndarray  # a vehicle's value to the policy, by (zone, time step, charge level)
    duals: np.ndarray  # of DUALS, by zone


@inner_kernel
def is_on_duty(vehicle: np.void, time_s: float) -> bool:
    """Its `py_func` also takes an array of vehicles."""
    return (vehicle["start_s"] <= time_s) & (time_s <= vehicle["end_s"])


def initial_state(day: Day) -> State:
    """The state before the first batch.

    It copies the day's arrays. Those from Ray are read-only, which is another type to numba, and
    would compile every kernel again.
    """
    city = day.city
    cells = cells_of_city(city)
    return State(
        status=_status(day),
        travel=city.travel,
        cells=cells,
        zone_place=city.zone_place,
        stations=_stations(day),
        requests=day.requests.copy(),
        waiting=np.empty(len(day.requests), np.int64),
        vehicles=_vehicles(day, cells),
        rides=np.tile(LOST_RIDE, len(day.requests)),
        moves=np.empty(2 * day.fleet.size, MOVE),
        weights=np.array([Weights()], WEIGHTS),
        values=np.zeros((city.zones, 1, 1)),
        duals=np.zeros(city.zones, DUALS),
    )


def _status(day: Day) -> np.ndarray:
    status = np.zeros(1, STATUS)
    for name in Rules.model_fields:
        status[name] = getattr(day.rules, name)
    status["range_km"] = day.battery.range_km
    status["charge_to"] = CHARGE_TO
    status["starting_km"] = day.fleet.charge.sum() * day.battery.range_km
    status["reserve_km"] = day.battery.reserve * day.battery.range_km if day.chargers else -np.inf
    status["spare_km"] = np.inf
    if day.chargers and day.balances_energy:
        status["balances_energy"] = True
        status["fleet_charge_km_per_s"] = day.chargers.fleet_km_per_h(day.fleet.size) / 3600
        status["spare_km"] = status["fleet_charge_km_per_s"] * DAY_S
    return status


def _vehicles(day: Day, cells: Cells) -> np.ndarray:
    fleet = day.fleet
    vehicles = vehicle_records(day.city, cells, fleet.place)
    vehicles["start_s"] = vehicles["free_s"] = fleet.start_s
    vehicles["end_s"] = fleet.duty["until_s"]
    vehicles["number"] = fleet.duty["vehicle"]
    vehicles["charge_km"] = fleet.charge * day.battery.range_km
    return vehicles


def vehicle_records(city: City, cells: Cells, places: np.ndarray) -> np.ndarray:
    """VEHICLE records for vehicles that are parked at these places."""
    vehicles = np.zeros(len(places), VEHICLE)
    vehicles["place"] = places
    vehicles["zone"] = city.zones_of(places)
    vehicles["target_zone"] = vehicles["move"] = NOBODY
    _find_cells(cells, vehicles)
    return vehicles


def _stations(day: Day) -> StationState:
    city = day.city
    empty = np.empty(0, np.int64)
    chargers = day.chargers or Chargers(empty, empty, empty, empty)
    place = np.array(chargers.place, np.int64)
    plugs = np.array(chargers.plugs, np.int64)
    return StationState(
        place=place,
        zone=city.zones_of(place),
        km_per_s=chargers.km_per_h / 3600,
        first_plug=np.append(0, plugs.cumsum()),
        plug_free_s=np.zeros(plugs.sum()),
        after_ride_km=nearest_station_km(city.travel, day.requests["destination"], place),
        from_zone_km=nearest_station_km(city.travel, city.zone_place, place),
        charge_below=np.full(city.zones, day.battery.reserve + CHARGE_BELOW),
    )


def nearest_station_km(travel: Travel, origins: np.ndarray, stations: np.ndarray) -> np.ndarray:
    if not len(stations):
        return np.zeros(len(origins))
    distinct, which = np.unique(origins, return_inverse=True)
    return _nearest_km(travel, distinct, stations)[which]


@kernel
def _nearest_km(travel: Travel, origins: np.ndarray, stations: np.ndarray) -> np.ndarray:
    km = np.full(len(origins), np.inf)
    for station in stations:
        for each, origin in enumerate(origins):
            km[each] = min(km[each], drive_km(travel, origin, station))
    return km


@kernel(allocates=False)
def _find_cells(cells: Cells, vehicles: np.ndarray) -> None:
    for vehicle in vehicles:
        vehicle.cell = cell_of(cells, vehicle.place)
