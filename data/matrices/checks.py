"""Refuses numbers that are probably not costs: totals, ids, amounts, and lists of pairs."""

import warnings
from collections.abc import Sequence

import numpy as np

from data.errors import InputError
from data.matrices.labels import is_series, is_text
from data.matrices.pairs import names_a_measure
from data.mentions import setting
from data.tables.cells import TOTALS, Row
from data.tables.choices import column_name
from data.tables.header import ID_WORDS
from data.tables.sources import TableSource

SUMMARIES = (*TOTALS, "average", "avg", "mean", "median")
_SUMMARY_WORDS = {*SUMMARIES, "min", "minimum", "max", "maximum", "best"}
_AMOUNTS = ("supply", "demand", "capacity")  # the rim of a transportation table
_WIDEST_LIST = 50  # columns; a wider table is no list of pairs


def refuse_summaries(source: TableSource, side: str, labels: list[str], lines: np.ndarray) -> None:
    """Refuse a line of totals, averages, ids or amounts.

    `side` is "row" or "column", and `lines` has the numbers under each of its labels. Once the user
    has set `labels`, only a line that is plainly called a total or an average is refused.
    """
    for place, label in enumerate(labels):
        name = column_name(label).replace("_", " ")
        delete = f"{source}: delete the {side} of totals or averages, {label!r}"
        if name in SUMMARIES:
            raise InputError(delete)
        if source.choices.labels:
            continue
        if place >= max(2, len(labels) - 3) and _sums_up(labels[: place + 1], lines):
            raise InputError(f"{delete}, or pass `labels` if it holds costs")
        if name in _AMOUNTS or name.split(" ")[-1] in ID_WORDS:
            raise InputError(
                f"{source}: the {side} {label!r} seems to hold "
                f"{'amounts' if name in _AMOUNTS else 'ids'}; delete it, "
                "or pass `labels` if it holds costs"
            )


def _sums_up(labels: list[str], lines: np.ndarray) -> bool:
    """Whether the last label's numbers are the sum or the mean of the lines before it.

    This finds a total under a label in any language. If the label has a word such as `min`, the
    least, the greatest and a rounded value count too.
    """
    if is_series(labels):
        return False
    line = lines[len(labels) - 1]
    before = lines[: len(labels) - 1]
    before = np.where(np.isfinite(before), before, np.nan)
    with warnings.catch_warnings(action="ignore"):  # a line may have every pair forbidden
        summaries = [np.nansum(before, axis=0), np.nanmean(before, axis=0)]
        if _SUMMARY_WORDS.intersection(column_name(labels[-1]).split("_")):
            summaries += [np.nanmin(before, axis=0), np.nanmax(before, axis=0)]
            rounding = 0.5
        elif len(line) < 2 or (before == line).all(axis=1).any():  # these agree by chance
            return False
        else:
            rounding = 0.05 if (line % 1).any() else 0
        return any(np.allclose(line, summary, rtol=1e-9, atol=rounding) for summary in summaries)


def refuse_pairs(source: TableSource, rows: Sequence[Row]) -> None:
    """Refuse a table that looks like a list of row, column and cost.

    It does if just one of a few titles names a measure, or if it has three columns and ids recur.
    """
    cells = [row.cells for row in rows if any(row.cells[1:_WIDEST_LIST])]
    if source.choices.labels or not cells or any(cells[0][_WIDEST_LIST:]):
        return
    titles = [cell for cell in cells[0] if cell]
    has_a_measure = 3 <= len(titles) <= 6 and sum(map(names_a_measure, titles[1:])) == 1
    if has_a_measure or (len(titles) == 3 and _ids_recur(cells)):
        raise InputError(
            f"{source}: this may be a list of pairs, each with its cost; "
            f"pass {setting('pairs', True)} if it is, "
            "and `labels` none, rows, columns or both if it is a matrix"
        )


def _ids_recur(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first column repeats itself, though no two rows start with the same pair."""
    firsts, seconds = [row[0] for row in rows], [row[1] for row in rows]
    if len(set(firsts)) == len(rows) or len(set(zip(firsts, seconds, strict=True))) < len(rows):
        return False
    # Bare costs repeat by chance, so there the second column must repeat too.
    return is_text(firsts[0]) or (len(rows) > 3 and len(set(seconds)) < len(rows))
