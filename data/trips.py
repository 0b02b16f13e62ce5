"""Trip records of New York's Taxi and Limousine Commission (TLC) that have coordinates.

A month has up to 15 million rows, so files are streamed and only four numbers a trip are kept.
Every real month has faulty rows: they are dropped and counted, and do not stop the run.
"""

import csv
import gzip
import math
import re
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data.cells import EXCEL_SUFFIXES, read_sheet
from data.errors import InputError
from data.table import MAX_TITLE_ROWS

# Each column's names over the years, in lower case and with letters only.
COORDINATES = {
    "pickup_latitude": ("pickuplatitude", "pickuplat", "startlat"),
    "pickup_longitude": ("pickuplongitude", "pickuplon", "startlon"),
    "dropoff_latitude": ("dropofflatitude", "dropofflat", "endlat"),
    "dropoff_longitude": ("dropofflongitude", "dropofflon", "endlon"),
}
PICKUP_ZONE = {"pulocationid", "pickuplocationid"}

# The city with its airports and suburbs. Points beyond are nearly all faults of the receiver.
SOUTH, NORTH, WEST, EAST = 40.3, 41.3, -74.6, -73.2

_Rows = Iterator[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Trips:
    points: np.ndarray
    """Degrees, with the axes (trip, pickup or drop-off, latitude or longitude)."""

    dropped: dict[str, int]
    """The number of rows left out, by reason."""

    def summary(self) -> dict[str, object]:
        kept = len(self.points)
        read = kept + sum(self.dropped.values())
        return {"trips_read": read, "trips_kept": kept, "dropped": self.dropped}


class _Layout(NamedTuple):
    positions: list[int]  # of COORDINATES
    width: int


def read_trips(path: Path) -> Trips:
    """Read a CSV (plain or .gz), Parquet or Excel file. Any fault of the file is an InputError."""
    try:
        rows = _rows(path)
        return _collect(rows, _find_layout(rows))
    except EOFError:
        raise InputError(f"{path}: the file is truncated; download it again") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except (ValueError, csv.Error, zlib.error) as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None


def _rows(path: Path) -> _Rows:
    if path.suffix.lower() in EXCEL_SUFFIXES:
        return iter(read_sheet(path).rows)
    return _parquet_rows(path) if path.suffix.lower() == ".parquet" else _text_rows(path)


def _text_rows(path: Path) -> _Rows:
    open_text = gzip.open if path.suffix.lower() == ".gz" else open
    # The cells that matter are ASCII, so the encoding of the others can do no harm.
    with open_text(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        head = list(islice(file, MAX_TITLE_ROWS))
        if any("\0" in line for line in head):
            raise InputError("not a CSV file in UTF-8; unpack it, or save it as 'CSV UTF-8'")
        delimiter = max(",;\t|", key=lambda mark: sum(_known_names(s.split(mark)) for s in head))
        reader = csv.reader(chain(head, file), delimiter=delimiter, strict=True)
        try:
            yield from ((reader.line_num, cells) for cells in reader if "".join(cells).strip())
        except csv.Error as error:
            fault = f"row {reader.line_num}: a quotation mark is astray here or above ({error})"
            raise InputError(fault) from None


def _parquet_rows(path: Path) -> _Rows:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        names = file.schema_arrow.names
        names = [name for name in names if _known_names([name])] or names
        yield 0, names
        batches = file.iter_batches(columns=names)
        columns = ([c.cast("string").fill_null("").to_pylist() for c in b.columns] for b in batches)
        yield from enumerate(chain.from_iterable(zip(*c, strict=True) for c in columns), 1)


def _letters(cell: str) -> str:
    return re.sub(r"[^a-z]", "", cell.lower())


def _known_names(cells: Sequence[str]) -> int:
    return len(PICKUP_ZONE.union(*COORDINATES.values()).intersection(map(_letters, cells)))


def _find_layout(rows: _Rows) -> _Layout:
    """Consume the rows up to the header, which is the first to name a coordinate or a zone."""
    is_empty = True
    for number, cells in islice(rows, MAX_TITLE_ROWS):
        is_empty = False
        if _known_names(cells):
            return _layout(number, [_letters(cell) for cell in cells])
    if is_empty:
        raise InputError("the file is empty")
    raise InputError(f"not a TLC trip file: there is no header with {', '.join(COORDINATES)}")


def _layout(number: int, names: list[str]) -> _Layout:
    found = {
        column: [place for place, name in enumerate(names) if name in spellings]
        for column, spellings in COORDINATES.items()
    }
    if not any(found.values()):
        raise InputError(
            "these trips have taxi zones and no coordinates, as in all TLC files since July 2016; "
            "use a yellow or green file from before then"
        )
    for column, places in found.items():
        if len(places) != 1:
            raise InputError(f"row {number}: one column must be {column}, and {len(places)} are")
    return _Layout([places[0] for places in found.values()], len(names))


def _collect(rows: _Rows, layout: _Layout) -> Trips:
    degrees = array("d")
    dropped: Counter[str] = Counter()
    first_row: dict[str, int] = {}
    for number, cells in rows:
        trip = _trip_or_fault(cells, layout)
        if isinstance(trip, str):
            dropped[trip] += 1
            first_row.setdefault(trip, number)
        else:
            degrees.extend(trip)
    if not degrees:
        causes = [f"{fault}: {dropped[fault]}, first in row {n}" for fault, n in first_row.items()]
        raise InputError(f"no usable trip ({'; '.join(causes) or 'no rows under the header'})")
    return Trips(np.frombuffer(degrees).reshape(-1, 2, 2), dict(dropped.most_common()))


def _trip_or_fault(cells: Sequence[str], layout: _Layout) -> list[float] | str:
    # Some months end each row with empty fields that the header lacks, which is harmless.
    # A short row is not if it ends at a coordinate, as that may have lost digits.
    is_cut = len(cells) < min(layout.width, max(layout.positions) + 2)
    if is_cut or "".join(cells[layout.width :]).strip():
        return "wrong number of fields"
    texts = [cells[place].strip() for place in layout.positions]
    if not all(texts):
        return "missing coordinate"
    try:
        trip = [float(text.replace(",", ".").replace("\u2212", "-")) for text in texts]
    except ValueError:
        return "unreadable coordinate"
    return _place_fault(trip) or trip


def _place_fault(trip: list[float]) -> str | None:
    if _in_new_york(trip[0], trip[1]) and _in_new_york(trip[2], trip[3]):
        return None
    if 0 in trip:
        return "zero coordinate"
    if any(map(math.isnan, trip)):
        return "missing coordinate"
    if _in_new_york(trip[1], trip[0]) or _in_new_york(trip[3], trip[2]):
        return "latitude and longitude swapped"
    return "outside the New York area"


def _in_new_york(latitude: float, longitude: float) -> bool:
    return SOUTH <= latitude <= NORTH and WEST <= longitude <= EAST
