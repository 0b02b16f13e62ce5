"""Streams a trip file, keeps its sound rows and counts the others."""

import csv
import zlib
from array import array
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

from data.dates import DayComesFirstError, TimeReader
from data.errors import InputError
from data.seeding import random_stream
from data.trips.batches import BATCH_ROWS, Batch, read_batches
from data.trips.cleaning import DAY_S, STRAY_DATE, trip_points, trip_times
from data.trips.layout import TIMES
from data.trips.records import PICKUP, Trips
from data.zones import Zones

# A meter with a wrong clock dates its trips years away from the file's month.
STRAY_SHARE = 0.02
STRAY_MARGIN_S = 31 * DAY_S


def read_trips(
    path: Path, zones: Zones | None = None, seed: int = 0, day_first: bool | None = None
) -> Trips:
    """Read a CSV (plain or .gz), Parquet or Excel file. Any fault of the file is an InputError.

    `seed` decides the points drawn inside `zones`, for rows that have no coordinates.
    """
    collector = _Collector(zones, random_stream(seed, "points in zones"), TimeReader(day_first))
    try:
        for batch in read_batches(path):
            collector.add(batch)
        return _without_stray_dates(collector.trips())
    except DayComesFirstError:
        del collector
        return read_trips(path, zones, seed, day_first=True)
    except EOFError:
        raise InputError(f"{path}: the file is truncated; download it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, csv.Error, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


class _Collector:
    def __init__(self, zones: Zones | None, random: np.random.Generator, clock: TimeReader) -> None:
        self.zones, self.random, self.clock = zones, random, clock
        # These grow in place, where joining batches would hold a month twice. Single precision
        # keeps a point to half a metre, which is finer than a taxi's receiver.
        self.degrees, self.times_s = array("f"), array("I")
        self.dropped: Counter[str] = Counter()
        self.first_case: dict[str, str] = {}

    def add(self, batch: Batch) -> None:
        points = trip_points(batch.cells, self.zones, self.random)
        times = trip_times(batch.cells, self.clock) if TIMES.keys() <= set(batch.cells) else None
        faults = {"wrong number of fields": batch.is_ragged} | points.faults
        sound = self._drop(batch, faults | (times.faults if times else {}))
        self.degrees.frombytes(points.values[sound].astype(np.float32).tobytes())
        if times:
            self.times_s.frombytes(times.values[sound].astype(np.uint32).tobytes())
        if not self.degrees and self.dropped["unreadable time"] >= BATCH_ROWS / 2:
            raise self._no_usable_trip()  # trying every spelling on a whole month takes long

    def trips(self) -> Trips:
        self.clock.check_order()
        if not self.degrees:
            raise self._no_usable_trip()
        points = np.frombuffer(self.degrees, np.float32).reshape(-1, 2, 2)
        times_s = np.frombuffer(self.times_s, np.uint32).reshape(-1, 2) if self.times_s else None
        return Trips(points, times_s, dict(self.dropped.most_common()))

    def _drop(self, batch: Batch, faults: dict[str, np.ndarray]) -> np.ndarray:
        """Count each faulty row under its first reason, and return which rows are sound."""
        sound = np.ones(len(batch.cells), bool)
        for reason, applies in faults.items():
            if (rows := np.flatnonzero(sound & applies)).size:
                self.dropped[reason] += rows.size
                self.first_case.setdefault(reason, _case(batch, rows[0], reason))
                sound[rows] = False
        return sound

    def _no_usable_trip(self) -> InputError:
        causes = [f"{why}: {self.dropped[why]}, {case}" for why, case in self.first_case.items()]
        return InputError(f"no usable trip ({'; '.join(causes) or 'no rows under the header'})")


def _case(batch: Batch, row: int, reason: str) -> str:
    case = f"first in row {batch.row_numbers[row]}"
    if reason != "unreadable time":
        return case
    cells = " and ".join(repr(str(batch.cells[column][row])) for column in TIMES)
    return f"{case}, which has {cells}; write times as 2015-06-02 15:04:00"


def _without_stray_dates(trips: Trips) -> Trips:
    if trips.times_s is None:
        return trips
    pickup_s = trips.times_s[:, PICKUP]
    bulk_s = np.quantile(pickup_s, [STRAY_SHARE, 1 - STRAY_SHARE], method="nearest").tolist()
    is_stray = (pickup_s < bulk_s[0] - STRAY_MARGIN_S) | (pickup_s > bulk_s[1] + STRAY_MARGIN_S)
    return trips.without(is_stray, STRAY_DATE)
