"""Turn a trip file into requests by date, and into a city where there are no roads."""

from datetime import date

import numpy as np

from data import InputError, TableSource, note, random_stream
from data.formats.trips import Trips
from data.formats.trips.layout import DROPOFF_TIME, PICKUP_TIME
from data.formats.zones import read_zones
from data.mentions import column_setting
from sim.rides.city import OFF_ROAD_M, ZONE_M, City
from sim.rides.city.travel import pack
from sim.rides.files.settings import LoadSettings
from sim.rides.model import DAY_S, MAX_REQUESTS, make_requests

MAX_DAYS = 400

# A city without roads has at most so many zones, which are found among its first trips.
ZONES = 256
SYNTHETIC_ZONES = 100
ZONING_TRIPS = 100_000


def read_playable_trips(
    source: TableSource, settings: LoadSettings, road_city: City | None, needs_speed: bool
) -> Trips:
    """The trips that have times and lie on any roads. The user is told what was left out."""
    from data.formats.trips.reader import read_trips  # slow to import, and often not needed

    with_durations = needs_speed or source.choices.names_column(DROPOFF_TIME)
    trips = read_trips(
        source,
        zones=read_zones(settings.zones) if settings.zones else None,
        day_first=settings.day_first,
        with_fares=True,
        dropoffs="durations" if with_durations else None,
        timezone=settings.timezone,
    )
    _check_times(trips, source)
    if road_city:
        trips = _on_the_roads(trips, road_city, source)
    if trips.dropped:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in trips.dropped.items())
        note(source, f"kept {len(trips):,} trips, and left out others ({reasons})")
    without_fare = len(trips) if trips.fare is None else int(np.isnan(trips.fare).sum())
    if without_fare:
        note(source, f"{without_fare:,} trips have no fare, and get that of New York in 2016")
    return trips


def _check_times(trips: Trips, name: TableSource) -> None:
    if trips.pickup_s is None:
        raise InputError(
            f"{name}: the trips have no times, and a day needs the time of each request; "
            f"if a column has them, pass {column_setting(PICKUP_TIME)}"
        )
    dates, counts = np.unique(trips.pickup_s // DAY_S, return_counts=True)
    if len(dates) > MAX_DAYS:
        raise InputError(f"{name}: the trips are of {len(dates):,} days; the limit is {MAX_DAYS}")
    if counts.max() > MAX_REQUESTS:
        raise InputError(f"{name}: {counts.max():,} trips in a day; the limit is {MAX_REQUESTS:,}")
    if not (trips.pickup_s % DAY_S).any():
        raise InputError(f"{name}: every trip is at midnight, so these are dates with no times")


def _on_the_roads(trips: Trips, city: City, name: TableSource) -> Trips:
    is_near = city.is_within(trips.points, OFF_ROAD_M)
    is_off = ~(is_near[:, 0] & is_near[:, 1])
    if is_off.mean() > 0.5:
        raise InputError(
            f"{name}: {is_off.sum():,} of {len(trips):,} trips start or end over "
            f"{OFF_ROAD_M:g} m from the roads; is `roads` of another city?"
        )
    return trips.without(is_off, "off the roads")


def city_of_trips(trips: Trips, speed_kmh: float, is_synthetic: bool) -> City:
    """A city without roads, whose zones are the first squares that the trips touch.

    Those are mostly the busy ones, and they do not depend on later requests. The synthetic city's
    sample is never played as it is, so its trips are taken in random order, from all hours.
    """
    order = trips.asked_s.argsort(kind="stable")
    zones = ZONES
    if is_synthetic:
        order = random_stream(0, "zones").permutation(order)
        zones = SYNTHETIC_ZONES
    points = trips.points[order[:ZONING_TRIPS]].reshape(-1, 2).astype(float)
    grid = City.around(points[:1], speed_kmh)
    squares = pack(grid.metres(grid.places(points)) // ZONE_M)
    _, first_in_square = np.unique(squares, return_index=True)
    return City.around(points[np.sort(first_in_square)[:zones]], speed_kmh)


def rows_by_date(trips: Trips) -> dict[date, np.ndarray]:
    """The indices of each date's trips, in order of time."""
    order = trips.asked_s.argsort(kind="stable")
    day_numbers, firsts = np.unique(trips.asked_s[order] // DAY_S, return_index=True)
    dates = day_numbers.astype("datetime64[D]").tolist()
    return dict(zip(dates, np.split(order, firsts[1:]), strict=True))


def requests_of(trips: Trips, rows: np.ndarray, city: City) -> np.ndarray:
    """REQUEST records for the trips at these indices, which are of one date."""
    assert trips.row is not None
    return make_requests(
        city,
        requested_s=trips.asked_s[rows] % DAY_S,
        origin=city.places(trips.points[rows, 0]),
        destination=city.places(trips.points[rows, 1]),
        fare=None if trips.fare is None else trips.fare[rows],
        row=trips.row[rows],
    )
