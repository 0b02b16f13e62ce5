"""Draws fleet snapshots from a pool of trips."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from data import Settings
from matching.instances import Energy, Floats, Instances, Integers, is_real

PICKUP, DROPOFF = 0, 1

# Equations 5.1 and 5.2: capacity over use per kilometre, in kWh and in litres.
FULL_RANGE_KM = {Energy.ELECTRIC: 50 / 0.17, Energy.FUEL: 97 / 0.14}


def _in_order(bounds: tuple[int, int]) -> tuple[int, int]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the least value first, then the greatest")
    return bounds


_Count = Annotated[int, Field(ge=1)]
_Percent = Annotated[int, Field(ge=0, le=100)]
Counts = Annotated[tuple[_Count, _Count], AfterValidator(_in_order)]
Percents = Annotated[tuple[_Percent, _Percent], AfterValidator(_in_order)]


class FleetSettings(Settings):
    """Each pair is the least and the greatest value of a uniform draw of whole numbers."""

    vehicles: Counts = (3, 6)
    requests: Counts = (3, 6)
    stations: Counts = (3, 6)
    slots: Counts = (1, 1)
    charge_pct: Percents = (0, 100)
    electric_share: float = Field(default=0.5, ge=0, le=1)
    """Of vehicles and of stations."""

    @property
    def trips_per_instance(self) -> int:
        return self.vehicles[1] + self.requests[1] + self.stations[1]


def range_km(energy: Integers, charge_pct: Floats) -> Floats:
    return charge_pct / 100 * np.array([FULL_RANGE_KM[kind] for kind in Energy])[energy]


def generate_instances(
    trips: Floats, count: int, fleet: FleetSettings, random: np.random.Generator
) -> Instances:
    """Requests are trips; vehicles wait at drop-offs and stations stand at pickups of others.

    `trips` has the axes (trip, pickup or drop-off, latitude or longitude).
    """

    def draw(bounds: tuple[int, int], shape: int | tuple[int, ...]) -> Integers:
        return random.integers(*bounds, size=shape, endpoint=True)

    def draw_energy(shape: tuple[int, ...]) -> Integers:
        return np.where(random.random(shape) < fleet.electric_share, Energy.ELECTRIC, Energy.FUEL)

    drawn = trips[_distinct_draws(len(trips), count, fleet.trips_per_instance, random)]
    ends = np.cumsum([fleet.vehicles[1], fleet.requests[1]])
    vehicle_trips, request_trips, station_trips = np.split(drawn, ends, axis=1)
    vehicles, requests, stations = (
        draw(bounds, count) for bounds in (fleet.vehicles, fleet.requests, fleet.stations)
    )
    energy = draw_energy(vehicle_trips.shape[:2])
    charge_pct = draw(fleet.charge_pct, energy.shape).astype(np.float64)
    return Instances(
        vehicle_count=vehicles,
        vehicle_point=_pad(vehicle_trips[:, :, DROPOFF], vehicles),
        vehicle_type=_pad(energy, vehicles),
        charge_pct=_pad(charge_pct, vehicles),
        range_km=_pad(range_km(energy, charge_pct), vehicles),
        request_count=requests,
        pickup_point=_pad(request_trips[:, :, PICKUP], requests),
        dropoff_point=_pad(request_trips[:, :, DROPOFF], requests),
        station_count=stations,
        station_point=_pad(station_trips[:, :, PICKUP], stations),
        station_type=_pad(draw_energy(station_trips.shape[:2]), stations),
        slots=_pad(draw(fleet.slots, station_trips.shape[:2]), stations),
    )


def _distinct_draws(pool: int, count: int, size: int, random: np.random.Generator) -> Integers:
    """`count` samples without replacement, by Floyd's method: its cost ignores the pool's size."""
    drawn = np.empty((count, size), dtype=np.int64)
    for place, top in enumerate(range(pool - size, pool)):
        pick = random.integers(top, size=count, endpoint=True)
        seen = (drawn[:, :place] == pick[:, None]).any(axis=1)
        drawn[:, place] = np.where(seen, top, pick)
    return random.permuted(drawn, axis=1)


def _pad(values: NDArray, count: Integers) -> NDArray:
    padded = values.copy()
    padded[~is_real(count, values.shape[1])] = 0
    return padded
