"""Read students' extra time and their needs of a room. Each holds for all of a student's exams."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from data import InputError, Table, TableSource, note, read_table
from data.errors import suggestion
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.columns import look
from data.tables.header import ID_WORDS
from sim.exams.files.tables import (
    KIND_SYNONYMS,
    SEPARATE_SYNONYMS,
    STUDENT_FALLBACKS,
    filled,
    known_rows,
    listed_in,
    rows_with_yes,
)
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem

LEAST_EXTRA_PCT = 5  # less than this must be a factor, such as 1.25
MOST_EXTRA_PCT = 300
_EXTRA_SYNONYMS = dict.fromkeys(["extra", "extra_time", "extra_time_pct"], "extra_pct")
_EVERY_EXAM = {"", "all", "any", "all exams", "all modules", "*"}


class _Needs(NamedTuple):
    """What one row says."""

    extra_pct: float = 0
    is_separate: bool = False
    kinds: frozenset[str] = frozenset()


def with_arrangements(problem: RoomProblem, source: TableSource) -> RoomProblem:
    """Add each student's share of extra time, separate room and kinds of room."""
    table = read_table(
        source,
        ["student", "extra_pct"],
        ["separate_room", "room_kind"],
        _EXTRA_SYNONYMS | SEPARATE_SYNONYMS | KIND_SYNONYMS,
        fallbacks=STUDENT_FALLBACKS,
    )
    exam_column = _exam_column(problem, table)
    if not exam_column:
        table.names("student")  # refuses a student who is there twice
    needs = _needs(problem, table)
    if any(each.extra_pct for each in needs) and not problem.minutes:
        raise InputError(f"{source}: extra time needs a `calendar`, and the exams' minutes")
    student_numbers = {name: index for index, name in enumerate(problem.enrolments.students)}
    rows_of = defaultdict(list)
    for row, student in known_rows(table, "student", student_numbers).items():
        rows_of[student].append(row)
    if exam_column:
        _refuse_differences_by_exam(problem, table, *exam_column, rows_of, needs)
    own = {student: needs[rows[0]] for student, rows in rows_of.items()}
    return replace(
        problem,
        extra_time={s: each.extra_pct / 100 for s, each in own.items() if each.extra_pct},
        separate=frozenset(student for student, each in own.items() if each.is_separate),
        kinds_needed={student: each.kinds for student, each in own.items() if each.kinds},
    )


def _needs(problem: RoomProblem, table: Table) -> list[_Needs]:
    """Each row's. Its extra time may be empty only if it says something about a room."""
    separate = rows_with_yes(table, "separate_room")
    kinds = {
        row: frozenset(listed_in(cell.casefold()))
        for row, cell in filled(table, "room_kind", Table.text).items()
    }
    pcts = filled(table, "extra_pct", lambda rows, _: _percentages(rows))
    if silent := set(range(len(table))) - {*pcts, *separate, *kinds}:
        raise table.error(min(silent), "extra_pct is empty; write 0 for no extra time")
    if (separate or kinds) and not problem.rooms:
        note(table.source, "without `rooms`, nobody gets a separate room or a kind of room")
        separate, kinds = set(), {}
    known = sorted({kind for room in problem.rooms for kind in room.kinds})
    for row, needed in kinds.items():
        if unknown := sorted(needed.difference(known)):
            advice = suggestion(unknown[0], known) if known else "give `rooms` a column kind"
            raise table.error(row, f"no room is of the kind {unknown[0]!r}; {advice}")
    return [
        _Needs(pcts.get(row, 0), row in separate, kinds.get(row, frozenset()))
        for row in range(len(table))
    ]


def _percentages(table: Table) -> list[float]:
    """Read 25, 25% and 0.25 alike, but refuse numbers that may be minutes or factors."""
    cells = [cell.removesuffix("%").strip() for cell in table.columns["extra_pct"]]
    pcts = replace(table, columns={"extra_pct": cells}).numbers("extra_pct", 0, MOST_EXTRA_PCT)
    title = table.titles["extra_pct"]
    is_bare = cells == table.columns["extra_pct"]  # no cell has a percent sign
    if is_bare and pcts.max() <= 1 and (pcts % 1).any():
        note(table.source, "extra_pct holds shares, as a spreadsheet stores them, so 0.25 is 25%")
        pcts *= 100
    elif is_bare and not (
        re.search("%|pct", title.lower()) or table.source.choices.names_column("extra_pct")
    ):
        raise InputError(
            f"{table.source}: {title!r} may hold minutes or percentages; "
            f"if percentages, pass {column_setting('extra_pct', title)}"
        )
    doubtful = (pcts > 0) & (pcts < LEAST_EXTRA_PCT)
    if doubtful.any():
        row = doubtful.argmax()
        raise table.error(row, f"extra_pct {cells[row]} is no percentage; a quarter more is 25")
    return pcts.tolist()


def _exam_column(problem: ExamProblem, table: Table) -> tuple[str, list[str]] | None:
    """The title and cells of a column that says which exams each row is for, if there is one.

    `Module code` is such a column, and `Exam arrangements` is not.
    """
    for title, cells in table.unread():
        first, *rest = column_name(title).split("_")
        if first.removesuffix("s") in ("exam", "module"):
            if set(rest) <= {*ID_WORDS, "codes", "name", "title"}:
                return title, cells
            if not problem.exam_numbers.keys().isdisjoint(cells):
                return title, cells
    return None


def _refuse_differences_by_exam(
    problem: ExamProblem,
    table: Table,
    title: str,
    cells: list[str],
    rows_of: Mapping[int, list[int]],
    needs: list[_Needs],
) -> None:
    """The column of exams can be ignored only if each student has the same needs in all theirs."""
    advice = f"arrangements hold for every exam of a student; if that is meant, delete {title!r}"
    for student, rows in rows_of.items():
        who = f"student {problem.enrolments.students[student]!r}"
        for row in rows:
            if needs[row] != needs[rows[0]]:
                raise table.error(row, f"{who} has two different arrangements, but {advice}")
        if not any(needs[rows[0]]) or any(cells[row].casefold() in _EVERY_EXAM for row in rows):
            continue
        named = {look(name) for row in rows for name in [cells[row], *listed_in(cells[row])]}
        for exam in problem.enrolments.by_student[student]:
            code = problem.exams[exam]
            if named.isdisjoint([look(code), look(problem.enrolments.titles.get(code, code))]):
                raise table.error(rows[0], f"{who} also sits {code}, and {advice}")
