"""Refuses tables of numbers that are not all costs: summaries, ids, and lists of pairs."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data.cells import TOTALS
from data.choices import choices, column_name
from data.errors import InputError
from data.header import ID_WORDS
from data.matrix_labels import are_ids, is_like
from data.numerals import readings
from data.pairs import names_a_measure

SUMMARIES = (*TOTALS, "average", "avg", "mean", "median")
_SUMMARY_WORDS = {*SUMMARIES, "min", "minimum", "max", "maximum", "best"}
_AMOUNTS = ("supply", "demand", "capacity")  # the rim of a transportation table


def refuse_summaries(path: Path, side: str, labels: list[str], lines: np.ndarray) -> None:
    """By its label, or, in any language, by its numbers. `lines` has a row for each label."""
    for place, label in enumerate(labels):
        name = column_name(label).replace("_", " ")
        is_last = place >= max(2, len(labels) - 3)
        if name in SUMMARIES or (is_last and _sums_up(label, labels[:place], lines)):
            way_out = "" if name in SUMMARIES else ", or pass --labels if it holds costs"
            raise InputError(f"{path}: delete the {side} of totals or averages, {label!r}{way_out}")
        holds = "amounts" if name in _AMOUNTS else "ids" * (name.split(" ")[-1] in ID_WORDS)
        if holds and not choices().labels:
            raise InputError(
                f"{path}: the {side} {label!r} seems to hold {holds}; delete it, "
                "or pass --labels if it holds costs"
            )


def _sums_up(label: str, before: list[str], lines: np.ndarray) -> bool:
    worded = bool(_SUMMARY_WORDS.intersection(column_name(label).split("_")))
    if choices().labels or is_like(label, before) or (lines.shape[1] < 2 and not worded):
        return False
    line, others = lines[len(before)], lines[: len(before)]
    others = np.where(np.isfinite(others), others, np.nan)
    with warnings.catch_warnings(action="ignore"):  # a line may have every pair forbidden
        if not worded and (others == line).all(axis=1).any():
            return False
        kinds = (np.nansum, np.nanmean, *((np.nanmin, np.nanmax) if worded else ()))
        rounding = 0.5 if worded else 0.05 if (line % 1).any() else 0
        return any(np.allclose(line, kind(others, axis=0), 1e-9, rounding) for kind in kinds)


def refuse_pairs(path: Path, rows: Sequence[Sequence[str]]) -> None:
    """In such a list, one title names a measure, or else the same ids meet again and again."""
    if choices().labels or not rows:
        return
    titles = [cell for cell in rows[0] if cell]
    by_title = 3 <= len(titles) <= 6 and sum(map(names_a_measure, titles[1:])) == 1
    body = rows if any(map(readings, titles)) else rows[1:]
    if by_title or (len(titles) == 3 and _ids_recur(body, has_header=body is not rows)):
        raise InputError(
            f"{path}: this may be a list of pairs, each with its cost; pass --pairs if it is, "
            "and --labels none, rows, columns or both if it is a matrix"
        )


def _ids_recur(rows: Sequence[Sequence[str]], has_header: bool) -> bool:
    firsts, seconds = ([row[side] for row in rows] for side in (0, 1))
    kinds = len(set(firsts)), len(set(seconds))
    if not kinds[0] < len(rows) == len(set(zip(firsts, seconds, strict=True))):
        return False
    is_grid = len(rows) > 3 and kinds[1] < len(rows) and kinds[0] * kinds[1] <= 2 * len(rows)
    return is_grid or (has_header and are_ids(seconds, [list(row[2:]) for row in rows]))
