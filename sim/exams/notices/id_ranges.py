"""Which student ids sit in which room of a split exam, in a form that can be made public.

A range that ran from one student's id to another's would publish that those two take the exam.
So each range ends at a cut, which lies somewhere in the gap between two students' ids.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby, pairwise
from typing import NamedTuple

FEWEST_BETWEEN_CUTS = 3  # two cuts around fewer students would point at them
MOST_RANGES_A_ROOM = 2  # on average; more are too hard to read

_DIGITS = re.compile("([0-9]{1,30})")


class IdRange(NamedTuple):
    first: str | None  # None if it begins with the lowest ids
    end: str | None  # the first id after it; None if it has the highest


def id_order(name: str) -> list[str | int]:
    """The order in which people look ids up: alphabetical, but with S9 before S10."""
    pieces = _DIGITS.split(name.casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def id_ranges(room_of: Mapping[str, str]) -> dict[str, list[IdRange]]:
    """Each room's ranges, given each student's room. There are none if they would expose anyone."""
    in_order = sorted(room_of, key=id_order)
    runs = [list(run) for _, run in groupby(in_order, room_of.__getitem__)]
    if not runs or len(runs) > MOST_RANGES_A_ROOM * len(set(room_of.values())):
        return {}
    cuts = [_cut(one[-1], other[0]) for one, other in pairwise(runs)]
    if None in cuts or any(len(run) < FEWEST_BETWEEN_CUTS for run in runs[1:-1]):
        return {}
    ranges = defaultdict(list)
    for run, ends in zip(runs, pairwise([None, *cuts, None]), strict=True):
        ranges[room_of[run[0]]].append(IdRange(*ends))
    return dict(ranges)


def _cut(lower: str, higher: str) -> str | None:
    """Text that sorts after one id, and not after the next.

    Where they first differ in a number, it is the number halfway between. A reader cannot tell
    whether that is anyone's. Otherwise it is the first letters of the higher id, and never all.
    """
    low, high = id_order(lower), id_order(higher)
    pieces = _DIGITS.split(higher)
    for place, (one, other) in enumerate(zip(low, high, strict=False)):
        if one == other:
            continue
        if isinstance(one, int) and isinstance(other, int):
            width = min(len(pieces[place]), len(_DIGITS.split(lower)[place]))
            return "".join(pieces[:place]) + str((one + other + 1) // 2).zfill(width)
        break
    starts = (higher[:length] for length in range(1, len(higher)))
    return next((start for start in starts if low < id_order(start) <= high), None)
