"""What the readers of an office's tables share."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeVar

from data import InputError, Table, TableSource, note, read_table
from data.formats import toronto
from data.tables.columns import look
from data.words import counted
from sim.exams.files.calendar_table import HEADER_SYNONYMS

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
SEPARATE_SYNONYMS = dict.fromkeys(["separate", "separate_rooms", "separate_venue"], "separate_room")
KIND_SYNONYMS = dict.fromkeys(["room_type", "kind_of_room", "type_of_room"], "room_kind")


def read_exam_table(
    source: TableSource,
    required: Sequence[str],
    optional: Sequence[str],
    numbered: bool,
    captions: Mapping[str, Sequence[str]] = {},
    more_synonyms: Mapping[str, str] = {},
) -> Table:
    """`read_table`, with the titles that offices use for students, exams and times."""
    synonyms = {**HEADER_SYNONYMS, **dict.fromkeys(EXAM_WORDS[1:], "exam"), **more_synonyms}
    table = read_table(
        source, required, optional, synonyms, captions, STUDENT_FALLBACKS | EXAM_FALLBACKS
    )
    if numbered:
        table.columns["exam"] = list(map(toronto.exam_name, table.columns["exam"]))
    return table


def filled(table: Table, column: str, read: Callable[[Table, str], Sequence[T]]) -> dict[int, T]:
    """Read only the cells of a column that are not empty. Returns their values by row."""
    rows = [row for row, cell in enumerate(table.columns.get(column, ())) if cell]
    if not rows:
        return {}
    return dict(zip(rows, read(table.rows(rows), column), strict=True))


def yes_or_no(table: Table, column: str) -> list[bool]:
    return (table.look_up(column, YES_OR_NO, any_case=True) > 0).tolist()


def rows_with_yes(table: Table, column: str) -> set[int]:
    """An empty cell, or no such column, means no."""
    return {row for row, is_yes in filled(table, column, yes_or_no).items() if is_yes}


def listed_in(cell: str) -> list[str]:
    """The items of a cell such as "laboratory; accessible"."""
    return [item.strip() for item in re.split("[,;|]", cell) if item.strip()]


def refuse_misspelt(table: Table, column: str, known: Collection[str]) -> None:
    """Refuse an unknown id that looks like a known one which the table lacks, as 7 does 007.

    A table with no known id at all is refused too, since it must belong to another problem.
    """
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
    """For each row whose id is `known`, that id's number. The other rows are left out."""
    refuse_misspelt(table, column, known)
    ids = table.text(column)
    if unknown := [name for name in ids if name not in known]:
        count = counted(len(set(unknown)), column)
        note(table.source, f"left out {count} with no enrolment, such as {unknown[0]!r}")
    return {row: known[name] for row, name in enumerate(ids) if name in known}


def refuse_dates_without_calendar(table: Table, has_dates: bool) -> None:
    if not has_dates and any(any(table.columns.get(c, ())) for c in ("date", "start", "end")):
        raise InputError(f"{table.source}: dates and times need a `calendar`")
