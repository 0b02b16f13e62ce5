"""A user's own vehicles, requests and stations, as one instance."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from data import InputError, Table, read_table
from data.stations import ENERGIES, Stations, read_stations
from matching.fleet import MAX_COUNT, FleetSettings
from matching.generator import range_km
from matching.instances import Energy, Floats, Instances, Integers
from matching.swapped import Located, check_not_swapped

MAX_STATIONS = 5_000
MAX_RANGE_KM = 100_000

_REQUEST_COLUMNS = ("request", "pickup_lat", "pickup_lon", "dropoff_lat", "dropoff_lon")
_NO_STATIONS = Stations(np.empty(0, str), np.empty((0, 2)), np.empty(0, int), np.empty(0, int))


@dataclass(frozen=True)
class OwnFleet:
    instance: Instances  # a batch of one
    vehicles: list[str]
    requests: list[str]
    stations: list[str]
    assumptions: list[str]  # what was filled in for columns that the files lack


def read_fleet(
    vehicles: Path,
    requests: Path,
    stations: Path | None = None,
    settings: FleetSettings | None = None,
) -> OwnFleet:
    """`settings` gives the range of a full vehicle, for those that have no `range_km`."""
    settings = settings or FleetSettings()
    fleet = read_table(vehicles, ["vehicle", "lat", "lon"], ["type", "charge_pct", "range_km"])
    rides = read_table(requests, _REQUEST_COLUMNS)
    sites = read_stations(stations) if stations else _NO_STATIONS
    _check_count(vehicles, len(fleet), MAX_COUNT)
    _check_count(requests, len(rides), MAX_COUNT)
    _check_count(stations, len(sites), MAX_STATIONS)
    names = fleet.names("vehicle"), rides.names("request"), sites.name.tolist()
    starts, pickups, dropoffs = (
        _locate(fleet),
        _locate(rides, "pickup_"),
        _locate(rides, "dropoff_"),
    )
    places = [f"{stations}, station {name!r}" for name in names[2]]
    check_not_swapped([starts, pickups, dropoffs, Located(sites.point, places, "")])
    energy, charge_pct = _energy(fleet), _charge_pct(fleet)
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
    return OwnFleet(instance, *names, _assumptions(fleet, settings))


def _check_count(path: Path | None, rows: int, limit: int) -> None:
    if rows > limit:
        raise InputError(f"{path}: {rows:,} rows are over the limit of {limit:,}")


def _locate(table: Table, prefix: str = "") -> Located:
    # A latitude past 90 is let through, for `check_not_swapped` to name the likely cause.
    points = np.stack([table.numbers(prefix + axis, -180, 180) for axis in ("lat", "lon")], axis=1)
    return Located(points, [f"{table.path}, row {row}" for row in table.row_numbers], prefix)


def _energy(fleet: Table) -> Integers:
    if "type" not in fleet:
        return np.full(len(fleet), Energy.ELECTRIC.value)
    return fleet.look_up("type", ENERGIES, any_case=True)


def _charge_pct(fleet: Table) -> Floats:
    """An empty cell is refused: taking an unknown charge for full could strand a passenger."""
    if "charge_pct" not in fleet:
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


def _assumptions(fleet: Table, settings: FleetSettings) -> list[str]:
    notes = {
        "type": "With no type given, vehicles are taken to be electric.",
        "charge_pct": "With no charge_pct given, vehicles are taken to be full.",
        "range_km": "Where range_km is not given, a full vehicle goes "
        f"{settings.electric_range_km:.0f} km if electric "
        f"and {settings.fuel_range_km:.0f} km on fuel.",
    }
    return [note for column, note in notes.items() if "" in fleet.columns.get(column, [""])]
