"""A table's cells by column, and a fast reader for large CSV files."""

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
    """A key that is equal for ids which differ only in case, spaces, or a final . or .0."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return re.sub(r"[\s\u200c\u200d]|\.0?$", "", unicodedata.normalize("NFKC", text).casefold())


class Column(list[str]):
    """A column's cells, with its distinct values cached so that each is checked only once.

    It must not be changed once it is made.
    """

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
        """All distinct cells as one string, in which a rare character can be ruled out quickly."""
        return "".join(self.distinct)

    def lookalikes(self) -> list[tuple[str, str]]:
        """Each pair of spellings that may be one id. The earlier spelling comes first."""
        text = self.joined
        if text.isascii() and text.isalnum() and text in (text.lower(), text.upper()):
            return []
        first_spelling: dict[str, str] = {}
        pairs = [(first_spelling.setdefault(look(cell), cell), cell) for cell in self.distinct]
        return [(first, cell) for first, cell in pairs if first != cell]


class Body(NamedTuple):
    """The rows under a header."""

    row_numbers: list[int] | range
    columns: list[Column]  # one for each title

    @classmethod
    def of(cls, rows: list[Row], width: int) -> "Body":
        columns = [Column([c[i] if i < len(c) else "" for _, c in rows]) for i in range(width)]
        return cls([row.number for row in rows], columns)


def read_columns(source: TableSource) -> tuple[Sheet, Body] | None:
    """Read a large, regular CSV file with Arrow: its first row as a sheet, and then the rest.

    In a regular file, each line is one filled row as wide as the first, and quotation marks only
    enclose whole cells. Arrow and Python's `csv` then agree. For any other source, this returns
    None.
    """
    if not (found := large_text(source)):
        return None
    text, delimiter = found
    text = text.rstrip("\n")
    if _has_irregular_quotes(text, delimiter):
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
    tidy = tidy_cell if "'" in rest else str.strip
    columns = []
    for column in table.columns:
        coded = column.combine_chunks().dictionary_encode()  # cells that repeat share their text
        codes: np.ndarray = np.from_dlpack(coded.indices)
        written = coded.dictionary.to_pylist()
        texts = list(map(tidy, written))
        if max(map(len, texts)) >= field_size_limit():
            return None
        columns.append(Column(np.array(texts, object)[codes].tolist()))
        if texts == written:
            columns[-1].distinct, columns[-1].codes = texts, codes
    # A repeated header or an empty row needs the general reader.
    for row in (titles, [""] * len(titles)):
        may_recur = all(cell in c.distinct for cell, c in zip(row, columns, strict=True))
        if may_recur and tuple(row) in zip(*columns, strict=True):
            return None
    return Sheet(header, delimiter != ";"), Body(range(2, len(table) + 2), columns)


def _has_irregular_quotes(text: str, delimiter: str) -> bool:
    """Whether some quotation mark does not open or close a whole cell within one line."""
    quoted_cell = rf'"(?<![^{delimiter}\n]")[^"\n]*"(?![^{delimiter}\n])'
    return '"' in text and '"' in re.sub(quoted_cell, "", text)
