"""Matches the titles in a user's header to our column names.

Throughout, "ours" is a name that a reader asks for, and "theirs" is a title in the user's table.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from enum import IntEnum

from data.errors import InputError
from data.mentions import column_setting
from data.tables.choices import Choices, column_name

ID_WORDS = ("id", "code", "number", "no")
UNITS = {"s", "m", "km", "pct"}
NEAR_MISS_SIMILARITY = 0.82  # on difflib's scale, from which a title may misspell one of ours

CellsOf = Callable[[int], Sequence[str]]  # gives the cells of the column at an index


class _Rank(IntEnum):
    """How well a title fits one of our columns, best first. The examples are for `student`."""

    OUR_ID = 0  # student_id
    OUR_WORD = 1  # student
    OTHER_ID = 2  # candidate_no
    SYNONYM = 3  # candidate


def candidates(
    choices: Choices, titles: Sequence[str], ours: str, synonyms: Mapping[str, str] = {}
) -> list[int]:
    """The indices of the titles that may stand for `ours`.

    If the user has named a title for it, only that counts. Otherwise our name and its synonyms
    count, alone or followed by one of `ID_WORDS`, unless the user has named that title for another
    column.
    """
    names = list(map(column_name, titles))
    for name, theirs in choices.columns:
        if name == ours and (places := _named(titles, theirs)):
            return places
    spoken_for = {place for _, theirs in choices.columns for place in _named(titles, theirs)}
    words = [ours, *(theirs for theirs, meant in synonyms.items() if meant == ours)]
    spellings = {(word + end).replace("_", "") for word in words for end in ("", *ID_WORDS)}
    return [
        place
        for place, name in enumerate(names)
        if name.replace("_", "") in spellings and place not in spoken_for
    ]


def match_columns(
    choices: Choices,
    place: str,
    titles: Sequence[str],
    wanted: Sequence[str],
    synonyms: Mapping[str, str] = {},
    cells_of: CellsOf | None = None,
    required: Sequence[str] = (),
) -> dict[str, int]:
    """The index of each wanted column that the header has. An ambiguous header is refused.

    `place` names the header in messages. `cells_of` lets the cells decide where titles alone
    cannot. The user cannot leave out a `required` column.
    """
    left_out = {ours for ours, theirs in choices.columns if not theirs} - set(required)
    found = {
        ours: _choose(place, titles, ours, places, cells_of)
        for ours in wanted
        if ours not in left_out and (places := candidates(choices, titles, ours, synonyms))
    }
    for ours, theirs in choices.columns:
        if ours in wanted and (not theirs or found.get(ours) in _named(titles, theirs)):
            choices.used_columns.add((ours, theirs))
    absent = [ours for ours in wanted if ours not in found and ours not in left_out]
    for index, title in enumerate(titles):
        # Ignoring a misspelt optional column would silently put a default in its place.
        if index in found.values():
            continue
        if meant := _near_misses(column_name(title), absent, cells_of(index) if cells_of else None):
            raise InputError(
                f"{place}: unknown column {title!r}; did you mean {meant[0]!r}? If it holds just "
                f"that, pass {column_setting(meant[0], title)}, "
                f"and to leave it out, {column_setting(meant[0], '')}"
            )
    return found


def _named(titles: Sequence[str], theirs: str) -> list[int]:
    """The indices of the title that a user typed: as it is, or else in any case and spacing."""
    if not theirs:
        return []
    exact = [index for index, title in enumerate(titles) if title == theirs]
    name = column_name(theirs)
    if exact or not name:
        return exact
    return [index for index, title in enumerate(titles) if column_name(title) == name]


def _choose(
    place: str, titles: Sequence[str], ours: str, indices: list[int], cells_of: CellsOf | None
) -> int:
    """Pick one of the columns that may be `ours`, or refuse if the choice could matter.

    Our own word wins over a synonym. An id wins over a name, which two things may share, provided
    that each id has only one name.
    """
    first = indices[0]
    if len(indices) == 1 or (cells_of and all(cells_of(i) == cells_of(first) for i in indices)):
        return first
    if len({titles[index] for index in indices}) < len(indices):
        raise InputError(f"{place}: {len(indices)} columns are named {ours}; rename all but one")
    rank = {index: _rank(titles[index], ours) for index in indices}

    def determines(one: int, other: int) -> bool:
        """Whether rows that agree in one column always agree in the other."""
        if not cells_of:
            return rank[one] < rank[other]
        cells = cells_of(one)
        return len(set(zip(cells, cells_of(other), strict=True))) == len(set(cells))

    def beats(one: int, other: int) -> bool:
        return determines(one, other) and (rank[one] < rank[other] or determines(other, one))

    best, *rivals = sorted(indices, key=rank.__getitem__)
    if rank[best] <= _Rank.OUR_WORD:
        rivals = [index for index in rivals if rank[index] != _Rank.SYNONYM]
    if rank[best] == _Rank.SYNONYM or not all(beats(best, rival) for rival in rivals):
        ways_out = " or ".join(column_setting(ours, titles[index]) for index in (best, *rivals))
        raise InputError(f"{place}: {len(rivals) + 1} columns may be {ours}; pass {ways_out}")
    for rival in rivals:
        # Names that are as distinct as their ids are easier to read in the results.
        if rank[rival] == _Rank.OUR_WORD and determines(rival, best):
            return rival
    return best


def _rank(title: str, ours: str) -> _Rank:
    name = column_name(title)
    if name == ours:
        return _Rank.OUR_WORD
    if not name.endswith(ID_WORDS):
        return _Rank.SYNONYM
    return _Rank.OUR_ID if name.startswith(ours) else _Rank.OTHER_ID


def _near_misses(name: str, absent: Sequence[str], cells: Sequence[str] | None) -> list[str]:
    """The missing optional columns that an unread column may have been meant as.

    Its title may misspell ours (`redy_s`), end in ours (`vehicle_type`), or have our words above
    numbers or times (`ready_min`). An empty column is no near miss, and nor is `period_notes`.
    `cells` is None where they are not known.
    """
    if misspelt := get_close_matches(name, absent, 1, cutoff=NEAR_MISS_SIMILARITY):
        return misspelt if cells is None or any(cells) else []
    words = name.split("_")
    with_our_words = [ours for ours in absent if set(ours.split("_")) - UNITS <= set(words)]
    if cells is None or not with_our_words:
        return with_our_words
    if not any(cells):
        return []
    if any(re.match(r"\W*\d|\w+ \d", cell) for cell in cells):
        return with_our_words
    noun = name.partition("_of_")[0].split("_")[-1]
    return [ours for ours in with_our_words if noun in ours.split("_")]
