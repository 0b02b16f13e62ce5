"""An exams officer's files, and the Toronto benchmark's."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import Field

from data import InputError, Settings, Table, read_table, toronto
from data.days import clocks, days, minutes
from sim.exams.calendar import HEADER_SYNONYMS, MAX_PERIODS, made_up_calendar, read_calendar
from sim.exams.checker import Timetable, check
from sim.exams.problem import Enrolments, ExamProblem

SEATS_TO_SPARE = 1.25  # under `seats`, where nobody says how many there are
ID_SYNONYMS = {
    **dict.fromkeys(["student_id", "student_number"], "student"),
    **dict.fromkeys(["exam_id", "exam_code"], "exam"),
}


class Rules(Settings):
    """All that a problem has beside its enrolments."""

    periods: int | None = Field(default=None, ge=1, le=MAX_PERIODS)
    seats: int | None = Field(default=None, ge=1, le=10**9)  # in each of those periods
    calendar: Path | None = None
    objective: str | None = None
    durations: Path | None = None
    pins: Path | None = None
    forbidden: Path | None = None
    earlier: Path | None = None
    change_points: int | None = Field(default=None, ge=0, le=10**8)

    @property
    def inputs(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]


def load(path: Path | str, **options: object) -> ExamProblem:
    """Enrolments, as a table or a Toronto `.stu` file. The options are the fields of `Rules`."""
    path, rules = Path(path), Rules.checked(options)
    lengths = rules.durations and _read(rules.durations, ["exam", "minutes"], (), _is_toronto(path))
    enrolments = _read_enrolments(path, lengths.names("exam") if lengths else ())
    if not (rules.periods or rules.calendar):
        rules = rules.override(periods=_known_periods(path))
    problem = with_periods(enrolments, rules)
    if lengths:
        problem = replace(problem, minutes=_durations(problem, lengths))
    pinned: dict[int, frozenset[int]] = {}
    for exam, periods in _placements(problem, rules.pins, _is_toronto(path)):
        pinned[exam] = pinned.get(exam, periods) & periods
    forbidden: dict[int, frozenset[int]] = {}
    for exam, periods in _placements(problem, rules.forbidden, _is_toronto(path)):
        forbidden[exam] = forbidden.get(exam, periods) | periods
    earlier = _earlier(problem, rules.earlier, _is_toronto(path)) if rules.earlier else {}
    return replace(problem, pinned=pinned, forbidden=forbidden, earlier=earlier)


def with_periods(enrolments: Enrolments, rules: Rules) -> ExamProblem:
    objective = rules.objective or ("calendar" if rules.calendar else "proximity")
    if rules.change_points is not None and not rules.earlier:
        raise InputError("--change-points needs an --earlier timetable")
    if rules.calendar:
        if rules.periods or rules.seats:
            raise InputError(
                "a calendar gives the periods and their seats, so give neither beside it"
            )
        periods = read_calendar(rules.calendar)
    elif objective == "calendar" or rules.durations:
        raise InputError("durations and the calendar objective need a --calendar")
    elif rules.periods:
        fair_share = math.ceil(
            SEATS_TO_SPARE * max(enrolments.sizes.max(), len(enrolments.pairs) / rules.periods)
        )
        periods = made_up_calendar(
            rules.periods, rules.seats or (fair_share if objective == "seats" else math.inf)
        )
    else:
        raise InputError("give the number of --periods, or a --calendar")
    return ExamProblem(
        enrolments, periods, objective, bool(rules.calendar), change_points=rules.change_points
    )


def _is_toronto(path: Path) -> bool:
    return path.suffix.lower() in toronto.SUFFIXES


def check_file(path: Path | str, timetable: Path | str, **options: object) -> Timetable:
    """Like `load`, then `check`. Under `proximity`, the number of periods may be left out."""
    path, timetable, rules = Path(path), Path(timetable), Rules.checked(options)
    if not (rules.periods or rules.calendar or rules.objective == "seats" or _known_periods(path)):
        options["periods"] = MAX_PERIODS
    problem = load(path, **options)
    table = _timetable_table(problem, timetable, _is_toronto(path))
    exams, periods = table.look_up("exam", _numbers(problem.exams)), _periods(problem, table)
    if -1 in periods:
        raise table.error(
            periods.index(-1),
            f"none of the {len(problem.periods)} periods, counted from 0",
        )
    if missing := set(range(len(problem.exams))) - set(exams):
        raise InputError(
            f"{timetable}: {len(missing)} exam(s) have no period, "
            f"such as {problem.exams[min(missing)]!r}"
        )
    return check(problem, [periods[row] for row in exams.argsort()])


def _known_periods(path: Path) -> int | None:
    return toronto.PERIODS.get(path.stem) if _is_toronto(path) else None


def _read(path: Path, required: Sequence[str], optional: Sequence[str], numbered: bool) -> Table:
    table = read_table(path, required, optional, HEADER_SYNONYMS | ID_SYNONYMS)
    if numbered:
        table.columns["exam"] = list(map(toronto.exam_name, table.columns["exam"]))
    return table


def _read_enrolments(path: Path, more_exams: Sequence[str]) -> Enrolments:
    if _is_toronto(path):
        exams, pairs = toronto.read_toronto(path)
    else:
        table = _read(path, ["student", "exam"], (), numbered=False)
        pairs = list(zip(table.text("student"), table.text("exam"), strict=True))
        exams = table.text("exam")
    try:
        return Enrolments.of(pairs, sorted({*exams, *more_exams}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _durations(problem: ExamProblem, table: Table) -> dict[int, float]:
    length = dict(zip(table.names("exam"), minutes(table, "minutes"), strict=True))
    if missing := [name for name in problem.exams if name not in length]:
        raise InputError(
            f"{table.path}: {len(missing)} exam(s) have no duration, such as {missing[0]!r}"
        )
    return {exam: length[name] for exam, name in enumerate(problem.exams)}


def _placements(
    problem: ExamProblem, path: Path | None, numbered: bool
) -> Iterator[tuple[int, frozenset[int]]]:
    """Each row's exam, with the periods that all its cells fit: a date alone is a whole day."""
    if path is None:
        return
    table = _read(path, ["exam"], ["period", "date", "start"], numbered)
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
    for row, exam in enumerate(table.look_up("exam", _numbers(problem.exams)).tolist()):
        if row not in fitting:
            raise table.error(row, "give a period, or a date with or without a start")
        yield exam, fitting[row]


def _earlier(problem: ExamProblem, path: Path, numbered: bool) -> dict[int, int]:
    """Exams may have come and gone since, and so may periods."""
    table, number = _timetable_table(problem, path, numbered), _numbers(problem.exams)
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
        table = _read(path, ["exam"], ["period", "date", "start"], numbered)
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


def _numbers(names: Sequence[str]) -> dict[str, int]:
    return {name: number for number, name in enumerate(names)}
