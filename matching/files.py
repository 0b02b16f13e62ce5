"""Reads a user's own matrix, or their vehicles, requests and stations as one instance."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from data import Choices, InputError, Source, Table, TableSource, note, read_table, table_source
from data.formats.places import AXIS_SYNONYMS, END_WORDS, Located, check_points, locate
from data.formats.roads import Roads
from data.formats.stations import ENERGIES, Stations, note_defaults, read_stations
from data.matrices.pairs import pairs_in, read_pairs, stored_pairs
from data.matrices.reader import read_matrix
from data.mentions import column_setting
from data.tables.choices import column_name
from matching.coverage import check_on_roads, is_on_roads
from matching.datasets.generator import range_km
from matching.fleet_settings import FleetSettings
from matching.instances import Energy, Floats, Instances, Integers
from matching.problem import MatrixProblem, OwnFleet, PairsProblem

MAX_ROWS = 100_000  # of vehicles, of requests and of stations
MAX_MINUTES = 1e6
MAX_FARE = 1e9
MAX_RANGE_KM = 100_000

_REQUEST_COLUMNS = ("request", "pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon")
_VEHICLE_SYNONYMS = AXIS_SYNONYMS | dict.fromkeys(("id", "name", "taxi"), "vehicle")
_REQUEST_SYNONYMS = dict.fromkeys(("id", "trip", "ride"), "request") | {
    f"{word}_{title}": f"{end}_{axis}"
    for end, words in END_WORDS.items()
    for word in words
    for title, axis in (AXIS_SYNONYMS | {"lat": "lat", "lon": "lon"}).items()
}
_TIME_COLUMNS = ("vehicle", "request", "minutes")
_TIME_SYNONYMS = {"taxi": "vehicle", "trip": "request", "ride": "request", "pickup_min": "minutes"}
_NO_STATIONS = Stations(np.empty(0, str), np.empty((0, 2)), np.empty(0, int), np.empty(0, int))


def read_fleet(
    vehicles: TableSource | Path,
    requests: TableSource | Path,
    stations: TableSource | Path | None = None,
    settings: FleetSettings | None = None,
    roads: Roads | None = None,
    times: TableSource | Path | None = None,
    running_cost: float | None = None,
) -> OwnFleet:
    """Read and check a fleet's tables.

    `settings` gives the range of a full vehicle, for those with no `range_km`. With `roads`, every
    point must lie on them. `times` lists the allowed pairs, with the minutes to each pickup. With a
    `running_cost`, the requests need fares.
    """
    settings = settings or FleetSettings()
    fleet = read_table(
        vehicles, ["vehicle", "lat", "lon"], ["type", "charge_pct", "range_km"], _VEHICLE_SYNONYMS
    )
    wanted = _REQUEST_COLUMNS if running_cost is None else (*_REQUEST_COLUMNS, "fare")
    rides = read_table(requests, wanted, synonyms=_REQUEST_SYNONYMS)
    sites = read_stations(stations) if stations else _NO_STATIONS
    if stations and roads and sites.is_directory:
        sites = sites[is_on_roads(sites.point, roads)]
        note(stations, f"only the {len(sites):,} stations on the road network are used")
    _check_count(vehicles, len(fleet), MAX_ROWS)
    _check_count(requests, len(rides), MAX_ROWS)
    _check_count(stations, len(sites), MAX_ROWS)
    vehicle_names = fleet.names("vehicle")
    request_names = rides.names("request")
    station_names = sites.name.tolist()
    starts = locate(fleet)
    pickups = locate(rides, "pickup_lat", "pickup_lon")
    dropoffs = locate(rides, "dropoff_lat", "dropoff_lon")
    station_places = [f"{stations}, station {name!r}" for name in station_names]
    groups = starts, pickups, dropoffs, Located(sites.point, station_places)
    check_points(*groups)
    if roads:
        for group in groups:
            check_on_roads(group, roads)
    energy = _energy(fleet)
    charge_pct = _charge_pct(fleet)
    given_km = fleet.numbers("range_km", 0, MAX_RANGE_KM, default=np.nan)
    arrays = {
        "vehicle_count": len(fleet),
        "vehicle_point": starts.points,
        "vehicle_type": energy,
        "charge_pct": charge_pct,
        "range_km": np.where(np.isnan(given_km), range_km(energy, charge_pct, settings), given_km),
        "request_count": len(rides),
        "pickup_point": pickups.points,
        "dropoff_point": dropoffs.points,
        "station_count": len(sites),
        "station_point": sites.point,
        "station_type": sites.energy,
        "slots": sites.slots,
    }
    instance = Instances(**{name: np.array([array]) for name, array in arrays.items()})
    assumptions = [*_assumptions(fleet, settings), *sites.assumptions]
    own = OwnFleet(instance, vehicle_names, request_names, station_names, assumptions)
    if times:
        table = read_table(times, _TIME_COLUMNS, synonyms=_TIME_SYNONYMS)
        minutes = pairs_in(table, _TIME_COLUMNS, vehicle_names, request_names, 0, MAX_MINUTES)
        own = replace(own, times=minutes)
    if running_cost is not None:
        own = replace(own, fares=rides.numbers("fare", 0, MAX_FARE), running_cost=running_cost)
    return own


def _check_count(source: TableSource | Path | None, rows: int, limit: int) -> None:
    if rows > limit:
        raise InputError(f"{source}: {rows:,} rows are over the limit of {limit:,}")


def _energy(fleet: Table) -> Integers:
    if "type" not in fleet:
        return np.full(len(fleet), Energy.ELECTRIC.value)
    return fleet.look_up("type", ENERGIES, any_case=True)


def _charge_pct(fleet: Table) -> Floats:
    """Each vehicle's charge. An empty cell is refused: taking it as full could strand a rider."""
    if "charge_pct" not in fleet:
        _refuse_unread_charge(fleet)
        return np.full(len(fleet), 100.0)
    cells = [cell.removesuffix("%").strip() for cell in fleet.columns["charge_pct"]]
    charge_pct = replace(fleet, columns={"charge_pct": cells}).numbers("charge_pct", 0, 100)
    typed = fleet.columns["charge_pct"]
    if charge_pct.max() <= 1 and charge_pct.any() and typed == cells:  # as Excel stores 80%
        row = charge_pct.argmax()
        raise fleet.error(
            row,
            f"charge_pct {typed[row]} may mean {charge_pct[row]:.0%} or {charge_pct[row]:g}%, "
            "since none is above 1; give numbers from 0 to 100, or text with a % sign",
        )
    return charge_pct


