"""The rows under a header, by column. Arrow reads those of a large and regular text file."""

import re
import unicodedata
from collections.abc import Iterable
from csv import field_size_limit
from functools import cached_property
from typing import NamedTuple

import numpy as np

from data.tables.cells import Row, Sheet, delimited_rows, large_text, tidy_cell
from data.tables.sources import TableSource

HOW_TO_SETTLE_LOOKALIKES = "Spell them alike if they are the same, and rename one if they are not"


def look(text: str) -> str:
    """What is left of an id once the slips of typing and of spreadsheets are taken out."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return re.sub(r"[\s\u200c\u200d]|\.0?$", "", unicodedata.normalize("NFKC", text).casefold())


class Column(list[str]):
    """Cells that stay as they are, so that one that repeats need be judged only once."""

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Column":
        return cells if isinstance(cells, cls) else cls(cells)

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self))

    @cached_property
    def codes(self) -> np.ndarray:
        """Each cell's place in `distinct`."""
        place_of = {cell: place for place, cell in enumerate(self.distinct)}
        return np.array([place_of[cell] for cell in self], np.int64)

    @cached_property
    def joined(self) -> str:
        return "".join(self.distinct)

    def lookalikes(self) -> list[tuple[str, str]]:
        """Every two that may be one id, spelt in two ways. The earlier spelling comes first."""
        text = self.joined
        if text.isascii() and text.isalnum() and text in (text.lower(), text.upper()):
            return []
        first_spelling: dict[str, str] = {}
        pairs = [(first_spelling.setdefault(look(cell), cell), cell) for cell in self.distinct]
        return [(first, cell) for first, cell in pairs if first != cell]


class Body(NamedTuple):
    row_numbers: list[int] | range
    columns: list[Column]  # one for each title

    @classmethod
    def of(cls, rows: list[Row], width: int) -> "Body":
        columns = [Column([c[i] if i < len(c) else "" for _, c in rows]) for i in range(width)]
        return cls([row.number for row in rows], columns)


def read_columns(source: TableSource) -> tuple[Sheet, Body] | None:
    """The first row, and the rest. None unless each line is one filled row, as wide as the first,
    and each quotation mark opens or closes a cell: there Arrow and `csv` cannot differ."""
    if not (found := large_text(source)):
        return None
    text, delimiter = found[0].rstrip("\n"), found[1]
    if '"' in text and '"' in re.sub(
        rf'"(?<![^{delimiter}\n]")[^"\n]*"(?![^{delimiter}\n])', "", text
    ):
        return None
    top, _, rest = text.partition("\n")
    header = list(delimited_rows(source, top, delimiter))
    if not (header and header[0].cells[-1] and rest):
        return None
    import pyarrow as pa
    from pyarrow import csv

    titles = header[0].cells
    names = list(map(str, range(len(titles))))
    try:
        table = csv.read_csv(
            pa.py_buffer(rest.encode()),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    columns, tidy = [], tidy_cell if "'" in rest else str.strip
    for column in table.columns:
        coded = column.combine_chunks().dictionary_encode()  # cells that repeat share their text
        codes: np.ndarray = np.from_dlpack(coded.indices)
        texts = list(map(tidy, written := coded.dictionary.to_pylist()))
        if max(map(len, texts)) >= field_size_limit():
            return None
        columns.append(Column(np.array(texts, object)[codes].tolist()))
        if texts == written:
            columns[-1].distinct, columns[-1].codes = texts, codes
    for row in (titles, [""] * len(titles)):
        may_recur = all(cell in c.distinct for cell, c in zip(row, columns, strict=True))
        if may_recur and tuple(row) in zip(*columns, strict=True):
            return None
    return Sheet(header, delimiter != ";"), Body(range(2, len(table) + 2), columns)
