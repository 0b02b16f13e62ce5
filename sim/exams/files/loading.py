"""Load a whole problem from its files, and check a timetable's file against it."""

from dataclasses import replace
from pathlib import Path

from data import (
    ColumnChoice,
    InputError,
    SheetChoice,
    Source,
    TableSource,
    note,
    reading,
    table_source,
)
from data.formats import toronto
from data.tables.days import minutes
from data.tables.sources import TableFile
from data.words import counted
from sim.exams.calendar import MAX_PERIODS
from sim.exams.checker import check
from sim.exams.files.enrolments import is_toronto, read_enrolments
from sim.exams.files.itc import is_itc, read_itc, read_sln
from sim.exams.files.office import with_office
from sim.exams.files.office_tables import ExamDetails, read_exam_details
from sim.exams.files.pins import read_forbidden
from sim.exams.files.placements import read_timetable
from sim.exams.files.rules import Rules, with_periods
from sim.exams.files.tables import known_rows, read_exam_table
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem
from sim.exams.timetable import Timetable


def load(
    path: Source, *, columns: ColumnChoice = None, sheet: SheetChoice = None, **options: object
) -> ExamProblem:
    """Exams, their students, and the periods that they may take.

    Args:
        path: Enrolments, as a table of student and exam or a Toronto `.stu` file; or ITC2007's.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
        options: The fields of `Rules`, such as calendar, rooms, pins and earlier.
    """
    with reading(columns, sheet) as choices:
        return read_problem(table_source(path, "enrolments", choices), Rules.checked(options))


def read_problem(source: TableSource, rules: Rules) -> ExamProblem:
    """Read the enrolments, and the tables of the rules under the same choices."""
    if isinstance(source, TableFile) and is_itc(source.path):
        return _load_itc(source.path, rules)
    tables = rules.tables(source.choices)
    numbered = is_toronto(source)

    # Exams' minutes come from the durations, or else from the details and the enrolments.
    durations = {}
    if tables.durations:
        table = read_exam_table(tables.durations, ["exam", "minutes"], (), numbered)
        durations = dict(zip(table.names("exam"), minutes(table, "minutes"), strict=True))
    details = read_exam_details(tables.exams, numbered) if tables.exams else ExamDetails()
    if durations and details.minutes:
        raise InputError(f"both {tables.durations} and {tables.exams} give minutes; keep one")
    all_timed = details.table and len(details.minutes) == len(details.table)
    enrolments, other_minutes = read_enrolments(
        source, list(durations), not (durations or all_timed)
    )
    if details.table:
        known_rows(details.table, "exam", {name: n for n, name in enumerate(enrolments.exams)})
        enrolments = replace(enrolments, titles={**enrolments.titles, **details.titles})
        other_minutes |= details.minutes

    if not (rules.periods or rules.calendar):
        rules = rules.override(periods=_known_periods(source))
    problem = with_periods(enrolments, rules, tables)
    timed_in = tables.durations or (tables.exams if tables.exams and details.minutes else source)
    if other_minutes and not rules.calendar:
        note(timed_in, "without a `calendar`, every exam fits every period, whatever its minutes")
    elif durations or other_minutes:
        by_exam = _durations(problem, timed_in, durations or other_minutes)
        problem = replace(problem, minutes=by_exam)

    if tables.forbidden:
        problem = replace(problem, forbidden=read_forbidden(problem, tables.forbidden, numbered))
    return with_office(problem, rules, tables, details, numbered)


def check_file(
    path: Source,
    timetable: Source,
    *,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    **options: object,
) -> Timetable:
    """Like `load`, then `check`. Under `proximity`, the number of periods may be left out."""
    rules = Rules.checked(options)
    with reading(columns, sheet) as choices:
        source = table_source(path, "enrolments", choices)
        timetable = table_source(timetable, "timetable", choices)
        if isinstance(source, TableFile) and is_itc(source.path):
            if not isinstance(timetable, TableFile):
                raise InputError(f"{source}: give its timetable as a .sln file")
            whole = _load_itc(source.path, rules)
            return check(whole, *read_sln(whole, timetable.path))
        has_periods = rules.periods or rules.calendar or _known_periods(source)
        if not has_periods and rules.objective != "seats":
            rules = rules.override(periods=MAX_PERIODS)
        problem = read_problem(source, rules)
        periods, seatings = read_timetable(problem, timetable, is_toronto(source))
    return check(problem, periods, seatings)


def _load_itc(path: Path, rules: Rules) -> RoomProblem:
    if given := [name for name, value in rules if value not in (None, (), [])]:
        raise InputError(f"{path} holds all of its rules, so `{given[0]}` does not go with it")
    return read_itc(path)


def _known_periods(source: TableSource) -> int | None:
    """The usual number of periods for one of the Toronto benchmark's instances."""
    if isinstance(source, TableFile) and is_toronto(source):
        return toronto.PERIODS.get(source.path.stem)
    return None


def _durations(
    problem: ExamProblem, source: TableSource, length: dict[str, float]
) -> dict[int, float]:
    if missing := [name for name in problem.exams if name not in length]:
        raise InputError(
            f"{source}: {counted(len(missing), 'exam')} with no duration, such as {missing[0]!r}"
        )
    return {exam: length[name] for exam, name in enumerate(problem.exams)}