def _refuse_unread_charge(fleet: Table) -> None:
    """Refuse to take all vehicles as full while an unread column seems to hold their charge."""
    if "range_km" in fleet or fleet.source.choices.leaves_out("charge_pct"):
        return
    for title in fleet.others:
        if {"battery", "soc"} & set(column_name(title).split("_")):
            raise InputError(
                f"{fleet.source}: if {title!r} is the charge from 0 to 100, pass "
                f"{column_setting('charge_pct', title)}; "
                f"to take all as full, {column_setting('charge_pct', '')}"
            )


def _assumptions(fleet: Table, settings: FleetSettings) -> tuple[str, ...]:
    """Tell the user which defaults stand in for missing columns, and return those sentences."""
    notes = {
        "type": "With no type given, vehicles are taken to be electric.",
        "charge_pct": "With no charge_pct given, vehicles are taken to be full.",
        "range_km": "Where range_km is not given, a full vehicle goes "
        f"{settings.electric_range_km:.0f} km if electric "
        f"and {settings.fuel_range_km:.0f} km on fuel.",
    }
    return note_defaults(fleet, notes)


def load_matrix(
    source: Source,
    pairs: bool,
    maximize: bool,
    optional_pairs: bool,
    choices: Choices | None = None,
) -> MatrixProblem | PairsProblem:
    """Read a matrix, a SciPy sparse array, or with `pairs` a list of row, column and cost."""
    if hasattr(source, "tocsr"):
        return PairsProblem(stored_pairs(source), None, None, maximize, optional_pairs)
    source = table_source(source, "matrix", choices)
    if pairs:
        return PairsProblem(*read_pairs(source), maximize, optional_pairs)
    matrix = read_matrix(source)
    return MatrixProblem(**vars(matrix), maximize=maximize, optional_pairs=optional_pairs)
