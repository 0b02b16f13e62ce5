"""Tables out, as CSV, Excel or Parquet, in which users' text stays text."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from data.cells import FORMULA_STARTS
from data.errors import InputError
from data.storage import atomic_write, check_local

Columns = Mapping[str, Sequence[Any] | np.ndarray]


def check_table_path(path: Path, *inputs: Path | None, also: str | None = None) -> None:
    """Refuse, before any work is done, a file that cannot be written or is one of the inputs."""
    check_local(path)
    suffixes = [*_WRITERS, also] if also else _WRITERS
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"{path}: the output must be a {', '.join(suffixes)} file")
    if path.exists() and any(given and given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is an input file; choose another --out")


def write_table(path: Path, columns: Columns) -> None:
    """Write named columns, in the format that the suffix names."""
    check_table_path(path)
    lists = {k: v.tolist() if isinstance(v, np.ndarray) else list(v) for k, v in columns.items()}
    with atomic_write(path) as draft:
        _WRITERS[path.suffix.lower()](draft, lists)


def _rows(columns: Columns) -> list[Sequence[Any]]:
    return [list(columns), *zip(*columns.values(), strict=True)]


def _csv(path: Path, columns: Columns) -> None:
    def guarded(cell: object) -> object:
        """A spreadsheet would run a name such as =1+1. `read_table` drops the apostrophe."""
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(map(guarded, r) for r in _rows(columns))


def _excel(path: Path, columns: Columns) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _rows(columns):
        cells = [WriteOnlyCell(sheet, value) for value in row]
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
