"""Read the times at which rooms are unavailable, and work out what they leave of each period."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from data import Table, TableSource, note, read_table
from data.words import counted
from sim.exams.calendar import LONGEST_BREAK, Period
from sim.exams.files.spans import RULE_SYNONYMS, SPAN_COLUMNS, Span, read_spans
from sim.exams.files.tables import ROOM_SYNONYMS
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room


def with_closures(problem: ExamProblem, rooms: Sequence[Room], source: TableSource) -> list[Room]:
    """The rooms with their closures. One that closes in a period can still take a short exam."""
    open_for: list[dict[int, int]] = [{} for _ in rooms]
    for room, period, minutes in _closures(problem, rooms, source):
        open_for[room][period] = min(minutes, open_for[room].get(period, minutes))
    return [
        replace(
            room,
            closed=frozenset(period for period, minutes in minutes_left.items() if not minutes),
            closes_after={period: minutes for period, minutes in minutes_left.items() if minutes},
        )
        for room, minutes_left in zip(rooms, open_for, strict=True)
    ]


def _closures(
    problem: ExamProblem, rooms: Sequence[Room], source: TableSource
) -> Iterator[tuple[int, int, int]]:
    """Each row's room, with each period that it overlaps and the minutes that it leaves of that."""
    synonyms = RULE_SYNONYMS | ROOM_SYNONYMS
    table = read_table(source, ["room"], SPAN_COLUMNS, synonyms)
    times = read_spans(problem, table, {period.start.date() for period in problem.periods})
    room_numbers = {room.name: number for number, room in enumerate(rooms)}
    rows_without_period = 0
    for row, room in enumerate(table.look_up("room", room_numbers).tolist()):
        when = times[row]
        periods = _periods_closed(problem, table, row, when)
        if not when.is_stretch:
            # As in the other tables, a date and a start name the period that begins then.
            beginning = {n: each for n, each in periods.items() if each.start.time() == when.start}
            if 0 < len(beginning) < len(periods):
                note(
                    source,
                    "a start at which a period begins closes that period only; to close a room "
                    "for the rest of the day, add a column end, and leave its cell empty",
                )
            periods = beginning or periods
        if not periods:
            rows_without_period += 1
        for number, period in periods.items():
            closing, _ = when.on_day_of(period)
            yield room, number, max(0, (closing - period.start) // timedelta(minutes=1))
    if rows_without_period:
        note(source, f"no period overlaps {counted(rows_without_period, 'row')}")


def _periods_closed(problem: ExamProblem, table: Table, row: int, when: Span) -> dict[int, Period]:
    """The periods that the row overlaps, by their numbers."""
    for day in filter(None, (when.day, when.last_day)):
        # A long closure may begin or end far away, provided that it reaches the calendar.
        is_far = all(abs(day - p.start.date()) > LONGEST_BREAK for p in problem.periods)
        if is_far and not when.overlapped(problem):
            raise table.error(row, f"{day} is far from the calendar; a wrong year?")
    periods = when.overlapped(problem)
    if not periods and when.period is not None:
        raise table.error(row, "the period does not fit the rest of the row")
    return periods
