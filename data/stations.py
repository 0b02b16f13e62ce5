"""Charging and fuel stations: a user's own table, or the US station locator's export."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data.places import table_points
from data.reader import has_columns, read_table
from data.table import Table

ENERGIES = {"electric": 0, "fuel": 1}
MAX_SLOTS = 10_000

_PORT_COLUMNS = ("ev_level1_evse_num", "ev_level2_evse_num", "ev_dc_fast_count")
_LOCATOR_COLUMNS = ("id", "latitude", "longitude", "fuel_type_code", "status_code")
_IS_CHARGER = {"elec": 1} | dict.fromkeys(("bd", "cng", "e85", "hy", "lng", "lpg", "rd"), 0)
_IS_OPEN = {"e": 1, "p": 0, "t": 0}  # existing, planned, temporarily closed


@dataclass(frozen=True)
class Stations:
    name: np.ndarray
    point: np.ndarray
    energy: np.ndarray  # a value of ENERGIES
    slots: np.ndarray

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, which: np.ndarray) -> "Stations":
        return Stations(self.name[which], self.point[which], self.energy[which], self.slots[which])


def read_stations(path: Path) -> Stations:
    """Read `station,lat,lon` with optional `type,slots`, or the locator's columns."""
    if has_columns(path, ["fuel_type_code"]):
        return _open_chargers(read_table(path, _LOCATOR_COLUMNS, _PORT_COLUMNS))
    table = read_table(path, ["station", "lat", "lon"], ["type", "slots"])
    energy = np.full(len(table), ENERGIES["electric"])
    if "type" in table:
        energy = table.look_up("type", ENERGIES, any_case=True)
    points = table_points(table, "lat", "lon")
    return Stations(np.array(table.names("station")), points, energy, _count(table, "slots", 1))


def _open_chargers(table: Table) -> Stations:
    """The locator also lists planned sites, and fuels such as hydrogen that no taxi here uses."""
    ports = np.sum([_count(table, column, 0) for column in _PORT_COLUMNS], axis=0)
    stations = Stations(
        name=np.array(table.names("id")),
        point=table_points(table, "latitude", "longitude"),
        energy=np.full(len(table), ENERGIES["electric"]),
        slots=np.maximum(ports, 1),
    )
    is_charger = table.look_up("fuel_type_code", _IS_CHARGER, any_case=True)
    is_open = table.look_up("status_code", _IS_OPEN, any_case=True)
    return stations[np.flatnonzero(is_charger & is_open)]


def _count(table: Table, column: str, default: int) -> np.ndarray:
    counts = table.numbers(column, 0, MAX_SLOTS, default)
    if (broken := counts % 1 > 0).any():
        raise table.error(broken.argmax(), f"{column} {counts[broken][0]:g} is not a whole number")
    return counts.astype(np.int64)
