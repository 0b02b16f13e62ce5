"""From a user's trips, roads and stations to a problem."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from data import (
    ColumnChoice,
    InputError,
    SheetChoice,
    Source,
    TableSource,
    note,
    random_stream,
    reading,
    table_source,
)
from data.formats.places import in_space_km
from data.formats.roads import read_roads
from data.formats.stations import ENERGIES, Stations, read_stations
from data.formats.trips import Trips
from data.formats.trips.layout import DROPOFF_TIME, PICKUP_TIME
from data.formats.zones import read_zones
from data.mentions import column_setting
from sim.rides import generator
from sim.rides.city import SPEED_KMH, ZONE_M, City
from sim.rides.city.travel import pack
from sim.rides.days.demand import FEWEST_TRIPS, Demand
from sim.rides.files.speed import Speed, fitted_speed
from sim.rides.model import (
    DAY_S,
    MAX_REQUESTS,
    MAX_VEHICLES,
    UNRATED_PLUG_KM_PER_H,
    Battery,
    Chargers,
    Rules,
    make_requests,
)
from sim.rides.problem import Problem, SpeedSource

MAX_DAYS = 400
OFF_ROAD_M = 500.0
NEAR_ZONE_M = 3000.0  # without roads, a station farther from every zone is in another town
ZONES, SYNTHETIC_ZONES, ZONING_TRIPS = 256, 100, 100_000


def load(
    trips: Source | None = None,
    vehicles: int = 0,
    roads: Path | str | None = None,
    stations: Source | None = None,
    *,
    requests: int | None = None,
    speed_kmh: float | None = None,
    batch_s: float | None = None,
    patience_s: float | None = None,
    cost_per_km: float | None = None,
    range_km: float | None = None,
    reserve: float | None = None,
    charge_km_per_h: float | None = None,
    kwh_per_km: float | None = None,
    zones: Path | str | None = None,
    day_first: bool | None = None,
    timezone: str | None = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
) -> Problem:
    """Read a fleet's demand, and the city that it drives in.

    Args:
        trips: Of any city and any number of days. Without them, the city is synthetic.
        vehicles: The size of the fleet.
        roads: A folder with a road network. Without one, drives are at `speed_kmh`.
        stations: Chargers. Without them, vehicles have no battery.
        requests: Play days of this many requests, drawn from the trips.
        speed_kmh: Wherever the roads give no times. By default it is fitted, by hour, to the
            trips' drop-off times, and is 18 without them.
        batch_s: Between two matchings; 30 by default.
        patience_s: A rider who cannot be picked up this soon is lost; 300 by default.
        cost_per_km: Of all driving, in the fares' currency; 0.3 by default.
        range_km: Of a full battery.
        reserve: The share of the range that is never used.
        charge_km_per_h: The range that every plug adds in an hour. By default it follows from
            each station's power, and is 250 where that is not known.
        kwh_per_km: What a vehicle draws from a plug for a kilometre of range; 0.2 by default.
        zones: The map of taxi zones, for trips that have no coordinates.
        day_first: Whether 01/06/2015 is in June, where the trips do not show it.
        timezone: The city's, such as Europe/London, for trips with Unix times or times in UTC.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of a workbook with several.
    """
    if not 1 <= vehicles <= MAX_VEHICLES:
        raise InputError(f"`vehicles` must be from 1 to {MAX_VEHICLES:,}, not {vehicles:,}")
    if requests is not None and not 1 <= requests <= MAX_REQUESTS:
        raise InputError(f"`requests` must be from 1 to {MAX_REQUESTS:,} a day, not {requests:,}")
    rules = Rules().override(batch_s=batch_s, patience_s=patience_s, cost_per_km=cost_per_km)
    battery = Battery().override(
        range_km=range_km, reserve=reserve, charge_km_per_h=charge_km_per_h, kwh_per_km=kwh_per_km
    )
    if stations is None and battery != Battery():
        raise InputError("vehicles have no battery unless `stations` is given")
    source: SpeedSource = "default" if speed_kmh is None else "given"
    speed_kmh = SPEED_KMH if speed_kmh is None else speed_kmh
    with reading(columns, sheet) as choices:
        trips = table_source(trips, "trips", choices)
        stations = table_source(stations, "stations", choices)
        network = read_roads(Path(roads), with_times=True, choices=choices) if roads else None
        city = City.on_roads(network, speed_kmh) if network else None
        needs_speed = source == "default" and (network is None or network.street_s is None)
        sites = None if stations is None else read_stations(stations, charge_km_per_h is None)
        if trips is None:
            sample = generator.synthetic_trips(network.junction_point if network else None)
            requests = requests or generator.REQUESTS
        else:
            sample = _read_trips(trips, city, zones, day_first, timezone, needs_speed)
    city = city or _city_of(sample, speed_kmh, is_synthetic=trips is None)
    rows = _rows_by_date(sample)
    if trips and needs_speed and (speed := _speed_of(sample, rows, city, rules, trips)):
        city, source = replace(city, speed_kmh=speed.kmh, pace=speed.pace), "fitted"
    chargers = _chargers(sites, city, battery, stations) if stations and sites is not None else None
    days = {day: _requests_of(sample, each, city) for day, each in rows.items()}
    demand = Demand(city, days, requests)
    return Problem(demand, vehicles, rules, chargers, battery, trips is None, source)


def _read_trips(
    name: TableSource,
    city: City | None,
    zones: Path | str | None,
    day_first: bool | None,
    timezone: str | None,
    needs_speed: bool,
) -> Trips:
    from data.formats.trips.reader import read_trips

    areas = read_zones(Path(zones)) if zones else None
    is_timed = needs_speed or name.choices.names_column(DROPOFF_TIME)
    trips = read_trips(name, areas, 0, day_first, True, "durations" if is_timed else None, timezone)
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
    if city:
        is_off = _away_m(trips.points, city).max(axis=1) > OFF_ROAD_M
        if is_off.mean() > 0.5:
            raise InputError(
                f"{name}: {is_off.sum():,} of {len(trips):,} trips start or end over "
                f"{OFF_ROAD_M:g} m from the roads; is `roads` of another city?"
            )
        trips = trips.without(is_off, "off the roads")
    if trips.dropped:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in trips.dropped.items())
        note(name, f"kept {len(trips):,} trips, and left out others ({reasons})")
    if unpriced := len(trips) if trips.fare is None else int(np.isnan(trips.fare).sum()):
        note(name, f"{unpriced:,} trips have no fare, and get that of New York in 2016")
    return trips


def _speed_of(
    trips: Trips, rows: dict[date, np.ndarray], city: City, rules: Rules, name: TableSource
) -> Speed | None:
    assert trips.pickup_s is not None
    speed, used = None, _rows_not_for_test(rows, city)
    if trips.duration_s is not None and len(used := used[~np.isnan(trips.duration_s[used])]):
        km = city.km(*(city.places(trips.points[used, end]) for end in (0, 1)))
        hour = trips.pickup_s[used] % DAY_S // 3600
        speed = fitted_speed(km, trips.duration_s[used], hour, rules.boarding_s)
    if speed is None:
        note(name, f"no drop-off times show a speed, so it is {SPEED_KMH:g} km/h; see `speed_kmh`")
    return speed


def _rows_not_for_test(rows: dict[date, np.ndarray], city: City) -> np.ndarray:
    split = Demand(city, rows)  # which splits by the days' sizes alone
    # From a smaller sample of trips, no test day can be drawn.
    tested = [
        split.trips("test", day)
        for day in split.dates["test"]
        if split.is_split_by_date or len(rows[day]) >= FEWEST_TRIPS
    ]
    is_used = np.ones(sum(map(len, rows.values())), bool)
    for each in tested:
        is_used[each] = False
    return np.flatnonzero(is_used)


def _chargers(sites: Stations, city: City, battery: Battery, name: TableSource) -> Chargers:
    assert sites.plugs is not None
    is_near = _away_m(sites.point, city) <= (OFF_ROAD_M if city.roads else NEAR_ZONE_M)
    is_usable = is_near & (sites.energy == ENERGIES["electric"])
    works = (sites.plugs["count"] > 0) & (sites.plugs["power_kw"] != 0) & is_usable[:, None]
    if not (kept := works.any(axis=1).sum()):
        raise InputError(f"{name}: no station is electric, has a plug, and is in the trips' city")
    if kept < len(sites):
        note(name, f"{kept:,} of {len(sites):,} are electric, have a plug and are in the city")
    plugs = sites.plugs[works]
    km_per_h = plugs["power_kw"] / battery.kwh_per_km
    if (is_unknown := np.isnan(km_per_h)).any():
        given_km_per_h = battery.charge_km_per_h or UNRATED_PLUG_KM_PER_H
        km_per_h[is_unknown] = given_km_per_h
        note(
            name,
            f"{plugs['count'][is_unknown].sum():,} plugs add {given_km_per_h:g} km an "
            "hour; a plug's own power is read from power_kw, unless `charge_km_per_h` is given",
        )
    return Chargers(city.places(sites.point[works.nonzero()[0]]), plugs["count"], km_per_h)


def _away_m(points: np.ndarray, city: City) -> np.ndarray:
    """From the nearest junction, or from the nearest zone where there are no roads."""
    known = city.roads.junction_point if city.roads else city.points(city.zone_place)
    tree = KDTree(in_space_km(known))
    return 1000 * tree.query(in_space_km(points), distance_upper_bound=NEAR_ZONE_M / 1000)[0]


def _city_of(trips: Trips, speed_kmh: float, is_synthetic: bool) -> City:
    """Its zones are the first squares that trips touch: mostly busy ones, whatever comes later."""
    order, zones = trips.asked_s.argsort(kind="stable"), ZONES
    if is_synthetic:  # its sample is no day that is played, so all its hours may count
        order, zones = random_stream(0, "zones").permutation(order), SYNTHETIC_ZONES
    points = trips.points[order[:ZONING_TRIPS]].reshape(-1, 2).astype(float)
    plane = City.around(points[:1], speed_kmh)
    squares = pack(plane.metres(plane.places(points)) // ZONE_M)
    first = np.sort(np.unique(squares, return_index=True)[1])[:zones]
    return City.around(points[first], speed_kmh)


def _rows_by_date(trips: Trips) -> dict[date, np.ndarray]:
    """Each date's rows are in order of time, as its requests are."""
    order = trips.asked_s.argsort(kind="stable")
    numbers, firsts = np.unique(trips.asked_s[order] // DAY_S, return_index=True)
    dates = numbers.astype("datetime64[D]").tolist()
    return dict(zip(dates, np.split(order, firsts[1:]), strict=True))


def _requests_of(trips: Trips, rows: np.ndarray, city: City) -> np.ndarray:
    assert trips.row is not None
    origin, destination = (city.places(trips.points[rows, end]) for end in (0, 1))
    time_s, fare = trips.asked_s[rows] % DAY_S, None if trips.fare is None else trips.fare[rows]
    return make_requests(city, time_s, origin, destination, fare, trips.row[rows])
