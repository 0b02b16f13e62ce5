"""Tables that put exams in periods: pins, forbidden periods, and whole timetables."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from data import InputError, Table, toronto
from data.days import clocks, days
from sim.exams.problem import ExamProblem
from sim.exams.tables import read_exam_table


def read_placements(
    problem: ExamProblem, path: Path | None, numbered: bool
) -> Iterator[tuple[int, frozenset[int]]]:
    """Each row's exam, with the periods that all its cells fit: a date alone is a whole day."""
    if path is None:
        return
    table = read_exam_table(path, ["exam"], ["period", "date", "start"], numbered)
    if not problem.has_dates and any(
        table.columns.get("date", []) + table.columns.get("start", [])
    ):
        raise InputError(f"{path}: dates and times need a --calendar")
    dates = {period.start.date() for period in problem.periods}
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
            fitting[row] = fitting.get(row, fits) & fits
            if not fitting[row]:
                raise table.error(
                    row, f"no period fits the {column} {table.columns[column][row]!r}"
                )
    for row, exam in enumerate(table.look_up("exam", problem.exam_numbers).tolist()):
        if row not in fitting:
            raise table.error(row, "give a period, or a date with or without a start")
        yield exam, fitting[row]


def read_timetable(problem: ExamProblem, path: Path, numbered: bool) -> list[int]:
    """The period of every exam."""
    table = _timetable_table(problem, path, numbered)
    exams, periods = table.look_up("exam", problem.exam_numbers), _periods(problem, table)
    if -1 in periods:
        raise table.error(
            periods.index(-1),
            f"none of the {len(problem.periods)} periods, counted from 0",
        )
    if missing := set(range(len(problem.exams))) - set(exams):
        raise InputError(
            f"{path}: {len(missing)} exam(s) have no period, "
            f"such as {problem.exams[min(missing)]!r}"
        )
    return [periods[row] for row in exams.argsort()]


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
    return [int(p) if p < len(problem.periods) else -1 for p in table.whole_numbers("period")]
