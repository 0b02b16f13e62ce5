"""Which open pair a constructive heuristic takes next. A *line* is a row or a column."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers


class Rule(NamedTuple):
    depth: int  # how many of a line's cheapest pairs are compared; 1 is greedy
    both_sides: bool  # whether rows and columns compete, when they are equally many


@kernel(allocates=False)
def centre(score: Floats, rows: Integers, columns: Integers) -> None:
    """Take out what every complete plan pays anyway, such as the length of a request's own trip.

    Each line of the shorter side gets a pair, so subtracting its mean changes no plan's rank.
    """
    if len(columns) <= len(rows):
        _subtract_means(score.T, columns, rows)
    if len(rows) <= len(columns):
        _subtract_means(score, rows, columns)


@kernel(allocates=False)
def pick(
    score: Floats, rows: Integers, columns: Integers, rule: Rule, best: Floats
) -> tuple[int, int]:
    """The cheapest pair of the most urgent line. `best` is room for `rule.depth` scores.

    Only lines of the shorter side are urgent, since the others need not get a pair at all.
    """
    urgency, row, column = (-1, -np.inf, -np.inf), UNASSIGNED, UNASSIGNED
    if len(columns) <= len(rows):
        urgency, column, row = _most_urgent(score.T, columns, rows, best)
    if len(rows) < len(columns) or (rule.both_sides and len(rows) == len(columns)):
        row_urgency, urgent_row, its_column = _most_urgent(score, rows, columns, best)
        if row_urgency > urgency:
            return urgent_row, its_column
    return row, column


@inner_kernel
def _subtract_means(score: Floats, lines: Integers, across: Integers) -> None:
    for line in lines:
        total, count = 0.0, 0
        for other in across:
            if score[line, other] < np.inf:
                total, count = total + score[line, other], count + 1
        mean = total / max(count, 1)
        if abs(mean) < np.inf:
            for other in across:
                score[line, other] -= mean


@inner_kernel
def _most_urgent(
    score: Floats, lines: Integers, across: Integers, best: Floats
) -> tuple[tuple[int, float, float], int, int]:
    """Fewest options left, then most regret, then least score; with that line and its partner."""
    most, urgent, partner = (-1, -np.inf, -np.inf), UNASSIGNED, UNASSIGNED
    for line in lines:
        cheapest = _keep_least(score, line, across, best)
        if cheapest == UNASSIGNED:
            continue
        missing, regret = 0, 0.0
        for fallback in best:
            if fallback < np.inf:
                regret += fallback - best[0]
            else:
                missing += 1
        if (missing, regret, -best[0]) > most:
            most, urgent, partner = (missing, regret, -best[0]), line, cheapest
    return most, urgent, partner


@inner_kernel
def _keep_least(score: Floats, line: int, across: Integers, best: Floats) -> int:
    """Fill `best` with the line's least scores in rising order, and say where the least is."""
    for rank in range(len(best)):
        best[rank] = np.inf
    cheapest = UNASSIGNED
    for other in across:
        value, rank = score[line, other], len(best) - 1
        if value < best[rank]:
            while rank > 0 and value < best[rank - 1]:
                best[rank] = best[rank - 1]
                rank -= 1
            best[rank] = value
            if rank == 0:
                cheapest = other
    return cheapest
