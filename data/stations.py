"""Charging and fuel stations: a user's own table, or the US station locator's export."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from data.choices import note
from data.errors import InputError
from data.places import AXIS_SYNONYMS, table_points
from data.reader import has_columns, read_table
from data.table import Table

ENERGIES = {"electric": 0, "fuel": 1}
MAX_SLOTS = 10_000

_SYNONYMS = AXIS_SYNONYMS | {"id": "station", "name": "station", "capacity": "slots"}
_DEFAULTS = {
    "type": "With no type given, stations are taken to be electric.",
    "slots": "Where slots is not given, a station is taken to have one.",
}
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
    assumptions: tuple[str, ...] = ()
    is_directory: bool = False  # of a whole state, and not chosen by the user

    def __len__(self) -> int:
        return len(self.name)

    def __getitem__(self, which: np.ndarray) -> "Stations":
        kept = {name: a[which] for name, a in vars(self).items() if isinstance(a, np.ndarray)}
        return replace(self, **kept)


def read_stations(path: Path) -> Stations:
    """Read `station,lat,lon` with optional `type,slots`, or the locator's columns."""
    if has_columns(path, ["fuel_type_code"]):
        return _open_chargers(read_table(path, _LOCATOR_COLUMNS, _PORT_COLUMNS))
    table = read_table(path, ["station", "lat", "lon"], ["type", "slots"], _SYNONYMS)
    energy = np.full(len(table), ENERGIES["electric"])
    if "type" in table:
        energy = table.look_up("type", ENERGIES, any_case=True)
    names, slots = (
        np.array(table.names("station")),
        table.whole_numbers("slots", 1, MAX_SLOTS).astype(np.int64),
    )
    return Stations(names, table_points(table), energy, slots, note_defaults(table, _DEFAULTS))


def note_defaults(table: Table, defaults: Mapping[str, str]) -> tuple[str, ...]:
    """Say the sentence of each column that is missing or has an empty cell, and return them."""
    said = tuple(text for column, text in defaults.items() if "" in table.columns.get(column, [""]))
    for text in said:
        note(table.path, text)
    return said


def _open_chargers(listed: Table) -> Stations:
    """The locator also lists planned sites, and fuels such as hydrogen that no taxi here uses."""
    is_charger = listed.look_up("fuel_type_code", _IS_CHARGER, any_case=True)
    is_open = listed.look_up("status_code", _IS_OPEN, any_case=True)
    table = listed.rows(np.flatnonzero(is_charger & is_open).tolist())
    if not len(table):
        raise InputError(f"{table.path}: none of these stations is an open charger")
    note(table.path, f"{len(table):,} of {len(listed):,} are open chargers, with a slot a port")
    ports = np.sum([table.whole_numbers(c, 0, MAX_SLOTS) for c in _PORT_COLUMNS], 0, np.int64)
    return Stations(
        name=np.array(table.names("id")),
        point=table_points(table, "latitude", "longitude"),
        energy=np.full(len(table), ENERGIES["electric"]),
        slots=np.maximum(ports, 1),
        is_directory=True,
    )
