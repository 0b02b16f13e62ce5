"""What the kernels of a day in play read and write."""

from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.rides.city.travel import Travel, drive_km
from sim.rides.engine.cells import Cells, cell_of, cells_of_city
from sim.rides.engine.weights import Weights
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, DAY_S, MOVE, NOBODY, RIDE, Chargers, Day

# However many jobs a vehicle has, it is known by where and when it is next free, and its charge
# then. One that is repositioning has a `target_zone`, and is free at its next waypoint.
VEHICLE = np.dtype(
    [
        ("place", "i8"),
        ("free_s", "f8"),
        ("start_s", "f8"),
        ("charge_km", "f8"),
        ("zone", "i4"),
        ("target_zone", "i4"),
        ("cell", "i4"),
        ("move", "i4"),  # the row of its latest move in the log, or NOBODY
    ]
)

_RULES = ("batch_s", "patience_s", "boarding_s", "leaving_s", "cost_per_km")
_BATTERY = ("range_km", "reserve_km", "charge_to")
# Of the whole fleet. `spare_km` is how far the energy balance lets it be sent in this batch.
_ENERGY = ("starting_km", "fleet_charge_km_per_s", "spare_km")
_TIMES = ("now_s", "values_from_s", "value_step_s")
_COUNTS = ("batches", "requests", "waiting", "moves")  # so far, or now

# The rules, the clock and the policy's settings. Without stations, a battery has no end.
STATUS = np.dtype(
    [(name, "f8") for name in (*_RULES, *_BATTERY, *_ENERGY, *_TIMES)]
    + [(name, "i8") for name in (*_COUNTS, "has_values")]
)
WEIGHTS = np.dtype([(name, "f8") for name in Weights._fields])

# A vehicle's dual price is the weight that its twin would have added to a batch's matching. These
# are sums over the vehicles that were about to be free, since the policy last changed them.
DUALS = np.dtype([("price", "f8"), ("vehicles", "f8")])


class Stations(NamedTuple):
    place: np.ndarray
    zone: np.ndarray
    km_per_s: np.ndarray  # the range that one of its plugs adds
    first_plug: np.ndarray  # station s has the plugs from first_plug[s] to [s + 1]
    plug_free_s: np.ndarray
    after_ride_km: np.ndarray  # to the nearest station, by request
    from_zone_km: np.ndarray
    charge_below: np.ndarray  # share of the range, by zone


class State(NamedTuple):
    status: np.ndarray  # one STATUS
    travel: Travel
    cells: Cells
    zone_place: np.ndarray
    stations: Stations
    requests: np.ndarray
    waiting: np.ndarray  # the requests that are neither assigned nor lost come first
    vehicles: np.ndarray
    rides: np.ndarray
    moves: np.ndarray
    weights: np.ndarray  # one WEIGHTS
    values: np.ndarray  # (zone, time step, charge level)
    duals: np.ndarray  # of DUALS, by zone


def first_state(day: Day) -> State:
    """With copies of the day's arrays: for Ray's read-only ones, numba would compile again."""
    city, fleet, battery, cells = day.city, day.fleet, day.battery, cells_of_city(day.city)
    status = np.zeros(1, STATUS)
    for name in _RULES:
        status[name] = getattr(day.rules, name)
    status["range_km"], status["charge_to"] = battery.range_km, CHARGE_TO
    status["reserve_km"] = battery.reserve * battery.range_km if day.chargers else -np.inf
    status["starting_km"], status["spare_km"] = fleet.charge.sum() * battery.range_km, np.inf
    if day.chargers:
        status["fleet_charge_km_per_s"] = day.chargers.fleet_km_per_h(fleet.size) / 3600
        status["spare_km"] = status["fleet_charge_km_per_s"] * DAY_S

    vehicles = np.zeros(fleet.size, VEHICLE)
    vehicles["place"], vehicles["zone"] = fleet.place, city.zones_of(fleet.place)
    vehicles["start_s"] = vehicles["free_s"] = fleet.start_s
    vehicles["charge_km"], vehicles["target_zone"] = fleet.charge * battery.range_km, NOBODY
    vehicles["move"] = NOBODY
    _find_cells(cells, vehicles)
    lost = np.array((NOBODY, *[np.nan] * (len(RIDE.names or ()) - 1)), RIDE)
    return State(
        status=status,
        travel=city.travel,
        cells=cells,
        zone_place=city.zone_place,
        stations=_stations(day),
        requests=day.requests.copy(),
        waiting=np.empty(len(day.requests), np.int64),
        vehicles=vehicles,
        rides=np.tile(lost, len(day.requests)),
        moves=np.empty(2 * fleet.size, MOVE),
        weights=np.array([Weights()], WEIGHTS),
        values=np.zeros((city.zones, 1, 1)),
        duals=np.zeros(city.zones, DUALS),
    )


def _stations(day: Day) -> Stations:
    city, none = day.city, np.empty(0, np.int64)
    chargers = day.chargers or Chargers(none, none, none)
    place, plugs = np.array(chargers.place, np.int64), np.array(chargers.plugs, np.int64)

    def nearest_km(origins: np.ndarray) -> np.ndarray:
        if not len(place):
            return np.zeros(len(origins))
        distinct, which = np.unique(origins, return_inverse=True)
        return _nearest_km(city.travel, distinct, place)[which]

    return Stations(
        place=place,
        zone=city.zones_of(place),
        km_per_s=chargers.km_per_h / 3600,
        first_plug=np.append(0, plugs.cumsum()),
        plug_free_s=np.zeros(plugs.sum()),
        after_ride_km=nearest_km(day.requests["destination"]),
        from_zone_km=nearest_km(city.zone_place),
        charge_below=np.full(city.zones, day.battery.reserve + CHARGE_BELOW),
    )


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
