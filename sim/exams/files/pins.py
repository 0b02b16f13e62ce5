"""Read the times and rooms to which exams are pinned, and the times that are forbidden to them."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date, timedelta

from data import Table, TableSource, note
from data.words import counted
from sim.exams.files.room_pins import ROOM_COLUMNS, read_room_pins, rooms_named
from sim.exams.files.spans import RULE_SYNONYMS, SPAN_COLUMNS, Span, read_spans
from sim.exams.files.tables import KIND_SYNONYMS, ROOM_SYNONYMS, SEPARATE_SYNONYMS, read_exam_table
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem

NEAR_THE_CALENDAR = [timedelta(days) for days in range(-7, 8)]


def with_pins(problem: RoomProblem, source: TableSource, numbered: bool) -> RoomProblem:
    synonyms = RULE_SYNONYMS | ROOM_SYNONYMS | KIND_SYNONYMS | SEPARATE_SYNONYMS
    optional = [*SPAN_COLUMNS, *ROOM_COLUMNS, "separate_room"]
    table = read_exam_table(
        source, ["exam"], optional, numbered, {}, synonyms | {"building_name": "building"}
    )
    pinned = _pinned_periods(problem, table)
    return replace(problem, pinned=pinned, room_pins=read_room_pins(problem, table))


def _pinned_periods(problem: ExamProblem, table: Table) -> dict[int, frozenset[int]]:
    """The periods that each pinned exam may have. They must fit all of its rows."""
    possible_days = {period.start.date() for period in problem.periods}
    spans = read_spans(
        problem, table, possible_days, are_pins=True, may_be_empty=rooms_named(table)
    )
    pinned: dict[int, frozenset[int]] = {}
    for row, exam in enumerate(table.look_up("exam", problem.exam_numbers).tolist()):
        if spans[row].is_empty:
            continue
        periods = _periods_named(problem, table, row, spans[row], possible_days)
        if spans[row].is_stretch:
            periods = _periods_within(problem, exam, spans[row])
            if not periods:
                raise table.error(row, f"no period puts {problem.exams[exam]} within these times")
        pinned[exam] = pinned.get(exam, periods) & periods
    return pinned


def read_forbidden(
    problem: ExamProblem, source: TableSource, numbered: bool
) -> dict[int, frozenset[int]]:
    """The periods that each exam may not have. They are those that any of its rows overlaps."""
    table = read_exam_table(source, ["exam"], SPAN_COLUMNS, numbered, {}, RULE_SYNONYMS)
    # A forbidden day need have no periods, like a Saturday.
    possible_days = {p.start.date() + shift for p in problem.periods for shift in NEAR_THE_CALENDAR}
    spans = read_spans(problem, table, possible_days)
    forbidden: dict[int, frozenset[int]] = {}
    rows_without_period = 0
    for row, exam in enumerate(table.look_up("exam", problem.exam_numbers).tolist()):
        periods = _periods_named(problem, table, row, spans[row], possible_days)
        if spans[row].is_stretch:
            periods = frozenset(spans[row].overlapped(problem))
        if not periods:
            rows_without_period += 1
        forbidden[exam] = forbidden.get(exam, periods) | periods
    if rows_without_period:
        note(source, f"no period overlaps {counted(rows_without_period, 'row')}")
    return forbidden


def _periods_named(
    problem: ExamProblem, table: Table, row: int, span: Span, possible_days: Collection[date]
) -> frozenset[int]:
    """The periods that the row's cells name, which must agree. A stretch's start names none."""
    # For each column, the row's value, and the value that each period has.
    columns: dict[str, tuple[object, list[object]]] = {
        "period": (span.period, list(range(len(problem.periods)))),
    }
    if not span.last_day:
        columns["date"] = span.day, [period.start.date() for period in problem.periods]
    if not span.is_stretch:
        columns["start"] = span.start, [period.start.time() for period in problem.periods]
    so_far = frozenset(range(len(problem.periods)))
    if span.day and span.last_day:
        days = (period.start.date() for period in problem.periods)
        so_far = frozenset(p for p, day in enumerate(days) if span.day <= day <= span.last_day)
        if not (so_far or {span.day, span.last_day} & set(possible_days)):
            raise table.error(row, f"no period lies from {span.day} to {span.last_day}")
    for column, (value, of_periods) in columns.items():
        if value is None:
            continue
        fits = frozenset(period for period, own in enumerate(of_periods) if own == value)
        if not fits and value not in possible_days:
            raise table.error(row, f"no period fits the {column} {table.columns[column][row]!r}")
        is_free_day = not fits and span.period is None
        if so_far and not so_far & fits and not is_free_day:
            cell = f"the {column} {table.columns[column][row]!r}"
            raise table.error(row, f"no period fits both {cell} and the rest of the row")
        so_far &= fits
    return so_far


def _periods_within(problem: ExamProblem, exam: int, span: Span) -> frozenset[int]:
    """The periods in which the exam would start and end within the span.

    One that begins with the span always counts, so that a timetable serves as pins even after an
    exam's length has changed.
    """
    within = set()
    for number, period in span.overlapped(problem).items():
        first, last = span.on_day_of(period)
        end = period.start + timedelta(minutes=problem.minutes.get(exam, period.minutes))
        if period.start == first or (first < period.start and end <= last):
            within.add(number)
    return frozenset(within)
