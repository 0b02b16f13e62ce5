"""Read whole timetables: one to check, or the earlier one of a replan."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from data import InputError, Table, TableSource
from data.formats import toronto
from data.tables.days import clocks, days
from data.tables.sources import TableFile
from data.words import counted
from sim.exams.calendar import LONGEST_BREAK
from sim.exams.files.tables import (
    ROOM_SYNONYMS,
    SEPARATE_SYNONYMS,
    filled,
    known_rows,
    read_exam_table,
    rows_with_yes,
)
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem, Seating

# Columns of a timetable that `solve` wrote, which bear on what a replan publishes and on no rule.
PUBLISHED_COLUMNS = {name: [name] for name in ("title", "end", "change", "calendar_id")}


class RowTime(NamedTuple):
    """The time that one row of a timetable gives."""

    period: int  # -1 if the problem has no such period
    start: datetime | None  # if the problem has dates
    when: str  # as it is shown to people


class Entry(NamedTuple):
    """What a timetable's rows say of one exam."""

    period: int
    start: datetime | None
    when: str
    rooms: dict[str, int]  # its students in each
    separate: set[str]  # those of the rooms that are marked as separate


def rooms_by_cohort(
    problem: RoomProblem, exam: int, entry: Entry, keeps_all: bool = True
) -> dict[int, dict[str, int]]:
    """Share an exam's rooms between its cohorts, by which are marked as separate.

    If it has only one cohort, that takes them all. Without `keeps_all`, it leaves out those that
    were the other kind of cohort's, provided that some remain.
    """
    found = {}
    for cohort in problem.cohorts_of[exam]:
        is_separate = problem.cohorts[cohort].is_separate
        found[cohort] = {
            r: n for r, n in entry.rooms.items() if (r in entry.separate) == is_separate
        }
    if len(found) == 1 and (keeps_all or not found[exam]):
        return {exam: entry.rooms}
    return found


def read_timetable(
    problem: ExamProblem, source: TableSource, numbered: bool
) -> tuple[list[int], list[Seating]]:
    """The period of every exam, and the rooms of every cohort if the problem has any."""
    table = _timetable_table(problem, source, numbered)
    rooms = _room_numbers(problem)
    exams = table.look_up("exam", problem.exam_numbers)
    periods = _periods(problem, table)
    if -1 in periods:
        cause = f"none of the {len(problem.periods)} periods"
        if not (problem.periods_are_named or _is_dated(problem, table)):
            cause += ", counted from 0"
        raise table.error(periods.index(-1), cause)
    if {"period", "date", "start"} <= set(table.columns):
        _check_agreement(problem, table, periods)
    if missing := set(range(len(problem.exams))) - set(exams):
        raise InputError(
            f"{source}: {counted(len(missing), 'exam')} with no period, "
            f"such as {problem.exams[min(missing)]!r}"
        )
    if rooms:
        if "room" not in table:
            raise InputError(f"{source}: there is no column room, to check against `rooms`")
        table.look_up("room", rooms)
    found = _entries(problem, table, dict(enumerate(exams.tolist())))
    entries = [found[exam] for exam in range(len(problem.exams))]
    seatings: list[Seating] = []
    if isinstance(problem, RoomProblem):
        seatings = [{} for _ in problem.cohorts]
        for exam, entry in enumerate(entries):
            for cohort, own in rooms_by_cohort(problem, exam, entry).items():
                seatings[cohort] = {rooms[name]: students for name, students in own.items()}
    return [entry.period for entry in entries], seatings


def _check_agreement(problem: ExamProblem, table: Table, periods: list[int]) -> None:
    """Refuse a row whose period and date differ, as happens when only one is edited by hand."""
    rows = zip(*(table.columns[column] for column in ("period", "date", "start")), strict=True)
    period_at: dict[tuple[str, str], str] = {}
    for row, (name, date, start) in enumerate(rows):
        if problem.has_dates:
            meant = problem.periods[periods[row]].name
        else:
            meant = period_at.setdefault((date, start), name)
        if name and date and name != meant:
            raise table.error(
                row,
                f"{date} {start} is period {meant}, not {name}; "
                "correct one of them, or delete the column that is out of date",
            )


def read_earlier(
    problem: ExamProblem, source: TableSource, numbered: bool
) -> tuple[Table, dict[int, Entry]]:
    """A replan's earlier timetable. Its exams, rooms and dates may be gone from the problem."""
    table = _timetable_table(problem, source, numbered, PUBLISHED_COLUMNS)
    entries = _entries(problem, table, known_rows(table, "exam", problem.exam_numbers))
    first = min(period.start for period in problem.periods)
    if not any(
        entry.period >= 0 or (entry.start and abs(entry.start - first) <= LONGEST_BREAK)
        for entry in entries.values()
    ):
        raise InputError(f"{source}: no row has both an exam and a period of this problem")
    return table, entries


