"""Charging and fuel stations: a user's own table, or the US station locator's export."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from data.errors import InputError
from data.formats.places import AXIS_SYNONYMS, table_points
from data.tables.choices import column_name
from data.tables.notes import note
from data.tables.reader import has_columns, read_table
from data.tables.sources import TableSource, table_source
from data.tables.table import Table

ENERGIES = {"electric": 0, "fuel": 1}
MAX_SLOTS = 10_000
MAX_POWER_KW = 5000  # more is probably in watts

# A station's plugs of one power, which is NaN if it is not known.
PLUGS = np.dtype([("count", "i8"), ("power_kw", "f8")])

_SYNONYMS = AXIS_SYNONYMS | {"id": "station", "name": "station", "capacity": "slots"}
_SYNONYMS |= dict.fromkeys(("kw", "max_power_kw", "rated_power_kw"), "power_kw")
_DEFAULTS = {
    "type": "With no type given, stations are taken to be electric.",
    "slots": "Where slots is not given, a station is taken to have one.",
}
# The locator counts ports by level, and gives no power. These are usual for each level.
_PORT_KW = {"ev_level1_evse_num": 1.9, "ev_level2_evse_num": 7.2, "ev_dc_fast_count": 50.0}
_LEVEL_2 = 1
_LOCATOR_COLUMNS = ("id", "latitude", "longitude", "fuel_type_code", "status_code")
_IS_CHARGER = {"elec": 1} | dict.fromkeys(("bd", "cng", "e85", "hy", "lng", "lpg", "rd"), 0)
_IS_OPEN = {"e": 1, "p": 0, "t": 0}  # existing, planned, temporarily closed


@dataclass(frozen=True)
class Stations:
    """Stations as arrays, with an entry for each. Index it with a mask to keep some of them."""

    name: np.ndarray
    point: np.ndarray
    energy: np.ndarray  # a value of ENERGIES
    slots: np.ndarray
    assumptions: tuple[str, ...] = ()
    is_directory: bool = False  # of a whole state, and not chosen by the user
    plugs: np.ndarray | None = None  # of PLUGS, by station and power; together, its slots

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, which: np.ndarray) -> "Stations":
        kept = {name: a[which] for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        return replace(self, **kept)


def read_stations(
    source: TableSource | Path,
    with_power: bool = False,
) -> Stations:
    """Read `lat,lon` with optional `station,type,slots,power_kw`, or the locator's columns."""
    source = table_source(source)
    if has_columns(source, ["fuel_type_code"]):
        return _open_chargers(read_table(source, _LOCATOR_COLUMNS, list(_PORT_KW)), with_power)
    optional = ["station", "type", "slots"]
    if with_power:
        optional.append("power_kw")
    table = read_table(source, ["lat", "lon"], optional, _SYNONYMS)
    energy = np.full(len(table), ENERGIES["electric"])
    if "type" in table:
        energy = table.look_up("type", ENERGIES, any_case=True)
    names = np.array(_names(table))
    slots = table.whole_numbers("slots", default=1, high=MAX_SLOTS)
    plugs = np.empty((len(table), 1), PLUGS)
    plugs["count"][:, 0] = slots
    plugs["power_kw"][:, 0] = _powers_kw(table)
    points = table_points(table)
    assumptions = note_defaults(table, _DEFAULTS)
    return Stations(names, points, energy, slots.astype(np.int64), assumptions, plugs=plugs)


def _names(table: Table) -> list[str]:
    """The stations' ids. Row numbers stand in for missing ids, and tell a chain's sites apart."""
    if "station" not in table:
        return [f"row {number}" for number in table.row_numbers]
    names = table.columns["station"]
    if column_name(table.titles["station"]) == "name" and len(set(names) - {""}) < len(names):
        rows = zip(names, table.row_numbers, strict=True)
        return [f"{name} (row {number})".strip() for name, number in rows]
    return table.names("station")


def _powers_kw(table: Table) -> np.ndarray:
    cells = [re.sub(r"(?i) ?kw$", "", cell) for cell in table.columns.get("power_kw", [])]
    plain = replace(table, columns=table.columns | {"power_kw": cells}) if cells else table
    return plain.numbers("power_kw", 0, MAX_POWER_KW, np.nan)


def note_defaults(table: Table, defaults: Mapping[str, str]) -> tuple[str, ...]:
    """Note, and return, the sentence in `defaults` of each column that is missing or has gaps."""
    said = tuple(text for column, text in defaults.items() if "" in table.columns.get(column, [""]))
    for text in said:
        note(table.source, text)
    return said


def _open_chargers(listed: Table, with_power: bool) -> Stations:
    """The open chargers in the locator's export, which also lists planned sites and other fuels."""
    is_charger = listed.look_up("fuel_type_code", _IS_CHARGER, any_case=True)
    is_open = listed.look_up("status_code", _IS_OPEN, any_case=True)
    table = listed.rows(np.flatnonzero(is_charger & is_open).tolist())
    if not len(table):
        raise InputError(f"{table.source}: none of these stations is an open charger")
    note(table.source, f"{len(table):,} of {len(listed):,} are open chargers, with a slot a port")
    plugs = np.empty((len(table), len(_PORT_KW)), PLUGS)
    ports = plugs["count"]
    ports[:] = np.transpose([table.whole_numbers(column, 0, MAX_SLOTS) for column in _PORT_KW])
    ports[~ports.any(axis=1), _LEVEL_2] = 1  # the commonest kind, where none is listed
    plugs["power_kw"] = list(_PORT_KW.values()) if with_power else np.nan
    if with_power:
        powers = ", ".join(f"{power_kw:g}" for power_kw in _PORT_KW.values())
        note(table.source, f"Level 1, Level 2 and DC fast ports are taken to give {powers} kW")
    return Stations(
        name=np.array(table.names("id")),
        point=table_points(table, "latitude", "longitude"),
        energy=np.full(len(table), ENERGIES["electric"]),
        slots=ports.sum(axis=1),
        is_directory=True,
        plugs=plugs,
    )
