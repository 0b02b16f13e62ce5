"""What the readers of an office's tables share."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from data import InputError, Table, TableSource, note, read_table
from data.formats import toronto
from data.tables.columns import look
from data.words import counted
from sim.exams.calendar import HEADER_SYNONYMS

T = TypeVar("T")

EXAM_WORDS = ("exam", "module", "course")
# Titles that stand for ours only where a table has no plainer one.
STUDENT_FALLBACKS = dict.fromkeys(
    [
        "roll",
        "candidate",
        "matric",
        "matriculation",
        "pupil",
        "learner",
        "reg_no",
        "registration_no",
    ],
    "student",
)
EXAM_FALLBACKS = dict.fromkeys(["paper", "subject", "unit_code"], "exam")
YES_OR_NO = {
    **dict.fromkeys(["yes", "y", "true", "1", "x"], 1),
    **dict.fromkeys(["no", "n", "false", "0"], 0),
}
ROOM_SYNONYMS = dict.fromkeys(["room_name", "venue", "hall"], "room")
_TELLS_A_TIME = re.compile(
    r"\d[:./-]\d\d|^(\d+ ?)?([ap]m|morning|afternoon|evening)$", re.IGNORECASE
)


def read_exam_table(
    source: TableSource,
    required: Sequence[str],
    optional: Sequence[str],
    numbered: bool,
    captions: Mapping[str, Sequence[str]] = {},
    more_synonyms: Mapping[str, str] = {},
) -> Table:
    """`numbered` exams are the Toronto benchmark's, where 7 and 0007 are one."""
    synonyms = {**HEADER_SYNONYMS, **dict.fromkeys(EXAM_WORDS[1:], "exam"), **more_synonyms}
    table = read_table(
        source, required, optional, synonyms, captions, STUDENT_FALLBACKS | EXAM_FALLBACKS
    )
    if numbered:
        table.columns["exam"] = list(map(toronto.exam_name, table.columns["exam"]))
    return table


def filled(table: Table, column: str, read: Callable[[Table, str], Sequence[T]]) -> dict[int, T]:
    """The value in each row whose cell is not empty, if there is such a column."""
    rows = [row for row, cell in enumerate(table.columns.get(column, ())) if cell]
    return dict(zip(rows, read(table.rows(rows), column), strict=True)) if rows else {}


def refuse_misspelt(table: Table, column: str, known: Collection[str]) -> None:
    """An id with no enrolment must not seem to misspell one that has some."""
    ids = table.text(column)
    known = set(known)
    unlisted = {look(name).lstrip("0"): name for name in known - set(ids)}
    unknown = [name for name in ids if name not in known]
    for name in unknown:
        if meant := unlisted.get(look(name).lstrip("0")):
            how = "with other leading zeros, case or spaces"
            raise table.error(ids.index(name), f"{column} {name!r} looks like {meant!r} {how}")
    if len(unknown) == len(ids):
        raise InputError(
            f"{table.source}: no {column} here is in the enrolments, such as {ids[0]!r}"
        )


def known_rows(table: Table, column: str, known: Mapping[str, int]) -> dict[int, int]:
    """Rows with no enrolment are left out, unless one seems to misspell an id that has some."""
    refuse_misspelt(table, column, known)
    ids = table.text(column)
    if unknown := [name for name in ids if name not in known]:
        count = counted(len(set(unknown)), column)
        note(table.source, f"left out {count} with no enrolment, such as {unknown[0]!r}")
    return {row: known[name] for row, name in enumerate(ids) if name in known}


def refuse_dates_without_calendar(table: Table, has_dates: bool) -> None:
    if not has_dates and any(any(table.columns.get(c, ())) for c in ("date", "start", "end")):
        raise InputError(f"{table.source}: dates and times need a `calendar`")


def refuse_unread_times(table: Table, columns_read: str) -> None:
    """To pass over a date or a time would change the rule that the user meant."""
    for title, cell in table.others.items():
        if _TELLS_A_TIME.search(cell):
            raise InputError(
                f"{table.source}: column {title!r} has {cell!r}, but only {columns_read} "
                "are read; use those, or delete it"
            )