def row_times(problem: ExamProblem, table: Table) -> list[RowTime]:
    """The time of each row. A list of students has few different times, so each is read once."""
    _require_times(problem, table)
    columns = [table.columns[name] for name in ("period", "date", "start") if name in table]
    cells = list(zip(*columns, strict=True))
    first_rows: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(cells):
        first_rows.setdefault(key, row)
    distinct = table.rows(list(first_rows.values()))
    starts = _starts(problem, distinct)
    times = {}
    for row, (key, period) in enumerate(zip(first_rows, _periods(problem, distinct), strict=True)):
        if starts:
            times[key] = RowTime(period, starts[row], f"{starts[row]:%Y-%m-%d %H:%M}")
        elif period < 0:
            times[key] = RowTime(period, None, f"period {distinct.columns['period'][row]}")
        else:
            start = problem.periods[period].start if problem.has_dates else None
            times[key] = RowTime(period, start, problem.period_name(period))
    return [times[key] for key in cells]


def _entries(problem: ExamProblem, table: Table, exam_of_row: dict[int, int]) -> dict[int, Entry]:
    """Gather each exam's rows. It has one for each of its rooms, and all must give one time."""
    times = row_times(problem, table)
    rooms = filled(table, "room", Table.text)
    students = filled(table, "students", lambda t, c: t.whole_numbers(c).astype(int).tolist())
    separate = rows_with_yes(table, "separate_room")
    entries: dict[int, Entry] = {}
    first_row: dict[int, int] = {}
    for row, exam in exam_of_row.items():
        name = problem.exams[exam]
        first = first_row.setdefault(exam, row)
        entry = Entry(*times[row], {}, set())
        known = entries.setdefault(exam, entry)
        if known.when != entry.when or rooms.get(row) in known.rooms:
            raise table.error(row, f"exam {name!r} is already in row {table.row_numbers[first]}")
        if row in rooms:
            if first != row and not {first, row} <= set(students):
                raise table.error(row, f"{name} has several rooms, so give the students in each")
            known.rooms[rooms[row]] = students.get(row, int(problem.enrolments.sizes[exam]))
            if row in separate:
                known.separate.add(rooms[row])
    return entries


def _room_numbers(problem: ExamProblem) -> dict[str, int]:
    rooms = problem.rooms if isinstance(problem, RoomProblem) else ()
    return {room.name: number for number, room in enumerate(rooms)}


def _timetable_table(
    problem: ExamProblem,
    source: TableSource,
    numbered: bool,
    captions: Mapping[str, Sequence[str]] = {},
) -> Table:
    if isinstance(source, TableFile) and source.suffix == ".sol":
        table = toronto.read_solution(source.path)
    else:
        optional = ["period", "date", "start"]
        if _room_numbers(problem):
            optional += ["room", "students", "separate_room"]
        synonyms = ROOM_SYNONYMS | SEPARATE_SYNONYMS
        table = read_exam_table(source, ["exam"], optional, numbered, captions, synonyms)
    _require_times(problem, table)
    table.ids("exam")
    return table


def _require_times(problem: ExamProblem, table: Table) -> None:
    if "period" not in table and not _is_dated(problem, table):
        raise InputError(
            f"{table.source}: there is no column period, nor date and start with a `calendar`"
        )


def _is_dated(problem: ExamProblem, table: Table) -> bool:
    return problem.has_dates and "date" in table and "start" in table


def _starts(problem: ExamProblem, table: Table) -> list[datetime]:
    if not _is_dated(problem, table):
        return []
    dates = days(table, "date", {period.start.date() for period in problem.periods})
    return list(map(datetime.combine, dates, clocks(table, "start")))


def _periods(problem: ExamProblem, table: Table) -> list[int]:
    """Each row's period, or -1. Dates come before numbers, which shift when a calendar changes."""
    if starts := _starts(problem, table):
        period_at = {period.start: index for index, period in enumerate(problem.periods)}
        return [period_at.get(start, -1) for start in starts]
    if problem.periods_are_named:
        place = {period.name: index for index, period in enumerate(problem.periods)}
        return [place.get(name, -1) for name in table.text("period")]
    return [int(p) if p < len(problem.periods) else -1 for p in table.whole_numbers("period")]
