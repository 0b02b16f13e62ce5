"""A table of the page as a CSV file, in which figures are numbers again."""

import base64
import io
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import zip_longest

from data.tables.export import write_csv

# As reports format them. A label such as 007, 1e5 or 3,14 is none, and so stays as it is.
_NUMBER = r"[+-]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d{2,3})?"
_FIGURE = re.compile(rf"({_NUMBER})(?: \[({_NUMBER}), ({_NUMBER})\])? ?(%|µs)?", re.ASCII)
_BLANKS = ("", "n/a")


def csv_uri(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """With a byte order mark, without which Excel garbles names that are not ASCII."""
    labels, *others = zip_longest(titles, *rows, fillvalue="")
    columns = [labels, *(column for title, *cells in others for column in _parsed(title, cells))]
    write_csv(file := io.StringIO(), zip(*columns, strict=True))
    content = file.getvalue().encode("utf-8-sig", "replace")
    return "data:text/csv;base64," + base64.b64encode(content).decode()


def _parsed(title: str, cells: Sequence[str]) -> Iterator[Sequence[object]]:
    """A unit moves to the title, and each end of an interval gets a column."""
    figures = [_FIGURE.fullmatch(cell) for cell in cells]
    units = {figure[4] for figure in figures if figure}
    if len(units) != 1 or any(not _FIGURE.fullmatch(c) for c in cells if c not in _BLANKS):
        yield [title, *cells]
        return
    title += f" ({unit})" if (unit := units.pop()) else ""
    for group, ending in enumerate(("", " low", " high"), 1):
        texts = [figure and figure[group] for figure in figures]
        if any(texts):
            yield [title + ending, *(text and Decimal(text.replace(",", "")) for text in texts)]
