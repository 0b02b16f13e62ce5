"""Writes tables as CSV, Excel or Parquet, so that a user's text never acts as a formula."""

import csv
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import numpy as np

from data.errors import InputError
from data.storage.drafts import atomic_write, check_output_path
from data.tables.cells import FORMULA_STARTS

if TYPE_CHECKING:
    import pandas as pd

Columns = Mapping[str, Sequence[Any] | np.ndarray]

MAX_SHEET_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
# XML cannot hold these, so a workbook spells them _x001B_. Text that looks so spelled is guarded.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def check_table_path(path: Path, *inputs: Path | None, also: str | None = None) -> None:
    """Refuse, before any work is done, a file that cannot be written or is one of the inputs.

    `also` is a further suffix that the caller can write.
    """
    _check_suffix(path, [*_WRITERS, also] if also else _WRITERS)
    check_output_path(path, *inputs)


def check_table_fits(path: Path, rows: int, texts: Iterable[object] = ()) -> None:
    """Refuse, once the input is read, a table that is too much for a workbook."""
    if path.suffix.lower() != ".xlsx":
        return
    advice = "write a .csv or .parquet file"
    if rows >= MAX_SHEET_ROWS:
        raise InputError(
            f"{path}: a sheet holds {MAX_SHEET_ROWS - 1:,} rows, not {rows:,}; {advice}"
        )
    for text in texts:
        if isinstance(text, str) and len(_spelled_out(text)) > MAX_CELL_CHARACTERS:
            raise InputError(
                f"{path}: a cell holds {MAX_CELL_CHARACTERS:,} characters, "
                f"and the text that starts {text[:20]!r} has more; {advice}"
            )


def write_table(path: Path, columns: Columns) -> None:
    """Write named columns, in the format that the suffix names."""
    _check_suffix(path, _WRITERS)
    lists = {k: v.tolist() if isinstance(v, np.ndarray) else list(v) for k, v in columns.items()}
    check_table_fits(path, max(map(len, lists.values()), default=0), chain(lists, *lists.values()))
    with atomic_write(path) as draft:
        _WRITERS[path.suffix.lower()](draft, lists)


def as_frame(columns: Columns) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(dict(columns))


def _check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the output must be a {', '.join(suffixes)} file")


def _spelled_out(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _rows(columns: Columns) -> list[Sequence[object]]:
    return [list(columns), *zip(*columns.values(), strict=True)]


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    def guarded(cell: object) -> object:
        """A spreadsheet would run a name such as =1+1. `read_table` drops the apostrophe."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    csv.writer(file, lineterminator="\n").writerows(map(guarded, row) for row in rows)


def _csv(path: Path, columns: Columns) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(file, _rows(columns))


def _excel(path: Path, columns: Columns) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _rows(columns):
        cells = [WriteOnlyCell(sheet, _spelled_out(v) if isinstance(v, str) else v) for v in row]
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"
        sheet.append(cells)
    book.save(path)


def _parquet(path: Path, columns: Columns) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table(columns), path)


_WRITERS = {".csv": _csv, ".xlsx": _excel, ".parquet": _parquet}
