"""Tables that put exams in periods: pins, forbidden periods, and whole timetables."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from data import InputError, Table, toronto
from data.days import clocks, days
from sim.exams.problem import ExamProblem
from sim.exams.tables import read_exam_table

NEAR_THE_CALENDAR = [timedelta(days) for days in range(-7, 8)]
_TELLS_A_TIME = re.compile(
    r"\d[:./-]\d\d|^(\d+ ?)?([ap]m|morning|afternoon|evening)$", re.IGNORECASE
)


def read_placements(
    problem: ExamProblem, path: Path | None, numbered: bool, may_be_none: bool = False
) -> Iterator[tuple[int, frozenset[int]]]:
    """Each row's exam, with the periods that all its cells fit: a date alone is a whole day.

    With `may_be_none`, a date may also be a day without periods, if it is near one that has some.
    """
    if path is None:
        return
    table = read_exam_table(path, ["exam"], ["period", "date", "start"], numbered)
    _check_columns(problem, table)
    dates = {period.start.date() for period in problem.periods}
    if may_be_none:
        dates = {date + shift for date in dates for shift in NEAR_THE_CALENDAR}
    readers: dict[str, tuple[Callable[[Table, str], Sequence[object]], list[object]]] = {
        "period": (Table.text, [period.name for period in problem.periods]),
        "date": (partial(days, among=dates), [period.start.date() for period in problem.periods]),
        "start": (clocks, [period.start.time() for period in problem.periods]),
    }
    fitting: dict[int, frozenset[int]] = {}
    for column, (read, of_periods) in readers.items():
        rows = [row for row, cell in enumerate(table.columns.get(column, ())) if cell]
        for row, value in zip(rows, read(table.rows(rows), column) if rows else (), strict=True):
            fits = frozenset(period for period, its in enumerate(of_periods) if its == value)
            so_far, cell = fitting.get(row, fits), f"the {column} {table.columns[column][row]!r}"
            if not fits and value not in dates:
                raise table.error(row, f"no period fits {cell}")
            if so_far and not so_far & fits:
                raise table.error(row, f"no period fits both {cell} and the rest of the row")
            fitting[row] = so_far & fits
    for row, exam in enumerate(table.look_up("exam", problem.exam_numbers).tolist()):
        if row not in fitting:
            raise table.error(row, "give a period, or a date with or without a start")
        yield exam, fitting[row]


def _check_columns(problem: ExamProblem, table: Table) -> None:
    """To pass over a date or a time would loosen the rule that the user meant."""
    if not problem.has_dates and any(
        table.columns.get("date", []) + table.columns.get("start", [])
    ):
        raise InputError(f"{table.path}: dates and times need a --calendar")
    if "period" in table or _is_dated(problem, table):
        return
    for title, cell in table.others.items():
        if _TELLS_A_TIME.search(cell):
            raise InputError(
                f"{table.path}: column {title!r} has {cell!r}, but only period, date and start "
                "are read; use those, or delete it"
            )


def read_timetable(problem: ExamProblem, path: Path, numbered: bool) -> list[int]:
    """The period of every exam."""
    table = _timetable_table(problem, path, numbered)
    exams, periods = table.look_up("exam", problem.exam_numbers), _periods(problem, table)
    if -1 in periods:
        by_number = not (problem.periods_are_named or _is_dated(problem, table))
        raise table.error(
            periods.index(-1),
            f"none of the {len(problem.periods)} periods" + by_number * ", counted from 0",
        )
    if {"period", "date", "start"} <= set(table.columns):
        _check_agreement(problem, table, periods)
    if missing := set(range(len(problem.exams))) - set(exams):
        raise InputError(
            f"{path}: {len(missing)} exam(s) have no period, "
            f"such as {problem.exams[min(missing)]!r}"
        )
    return [periods[row] for row in exams.argsort()]


def _check_agreement(problem: ExamProblem, table: Table, periods: list[int]) -> None:
    """Whoever edits a timetable by hand may change a period and not its date, or the reverse."""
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


def read_earlier(problem: ExamProblem, path: Path, numbered: bool) -> dict[int, int]:
    """Exams may have come and gone since, and so may periods."""
    table, number = _timetable_table(problem, path, numbered), problem.exam_numbers
    rows = list(zip(table.text("exam"), _periods(problem, table), strict=True))
    unpadded = {name.lstrip("0"): name for name in set(number) - set(table.text("exam"))}
    for row, (name, _) in enumerate(rows):
        if name not in number and (meant := unpadded.get(name.lstrip("0"))):
            raise table.error(row, f"exam {name!r} looks like {meant!r} with other leading zeros")
    earlier = {number[name]: period for name, period in rows if name in number}
    if max(earlier.values(), default=-1) < 0:
        raise InputError(f"{path}: no row has both an exam and a period of this problem")
    return earlier


def _timetable_table(problem: ExamProblem, path: Path, numbered: bool) -> Table:
    if path.suffix.lower() == ".sol":
        table = toronto.read_solution(path)
    else:
        table = read_exam_table(path, ["exam"], ["period", "date", "start"], numbered)
    if "period" not in table and not _is_dated(problem, table):
        raise InputError(f"{path}: there is no column period, nor date and start with a --calendar")
    table.names("exam")
    return table


def _is_dated(problem: ExamProblem, table: Table) -> bool:
    return problem.has_dates and "date" in table and "start" in table


def _periods(problem: ExamProblem, table: Table) -> list[int]:
    """-1 where there is no such period. Dates win over numbers, which shift as calendars change."""
    if _is_dated(problem, table):
        period_at = {period.start: index for index, period in enumerate(problem.periods)}
        dates = days(table, "date", {start.date() for start in period_at})
        return [
            period_at.get(start, -1)
            for start in map(datetime.combine, dates, clocks(table, "start"))
        ]
    if problem.periods_are_named:
        place = {period.name: index for index, period in enumerate(problem.periods)}
        return [place.get(name, -1) for name in table.text("period")]
    return [int(p) if p < len(problem.periods) else -1 for p in table.whole_numbers("period")]
