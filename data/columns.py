"""The rows under a header, by column. Arrow reads those of a large and regular text file."""

import re
from csv import field_size_limit
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data.cells import Row, Sheet, delimited_rows, large_text, tidy_cell


class Body(NamedTuple):
    row_numbers: list[int]
    columns: list[list[str]]  # one for each title

    @classmethod
    def of(cls, rows: list[Row], width: int) -> "Body":
        columns = [[c[i] if i < len(c) else "" for _, c in rows] for i in range(width)]
        return cls([row.number for row in rows], columns)


def read_columns(path: Path) -> tuple[Sheet, Body] | None:
    """The first row, and the rest. None unless each line is one filled row, as wide as the first,
    and each quotation mark opens or closes a cell: there Arrow and `csv` cannot differ."""
    if not (found := large_text(path)):
        return None
    text, delimiter = found[0].rstrip("\n"), found[1]
    if '"' in text and '"' in re.sub(
        rf'"(?<![^{delimiter}\n]")[^"\n]*"(?![^{delimiter}\n])', "", text
    ):
        return None
    top, _, rest = text.partition("\n")
    header = delimited_rows(path, top, delimiter)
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
    columns, is_empty, is_header = [], np.ones(len(table), bool), np.ones(len(table), bool)
    for title, column in zip(titles, table.columns, strict=True):
        coded = column.combine_chunks().dictionary_encode()  # cells that repeat share their text
        texts = np.array(list(map(tidy_cell, coded.dictionary.to_pylist())), object)
        if max(map(len, texts)) >= field_size_limit():
            return None
        codes: np.ndarray = np.from_dlpack(coded.indices)
        is_empty &= (texts == "")[codes]
        is_header &= (texts == title)[codes]
        columns.append(texts[codes].tolist())
    if is_empty.any() or is_header.any():
        return None
    return Sheet(header, delimiter != ";"), Body(list(range(2, len(table) + 2)), columns)
