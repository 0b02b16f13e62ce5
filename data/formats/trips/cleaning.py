"""Turns a batch of cells into points, times and fares, and says why each faulty row is faulty."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from data.errors import InputError
from data.formats.trips.layout import (
    COORDINATES,
    DROPOFF_TIME,
    FARE,
    REQUEST_TIME,
    TIMES,
    TOTAL,
    ZONES,
)
from data.formats.zones import Zones
from data.tables.dates import TimeReader

DAY_S = 24 * 3600
LATEST_S = np.iinfo(np.uint32).max  # in the year 2106
MAX_FARE = 1e9
LONGEST_WAIT_S = 3600  # a request that is made earlier is a booking for the pickup's time
TIMED_TRIPS = 10_000  # of a batch, since a column that holds no times is slow to read
STRAY_DATE = "stray date"
NEEDS_ZONES = "pass `zones` with the TLC's taxi_zones.shp or its GeoJSON"

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
_THOUSANDS = r",(\d{3})\b"
_EMPTY = ("", "nan", "na", "n/a", "null", "none", r"\n")


class Checked(NamedTuple):
    values: np.ndarray
    faults: dict[str, np.ndarray]  # the rows that each reason applies to; the first one counts


def trip_points(cells: pd.DataFrame, zones: Zones | None, random: np.random.Generator) -> Checked:
    """A row's coordinates if it has any, and otherwise points drawn inside its zones."""
    if zones is None and not set(COORDINATES) <= set(cells):
        raise InputError(
            f"these trips have taxi zones and no coordinates, as since July 2016; {NEEDS_ZONES}"
        )
    degrees, is_empty = _numbers(cells.reindex(columns=list(COORDINATES)))
    points = degrees.reshape(-1, 2, 2)
    faults: dict[str, Any] = {}  # NumPy types `any(axis=1)` as an array or a single bool
    if set(ZONES) <= set(cells):
        numbers, no_zone = _numbers(cells[list(ZONES)])
        by_zone = is_empty.all(axis=1)
        if zones is None:
            faults[f"zones only ({NEEDS_ZONES})"] = by_zone & ~no_zone.any(axis=1)
        else:
            points[by_zone] = zones.draw(numbers[by_zone], random)
            faults["missing zone"] = by_zone & no_zone.any(axis=1)
            faults["unreadable zone"] = by_zone & np.isnan(numbers).any(axis=1)
            faults["zone not on the map"] = by_zone & np.isnan(points).any(axis=(1, 2))
            is_empty[by_zone] = False
    faults |= {
        "missing coordinate": is_empty.any(axis=1),
        "unreadable coordinate": np.isnan(points).any(axis=(1, 2)),
        "zero coordinate": (points == 0).all(axis=2).any(axis=1),
        "coordinate not in degrees": (np.abs(points) > 180).any(axis=(1, 2)),
    }
    return Checked(points, faults)


def trip_times(cells: pd.DataFrame, reader: TimeReader) -> Checked:
    """The pickup times, and the drop-off times beside them if there are any."""
    columns = [column for column in TIMES if column in cells]
    times_s = np.stack([reader.seconds(cells[column]) for column in columns], axis=1)
    unread = np.isnan(times_s).any(axis=1)
    missing = np.zeros(len(cells), bool)
    for column in columns:
        missing[unread] |= _texts(cells[column][unread]).isin(_EMPTY).to_numpy()
    duration_s = times_s[:, -1] - times_s[:, 0]
    faults = {
        "missing time": missing,
        "unreadable time": unread,
        STRAY_DATE: ((times_s < 0) | (times_s > LATEST_S)).any(axis=1),
        "drop-off before pickup": duration_s < 0,
        "longer than a day": duration_s > DAY_S,
    }
    return Checked(times_s, faults)


def trip_durations(cells: pd.DataFrame, pickup_s: np.ndarray, reader: TimeReader) -> np.ndarray:
    """The durations of an evenly spaced sample of the rows; NaN for all others."""
    duration_s = np.full(len(cells), np.nan)
    step = 1 + len(cells) // TIMED_TRIPS
    duration_s[::step] = reader.seconds(cells[DROPOFF_TIME][::step].reset_index(drop=True))
    return duration_s - pickup_s


def request_times(cells: pd.DataFrame, pickup_s: np.ndarray, reader: TimeReader) -> np.ndarray:
    """When each ride was requested.

    The pickup time stands in where the request's is missing, is later, or is so early that the ride
    was booked ahead.
    """
    requested_s = reader.seconds(cells[REQUEST_TIME])
    wait_s = pickup_s - requested_s
    is_known = (requested_s >= 0) & (wait_s >= 0) & (wait_s <= LONGEST_WAIT_S)
    return np.where(is_known, requested_s, pickup_s)


def trip_fares(cells: pd.DataFrame) -> Checked:
    """The fares, with NaN for one that is blank or negative.

    A negative fare refunds another row's trip, so its row is dropped. It is kept if its total is
    not negative, since the TLC records some real rides in that way.
    """
    fares = _money(cells[FARE])
    is_refund = fares < 0
    if TOTAL in cells:
        is_refund[is_refund] = ~(_money(cells[TOTAL][is_refund]) >= 0)
    return Checked(
        np.where((fares >= 0) & (fares < MAX_FARE), fares, np.nan), {"refund": is_refund}
    )


def _money(column: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(column):
        column = _texts(column).str.replace("[$€£¥ \u00a0\u202f]", "", regex=True)
        groups_by_points = column.str.contains(r"\.\d{3},\d")
        column = column.mask(groups_by_points, column.str.replace(".", ""))
        column = column.str.replace(_THOUSANDS, r"\1", regex=True)
        column = column.str.replace(r"^\((.*)\)$", r"-\1", regex=True)  # as accountants write it
    return _numbers(column.to_frame())[0][:, 0]


def _numbers(cells: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's value or NaN, and whether the cell is empty."""
    values, is_empty = np.empty(cells.shape), np.empty(cells.shape, bool)
    for place, (_, column) in enumerate(cells.items()):
        if pd.api.types.is_numeric_dtype(column):
            values[:, place], is_empty[:, place] = column, column.isna()
            continue
        # Degrees and zone numbers are under 1,000, so a comma can only be a decimal mark.
        texts = _texts(column).str.replace(",", ".").str.replace("\u2212", "-")
        numerals = texts.where(texts.str.fullmatch(_NUMBER), "nan")
        values[:, place] = numerals.astype("double[pyarrow]").to_numpy(float, na_value=np.nan)
        is_empty[:, place] = texts.isin(_EMPTY)
    return values, is_empty


def _texts(column: pd.Series) -> pd.Series:
    return column.astype("str").fillna("").str.strip().str.lower()
