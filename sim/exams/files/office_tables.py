"""What an office says of its exams, of links between them, and of students' extra time."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from data import InputError, Table, TableSource, note, read_table
from data.formats import toronto
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.days import minutes
from sim.exams.files.enrolments import TITLES, refuse_unread_lengths
from sim.exams.files.room_tables import MAX_ROOMS
from sim.exams.files.tables import (
    EXAM_WORDS,
    STUDENT_FALLBACKS,
    YES_OR_NO,
    filled,
    known_rows,
    read_exam_table,
)
from sim.exams.problem import ExamProblem

LINKS = ("together", "apart", "before", "after")
LEAST_EXTRA_PCT, MOST_EXTRA_PCT = 5, 300
_EXAM_SYNONYMS = {"exclusive": "alone", "own_room": "alone", "sharing": "share", "shared": "share"}
_LINK_SYNONYMS = {f"other_{word}": "other" for word in EXAM_WORDS}
_EXTRA_SYNONYMS = dict.fromkeys(["extra", "extra_time", "extra_time_pct"], "extra_pct")


@dataclass(frozen=True)
class ExamDetails:
    """By the exam's name, since they are read before the enrolments."""

    table: Table | None = None
    minutes: Mapping[str, float] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    alone: frozenset[str] = frozenset()
    most_rooms: Mapping[str, int] = field(default_factory=dict)


def read_exam_details(source: TableSource, numbered: bool) -> ExamDetails:
    optional = ["minutes", "alone", "share", "split", "max_rooms"]
    table = read_exam_table(source, ["exam"], optional, numbered, {"title": TITLES}, _EXAM_SYNONYMS)
    refuse_unread_lengths(table)
    names = table.names("exam")
    alone, share, split = (filled(table, name, _yes_or_no) for name in ("alone", "share", "split"))
    most = filled(table, "max_rooms", lambda t, c: t.numbers(c, 1, MAX_ROOMS).tolist())
    for row in range(len(table)):
        if row in alone and alone[row] == share.get(row):
            raise table.error(row, "alone and share disagree")
        if row in most and most[row] % 1:
            raise table.error(row, f"max_rooms {most[row]:g} is not a whole number")
        if row in most and row in split and split[row] != (most[row] > 1):
            raise table.error(row, "split and max_rooms disagree")
    most |= {row: 1 for row, may in split.items() if not may}
    alone |= {row: not may for row, may in share.items()}
    return ExamDetails(
        table,
        {names[row]: length for row, length in filled(table, "minutes", minutes).items()},
        {names[row]: title for row, title in filled(table, "title", Table.text).items()},
        frozenset(names[row] for row in alone if alone[row]),
        {names[row]: int(rooms) for row, rooms in most.items()},
    )


def _yes_or_no(table: Table, column: str) -> list[bool]:
    return (table.look_up(column, YES_OR_NO, any_case=True) > 0).tolist()


def read_links(
    problem: ExamProblem, source: TableSource, numbered: bool
) -> dict[str, list[tuple[int, int]]]:
    """The pairs of exams that are `together`, `apart` and `in_order`."""
    table = read_exam_table(source, ["exam", "rule", "other"], (), numbered, {}, _LINK_SYNONYMS)
    if numbered:
        table.columns["other"] = list(map(toronto.exam_name, table.columns["other"]))
    kinds = table.look_up("rule", {word: kind for kind, word in enumerate(LINKS)}, any_case=True)
    exams, others = (table.look_up(c, problem.exam_numbers).tolist() for c in ("exam", "other"))
    pairs: dict[str, list[tuple[int, int]]] = {word: [] for word in LINKS}
    for row, (exam, kind, other) in enumerate(zip(exams, kinds, others, strict=True)):
        if exam == other:
            raise table.error(row, f"{problem.exams[exam]} is linked to itself")
        pairs[LINKS[kind]].append((exam, other))
    in_order = pairs["before"] + [(other, exam) for exam, other in pairs["after"]]
    return {"together": pairs["together"], "apart": pairs["apart"], "in_order": in_order}


def read_extra_time(problem: ExamProblem, source: TableSource) -> dict[int, float]:
    """The share of an exam's length that each student has on top of it."""
    if not problem.minutes:
        raise InputError(f"{source}: extra time needs a `calendar`, and the exams' minutes")
    table = read_table(source, ["student", "extra_pct"], (), _EXTRA_SYNONYMS, {}, STUDENT_FALLBACKS)
    for title in table.others:
        if column_name(title).split("_")[0] in EXAM_WORDS[:2]:
            raise InputError(f"{source}: extra time holds for every exam; delete {title!r}")
    table.names("student")
    number = {name: index for index, name in enumerate(problem.enrolments.students)}
    cells = [cell.removesuffix("%").strip() for cell in table.columns["extra_pct"]]
    pcts = replace(table, columns={"extra_pct": cells}).numbers("extra_pct", 0, MOST_EXTRA_PCT)
    title, is_bare = table.titles["extra_pct"], cells == table.columns["extra_pct"]
    if is_bare and pcts.max() <= 1 and (pcts % 1).any():
        note(source, "extra_pct holds shares, as a spreadsheet stores them, so 0.25 is 25%")
        pcts *= 100
    elif is_bare and not (
        re.search("%|pct", title.lower()) or source.choices.names_column("extra_pct")
    ):
        raise InputError(
            f"{source}: {title!r} may hold minutes or percentages; "
            f"if percentages, pass {column_setting('extra_pct', title)}"
        )
    if (doubtful := (pcts > 0) & (pcts < LEAST_EXTRA_PCT)).any():
        row = doubtful.argmax()
        raise table.error(row, f"extra_pct {cells[row]} is no percentage; a quarter more is 25")
    rows = known_rows(table, "student", number)
    return {student: float(pcts[row]) / 100 for row, student in rows.items() if pcts[row]}
