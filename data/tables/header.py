"""Which of a header's titles is which of our columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from data.errors import InputError
from data.mentions import column_setting
from data.tables.choices import Choices, column_name

ID_WORDS = ("id", "code", "number", "no")
UNITS = {"s", "m", "km", "pct"}
_OUR_ID, _OUR_WORD, _OTHER_ID, _SYNONYM = range(4)


def candidates(
    choices: Choices, titles: Sequence[str], ours: str, synonyms: Mapping[str, str] = {}
) -> list[int]:
    """The places of the titles that may be `ours`: those that the user named, if any are here."""
    names = list(map(column_name, titles))
    for pair in choices.columns:
        if pair[0] == ours and (places := _named(titles, pair[1])):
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
    cells_of: Callable[[int], Sequence[str]] | None = None,
    required: Sequence[str] = (),
) -> dict[str, int]:
    """The position of each wanted column that is there. A header with two readings is refused."""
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
    exact = [place for place, title in enumerate(titles) if theirs and title == theirs]
    name = column_name(theirs)
    return exact or [place for place, t in enumerate(titles) if name and column_name(t) == name]


def _choose(
    place: str,
    titles: Sequence[str],
    ours: str,
    places: list[int],
    cells_of: Callable[[int], Sequence[str]] | None,
) -> int:
    """Our own word wins over a synonym, and an id over a name, which two things may share."""
    if len(places) == 1 or (cells_of and all(cells_of(i) == cells_of(places[0]) for i in places)):
        return places[0]

    def rank(index: int) -> int:
        name = column_name(titles[index])
        if name == ours:
            return _OUR_WORD
        if not name.endswith(ID_WORDS):
            return _SYNONYM
        return _OUR_ID if name.startswith(ours) else _OTHER_ID

    def settles(one: int, other: int) -> bool:
        """Whether rows that agree in one column always agree in the other."""
        if not cells_of:
            return rank(one) < rank(other)
        cells = cells_of(one)
        return len(set(zip(cells, cells_of(other), strict=True))) == len(set(cells))

    if len({titles[index] for index in places}) < len(places):
        raise InputError(f"{place}: {len(places)} columns are named {ours}; rename all but one")
    best, *others = sorted(places, key=rank)
    rivals = [i for i in others if rank(i) != _SYNONYM or rank(best) > _OUR_WORD]
    if rank(best) != _SYNONYM and all(
        settles(best, other) and (rank(other) > rank(best) or settles(other, best))
        for other in rivals
    ):
        return next((i for i in rivals if rank(i) == _OUR_WORD and settles(i, best)), best)
    settled = " or ".join(column_setting(ours, titles[index]) for index in (best, *rivals))
    raise InputError(f"{place}: {len(rivals) + 1} columns may be {ours}; pass {settled}")


def _near_misses(name: str, absent: Sequence[str], cells: Sequence[str] | None) -> list[str]:
    """The absent columns that an unread one may be, given its name and any cells that are known.

    It may misspell ours, or end in it (`vehicle_type`), or have our words over numbers or times
    (`ready_min`). An empty column is none of ours, and nor is `period_notes`.
    """
    if misspelt := get_close_matches(name, absent, 1, cutoff=0.82):
        return misspelt if cells is None or any(cells) else []
    words = name.split("_")
    worded = [ours for ours in absent if set(ours.split("_")) - UNITS <= set(words)]
    if cells is None or not worded:
        return worded
    if not any(cells):
        return []
    if any(re.match(r"\W*\d|\w+ \d", cell) for cell in cells):
        return worded
    noun = name.partition("_of_")[0].split("_")[-1]
    return [ours for ours in worded if noun in ours.split("_")]
