"""Parses numbers as people spell them: 1234.5, 1234,5, 1,234.5, 1.234,5 or 1 234,5.

A "reading" of a cell is its value when the point, or the comma, is taken as the decimal mark. 1,234
has two readings, so the cells around it must show which is meant.
"""

import re
from collections.abc import Iterable

import numpy as np

_SPELLING = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
_WITH_UNIT = re.compile(r"[$€£¥] ?[\d.,]+|(\d[\d.,]* ?([^\W\d]{1,10}|[$€£¥%]) ?)+|\d+(:\d\d)+")
_LOOKALIKES = str.maketrans({"\u2212": "-", "\u00a0": " ", "\u202f": " ", "\u2019": "'"})


def readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that makes it a number. Empty for other text."""
    cell = cell.translate(_LOOKALIKES)
    return {
        mark: float(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(mark, "."))
        for mark, spelling in _SPELLING.items()
        if spelling.fullmatch(cell)
    }


def has_unit(cell: str) -> bool:
    """Whether it is an amount such as 2.5 km, $12, 1 h 20 min or 0:45."""
    return not readings(cell) and _WITH_UNIT.fullmatch(cell) is not None


def decimal_marks(cells: Iterable[dict[str, float]]) -> set[str]:
    """The marks that these readings prove: 2,5 proves a decimal comma, and 2,500 nothing."""
    return {mark for cell in cells if len(cell) == 1 for mark in cell}


def number(cell: str, found: dict[str, float], marks: set[str], point_is_decimal: bool) -> float:
    """The value of a cell with the readings `found`, or a `ValueError` if it is in doubt.

    `marks` are the decimal marks that the cells around it prove.
    """
    if not found and has_unit(cell):
        raise ValueError(f"{cell!r} is not a number: it has a unit; write bare numbers in one unit")
    if not found:
        raise ValueError(f"{cell!r} is not a number")
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    if len(marks) == 1:
        return found[next(iter(marks))]
    if not marks and point_is_decimal and "." in cell:
        return found["."]
    raise ValueError(
        f"{cell!r} may mean {min(found.values()):g} or {max(found.values()):g}; write it "
        "without a thousands separator, or with other than three decimals"
    )


def plain_numbers(cells: list[str]) -> np.ndarray | None:
    """The values, if all cells are numbers as programs write them; otherwise None.

    This is many times faster than `readings`.
    """
    try:
        values = np.array(cells, np.float64)
    except ValueError:
        return None
    return values if (values > -np.inf).all() and "_" not in "".join(cells) else None
