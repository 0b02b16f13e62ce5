"""Streams a trip file, keeps its sound rows and counts the others."""

import csv
import zlib
from array import array
from collections import Counter
from typing import Literal

import numpy as np
import pyarrow as pa

from data.errors import InputError
from data.formats.trips.batches import BATCH_ROWS, Batch, read_batches
from data.formats.trips.cleaning import (
    request_times,
    trip_durations,
    trip_fares,
    trip_points,
    trip_times,
)
from data.formats.trips.layout import DROPOFF_TIME, FARE, PICKUP_TIME, REQUEST_TIME, TIMES, TOTAL
from data.formats.trips.records import Trips
from data.formats.trips.strays import without_stray_dates, without_stray_places
from data.formats.zones import Zones
from data.seeding import random_stream
from data.tables.dates import DayComesFirstError, TimeReader
from data.tables.sources import Source, table_source

Dropoffs = Literal["times", "durations"] | None


def read_trips(
    source: Source,
    zones: Zones | None = None,
    seed: int = 0,
    day_first: bool | None = None,
    with_fares: bool = False,
    dropoffs: Dropoffs = "times",
    timezone: str | None = None,
) -> Trips:
    """Read a CSV (plain or .gz), Parquet or Excel file, or a DataFrame. Faults are InputErrors.

    `seed` decides the points drawn inside `zones`, for rows that have no coordinates.
    A faulty drop-off time drops its row if `dropoffs` are read as "times", but not as "durations".
    `timezone` is the city's, to which Unix times and times with an offset are converted.
    """
    source = table_source(source, "trips")
    optional = [FARE, TOTAL]  # which show the refunds, even where no fares are kept
    if dropoffs:
        optional.append(DROPOFF_TIME)
    random = random_stream(seed, "points in zones")
    collector = _Collector(zones, random, TimeReader(day_first, timezone), dropoffs, with_fares)
    try:
        for batch in read_batches(source, optional):
            collector.add(batch)
        return without_stray_dates(collector.trips())
    except DayComesFirstError:
        del collector  # frees its arrays before the file is read again, day first
        return read_trips(source, zones, seed, True, with_fares, dropoffs, timezone)
    except EOFError:
        raise InputError(f"{source}: the file is truncated; download it again") from None
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except (ValueError, csv.Error, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from None


class _Collector:
    """Gathers the sound rows of one batch after another, and counts the faulty ones."""

    def __init__(
        self,
        zones: Zones | None,
        random: np.random.Generator,
        clock: TimeReader,
        dropoffs: Dropoffs,
        with_fares: bool,
    ) -> None:
        self.zones = zones
        self.random = random
        self.clock = clock
        self.dropoffs = dropoffs
        self.with_fares = with_fares
        # These grow in place, where joining batches would hold a month twice. Single precision
        # keeps a point to half a metre, which is finer than a taxi's receiver.
        self.kept: dict[str, array] = {}  # by the fields of Trips
        self.rows = 0
        self.dropped: Counter[str] = Counter()
        self.first_case: dict[str, str] = {}

    def add(self, batch: Batch) -> None:
        points = trip_points(batch.cells, self.zones, self.random)
        has_durations = self.dropoffs == "durations" and DROPOFF_TIME in batch.cells
        needed = batch.cells.drop(columns=DROPOFF_TIME) if has_durations else batch.cells
        times = trip_times(needed, self.clock) if PICKUP_TIME in needed else None
        faults = {"wrong number of fields": batch.is_ragged} | points.faults
        fares = trip_fares(batch.cells) if FARE in batch.cells else None
        for checked in filter(None, (times, fares)):
            faults |= checked.faults
        sound = self._drop(batch, faults)
        self._keep("points", "f", points.values[sound])
        self._keep("row", "I", self.rows + np.flatnonzero(sound))
        self.rows += len(sound)
        if times:
            for name, times_s in zip(("pickup_s", "dropoff_s"), times.values.T, strict=False):
                self._keep(name, "I", times_s[sound])
        if times and has_durations:
            duration_s = trip_durations(batch.cells, times.values[:, 0], self.clock)
            self._keep("duration_s", "f", duration_s[sound])
        if times and REQUEST_TIME in batch.cells:
            requested_s = request_times(batch.cells, times.values[:, 0], self.clock)
            self._keep("requested_s", "I", requested_s[sound])
        if fares and self.with_fares:
            self._keep("fare", "d", fares.values[sound])
        if not self.kept["row"] and self.dropped["unreadable time"] >= BATCH_ROWS / 2:
            raise self._no_usable_trip()  # trying every spelling on a whole month takes long

    def trips(self) -> Trips:
        self.clock.check_order()
        if not self.kept.get("row"):
            raise self._no_usable_trip()
        trips = without_stray_places(self._hand_over())
        if not len(trips):
            self.dropped = Counter(trips.dropped)
            raise self._no_usable_trip()
        return trips

    def _keep(self, name: str, typecode: str, values: np.ndarray) -> None:
        self.kept.setdefault(name, array(typecode)).frombytes(values.astype(typecode).tobytes())

    def _hand_over(self) -> Trips:
        """The collector lets go of the arrays, so that a cleaned copy can replace them."""
        arrays = {name: np.frombuffer(kept, kept.typecode) for name, kept in self.kept.items()}
        self.kept.clear()
        points = arrays.pop("points").reshape(-1, 2, 2)
        return Trips(points, **arrays, dropped=dict(self.dropped.most_common()))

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
        causes = [f"{why}: {n:,}{self.first_case.get(why, '')}" for why, n in self.dropped.items()]
        return InputError(f"no usable trip ({'; '.join(causes) or 'no rows under the header'})")


def _case(batch: Batch, row: int, reason: str) -> str:
    """The end of a message, which points to the first row that was dropped for this reason."""
    case = f", first in row {batch.row_numbers[row]}"
    if reason != "unreadable time":
        return case
    cells = " and ".join(
        repr(str(batch.cells[column][row])) for column in TIMES if column in batch.cells
    )
    return f"{case}, which has {cells}; write times as 2015-06-02 15:04:00"
