"""Draws fleet snapshots from a pool of trips."""

import numpy as np
from numpy.typing import NDArray

from data.formats.stations import Stations
from data.formats.trips import DROPOFF, PICKUP
from matching.fleet_settings import FleetSettings
from matching.instances import Energy, Floats, Instances, Integers, is_real
from matching.pools import TimelessPool, TripPool, distinct_draws


def range_km(energy: Integers, charge_pct: Floats, fleet: FleetSettings) -> Floats:
    full_km = np.where(energy == Energy.ELECTRIC, fleet.electric_range_km, fleet.fuel_range_km)
    return charge_pct / 100 * full_km


def generate_instances(
    trips: TripPool | Floats,
    count: int,
    fleet: FleetSettings,
    random: np.random.Generator,
    real_stations: Stations | None = None,
) -> Instances:
    """Draw `count` instances. Requests are trips, and vehicles wait at the drop-offs of others.

    Stations are drawn from `real_stations`, or else stand at the pickups of yet other trips. A bare
    array of trips has the axes (trip, pickup or drop-off, latitude or longitude).
    """

    def draw(bounds: tuple[int, int], shape: int | tuple[int, ...]) -> Integers:
        return random.integers(*bounds, size=shape, endpoint=True)

    def draw_energy(shape: tuple[int, ...]) -> Integers:
        return np.where(random.random(shape) < fleet.electric_share, Energy.ELECTRIC, Energy.FUEL)

    pool = TimelessPool(trips) if isinstance(trips, np.ndarray) else trips
    drawn = pool.draw(count, fleet, random)
    request_trips = pool.points[drawn.requests].astype(np.float64)
    earlier_trips = pool.points[drawn.earlier].astype(np.float64)
    vehicle_trips, station_trips = np.split(earlier_trips, [fleet.vehicles[1]], axis=1)
    # Every instance is drawn at the greatest size, and then cut down to its own.
    vehicles = draw(fleet.vehicles, count)
    requests = draw(fleet.requests, count)
    stations = draw(fleet.stations, count)
    energy = draw_energy(vehicle_trips.shape[:2])
    charge_pct = draw(fleet.charge_pct, energy.shape).astype(np.float64)
    slots = draw(fleet.slots, station_trips.shape[:2])
    if real_stations is None:
        station_point = station_trips[:, :, PICKUP]
        station_type = draw_energy(slots.shape)
    else:
        chosen = distinct_draws(np.full(count, len(real_stations)), fleet.stations[1], random)
        station_point, station_type = real_stations.point[chosen], real_stations.energy[chosen]
        slots = np.minimum(slots, real_stations.slots[chosen])
    return Instances(
        vehicle_count=vehicles,
        vehicle_point=_pad(vehicle_trips[:, :, DROPOFF], vehicles),
        vehicle_type=_pad(energy, vehicles),
        charge_pct=_pad(charge_pct, vehicles),
        range_km=_pad(range_km(energy, charge_pct, fleet), vehicles),
        request_count=requests,
        pickup_point=_pad(request_trips[:, :, PICKUP], requests),
        dropoff_point=_pad(request_trips[:, :, DROPOFF], requests),
        station_count=stations,
        station_point=_pad(station_point, stations),
        station_type=_pad(station_type, stations),
        slots=_pad(slots, stations),
    )


def _pad(values: NDArray, count: Integers) -> NDArray:
    """A copy with zeros after each instance's first `count` entries."""
    padded = values.copy()
    padded[~is_real(count, values.shape[1])] = 0
    return padded
