"""Read a table of shifts: `start,end,vehicles`, and optionally a depot's `lat,lon`."""

import re
from dataclasses import replace

import numpy as np

from data import InputError, Table, TableSource, read_table
from data.formats.places import AXIS_SYNONYMS, table_points
from data.tables.days import clocks
from sim.rides.city import City
from sim.rides.model import DAY_S, MAX_VEHICLES, NOBODY
from sim.rides.shifts import Shift

MAX_SHIFTS = 500
_SYNONYMS = AXIS_SYNONYMS | {
    "start_time": "start",
    "from": "start",
    "end_time": "end",
    "to": "end",
    "until": "end",
    "depot_lat": "lat",
    "depot_lon": "lon",
}
_END_OF_DAY = re.compile(r"24([:.h]?00){0,2}|1 day, 0:00:00")  # a spreadsheet stores the latter
_ON_A_24_HOUR_CLOCK = re.compile(r"0.*|.*m\.?", re.IGNORECASE)  # as 05:00 or 5 am, unlike 5:00


def read_shift_table(source: TableSource) -> Table:
    table = read_table(source, ["start", "end", "vehicles"], ["lat", "lon"], _SYNONYMS)
    table.check_size(MAX_SHIFTS, "shifts")
    return table


def shifts_of(table: Table, city: City) -> tuple[Shift, ...]:
    starts_s, ends_s = _times_s(table, "start"), _times_s(table, "end")
    for row, cell in enumerate(table.columns["end"]):
        if 0 < ends_s[row] <= starts_s[row] < 13 * 3600 and not _ON_A_24_HOUR_CLOCK.fullmatch(cell):
            raise table.error(
                row, f"the end {cell!r} may be this afternoon or tomorrow morning; add am or pm"
            )
    vehicles = table.whole_numbers("vehicles", high=MAX_VEHICLES).astype(int).tolist()
    if not 1 <= sum(vehicles) <= MAX_VEHICLES:
        raise InputError(
            f"{table.source}: the shifts have {sum(vehicles):,} vehicles in all, and a fleet has "
            f"from 1 to {MAX_VEHICLES:,}"
        )
    ends_s = [end_s or DAY_S for end_s in ends_s]
    return tuple(map(Shift, starts_s, ends_s, vehicles, _depots(table, city)))


def _times_s(table: Table, column: str) -> list[float]:
    cells = ["00:00" if _END_OF_DAY.fullmatch(cell) else cell for cell in table.text(column)]
    times = clocks(replace(table, columns={column: cells}), column, earliest_hour=0)
    return [3600.0 * each.hour + 60 * each.minute for each in times]


def _depots(table: Table, city: City) -> list[int]:
    """Each shift's depot, or NOBODY where its row gives none."""
    if ("lat" in table) != ("lon" in table):
        raise InputError(f"{table.source}: a depot needs both of the columns lat and lon")
    depots = np.full(len(table), NOBODY)
    pairs = zip(table.columns.get("lat", []), table.columns.get("lon", []), strict=True)
    rows = [row for row, cells in enumerate(pairs) if any(cells)]
    if rows:
        points = table_points(table.rows(rows))
        is_inside = city.holds(points)
        if not is_inside.all():
            raise table.error(rows[is_inside.argmin()], "the depot is outside the trips' city")
        depots[rows] = city.places(points)
    return depots.tolist()
