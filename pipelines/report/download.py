"""Turns a report's table into a CSV file, in which formatted figures are plain numbers again."""

import base64
import io
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest

from data.tables.export import write_csv

# A number as reports format it, such as -1,234.5 or 1.8e+06. Labels such as 007, 1e5 and 3,14 do
# not match, and so stay as they are.
_NUMBER = r"[+-]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d{2,3})?"
# A number with an optional interval and an optional unit, such as `5.0 [4.5, 5.5]%`.
_FIGURE = re.compile(
    rf"(?P<value>{_NUMBER})(?: \[(?P<low>{_NUMBER}), (?P<high>{_NUMBER})\])? ?(?P<unit>%|µs)?",
    re.ASCII,
)
_TITLE_ENDINGS = {"value": "", "low": " low", "high": " high"}  # for each group of `_FIGURE`
_BLANKS = ("", "n/a")


def csv_uri(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The table as a CSV file in a data URI. The first column has labels, and is left as text."""
    labels, *others = zip_longest(titles, *rows, fillvalue="")
    columns: list[Sequence[object]] = [labels]
    for title, *cells in others:
        columns += _csv_columns(title, cells)
    file = io.StringIO()
    write_csv(file, zip(*columns, strict=True))
    # Without a byte order mark, Excel garbles names that are not ASCII.
    content = file.getvalue().encode("utf-8-sig", "replace")
    return "data:text/csv;base64," + base64.b64encode(content).decode()


def _csv_columns(title: str, cells: Sequence[str]) -> list[Sequence[object]]:
    """The CSV columns, each headed by its title, that stand for one column of the report.

    If all cells are figures in one unit, the unit moves to the title, and each end of an interval
    gets a column of its own. Any other column stays as it is.
    """
    figures = [_FIGURE.fullmatch(cell) for cell in cells]
    units = {figure["unit"] for figure in figures if figure}
    has_text = any(not _FIGURE.fullmatch(cell) for cell in cells if cell not in _BLANKS)
    if has_text or len(units) != 1:
        return [[title, *cells]]
    [unit] = units
    if unit:
        title += f" ({unit})"
    columns: list[Sequence[object]] = []
    for group, ending in _TITLE_ENDINGS.items():
        texts = [figure[group] if figure else None for figure in figures]
        if any(texts):
            numbers = [Decimal(text.replace(",", "")) if text else None for text in texts]
            columns.append([title + ending, *numbers])
    return columns
