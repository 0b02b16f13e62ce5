"""Choose the pair that a construction heuristic takes next.

A line is a row or a column. A line's regret is how much more its next-best pairs cost than its best
one. The line with the most regret is served first, since it loses most by waiting.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from matching.costs import UNASSIGNED
from matching.instances import Floats, Integers


class RegretRule(NamedTuple):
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
    score: Floats, rows: Integers, columns: Integers, rule: RegretRule, best: Floats
) -> tuple[int, int]:
    """The row and column of the most urgent line's cheapest pair, or UNASSIGNED twice.

    Only the lines of the shorter side compete, since the others need not get a pair at all. `best`
    is working space for `rule.depth` scores.
    """
    urgency = (-1, -np.inf, -np.inf)
    row = column = UNASSIGNED
    if len(columns) <= len(rows):
        urgency, column, row = _most_urgent(score.T, columns, rows, best)
    if len(rows) < len(columns) or (rule.both_sides and len(rows) == len(columns)):
        row_urgency, urgent_row, its_column = _most_urgent(score, rows, columns, best)
        if row_urgency > urgency:
            return urgent_row, its_column
    return row, column


@inner_kernel
def _subtract_means(score: Floats, lines: Integers, others: Integers) -> None:
    for line in lines:
        total, count = 0.0, 0
        for other in others:
            if score[line, other] < np.inf:
                total += score[line, other]
                count += 1
        mean = total / max(count, 1)
        if abs(mean) < np.inf:
            for other in others:
                score[line, other] -= mean


@inner_kernel
def _most_urgent(
    score: Floats, lines: Integers, others: Integers, best: Floats
) -> tuple[tuple[int, float, float], int, int]:
    """The greatest urgency, the line that has it, and the other end of its cheapest pair.

    Urgencies are compared as tuples: the line with the fewest options left comes first, then the
    one with the most regret, and then the one with the cheapest pair.
    """
    greatest_urgency = (-1, -np.inf, -np.inf)
    urgent = partner = UNASSIGNED
    for line in lines:
        cheapest = _least_scores(score, line, others, best)
        if cheapest == UNASSIGNED:
            continue
        missing, regret = 0, 0.0
        for fallback in best:
            if fallback < np.inf:
                regret += fallback - best[0]
            else:
                missing += 1
        urgency = (missing, regret, -best[0])
        if urgency > greatest_urgency:
            greatest_urgency = urgency
            urgent, partner = line, cheapest
    return greatest_urgency, urgent, partner


@inner_kernel
def _least_scores(score: Floats, line: int, others: Integers, best: Floats) -> int:
    """Fill `best` with the line's least scores in rising order, and say where the least is."""
    for rank in range(len(best)):
        best[rank] = np.inf
    cheapest = UNASSIGNED
    for other in others:
        value, rank = score[line, other], len(best) - 1
        if value < best[rank]:
            while rank > 0 and value < best[rank - 1]:
                best[rank] = best[rank - 1]
                rank -= 1
            best[rank] = value
            if rank == 0:
                cheapest = other
    return cheapest
