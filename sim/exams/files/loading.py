"""An exams officer's files, and the Toronto benchmark's."""

from dataclasses import replace
from pathlib import Path

from data import ColumnChoice, InputError, SheetChoice, Source, as_path, note, reading
from data.formats import toronto
from data.tables.days import minutes
from data.words import counted
from sim.exams.calendar import MAX_PERIODS
from sim.exams.checker import check
from sim.exams.files.enrolments import is_toronto, read_enrolments
from sim.exams.files.itc import is_itc, read_itc, read_sln
from sim.exams.files.office import with_office
from sim.exams.files.office_tables import ExamDetails, read_exam_details
from sim.exams.files.placements import read_placements, read_timetable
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
    with reading(columns, sheet):
        return _load(as_path(path, "enrolments"), Rules.checked(options))


def _load(path: Path, rules: Rules) -> ExamProblem:
    if is_itc(path):
        return _load_itc(path, rules)
    numbered, lengths = is_toronto(path), {}
    if rules.durations:
        table = read_exam_table(rules.durations, ["exam", "minutes"], (), numbered)
        lengths = dict(zip(table.names("exam"), minutes(table, "minutes"), strict=True))
    details = read_exam_details(rules.exams, numbered) if rules.exams else ExamDetails()
    if lengths and details.minutes:
        raise InputError(f"both {rules.durations} and {rules.exams} give minutes; keep one")
    all_timed = details.table and len(details.minutes) == len(details.table)
    enrolments, own_lengths = read_enrolments(path, list(lengths), not (lengths or all_timed))
    if details.table:
        known_rows(details.table, "exam", {name: n for n, name in enumerate(enrolments.exams)})
        enrolments = replace(enrolments, titles={**enrolments.titles, **details.titles})
        own_lengths |= details.minutes
    if not (rules.periods or rules.calendar):
        rules = rules.override(periods=_known_periods(path))
    problem = with_periods(enrolments, rules)
    source = rules.durations or (rules.exams if rules.exams and details.minutes else path)
    if own_lengths and not rules.calendar:
        note(source, "without a --calendar, every exam fits every period, whatever its minutes")
    elif lengths := lengths or own_lengths:
        problem = replace(problem, minutes=_durations(problem, source, lengths))
    pinned: dict[int, frozenset[int]] = {}
    for exam, periods in read_placements(problem, rules.pins, numbered):
        pinned[exam] = pinned.get(exam, periods) & periods
    forbidden: dict[int, frozenset[int]] = {}
    for exam, periods in read_placements(problem, rules.forbidden, numbered, may_be_none=True):
        forbidden[exam] = forbidden.get(exam, periods) | periods
    problem = replace(problem, pinned=pinned, forbidden=forbidden)
    return with_office(problem, rules, details, numbered)


def check_file(
    path: Source,
    timetable: Source,
    *,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    **options: object,
) -> Timetable:
    """Like `load`, then `check`. Under `proximity`, the number of periods may be left out."""
    path, timetable = as_path(path, "enrolments"), as_path(timetable, "timetable")
    rules = Rules.checked(options)
    if is_itc(path):
        whole = _load_itc(path, rules)
        return check(whole, *read_sln(whole, timetable))
    if not (rules.periods or rules.calendar or rules.objective == "seats" or _known_periods(path)):
        options["periods"] = MAX_PERIODS
    with reading(columns, sheet):
        problem = _load(path, Rules.checked(options))
        periods, seatings = read_timetable(problem, timetable, is_toronto(path))
    return check(problem, periods, seatings)


def _load_itc(path: Path, rules: Rules) -> RoomProblem:
    if given := [name.replace("_", "-") for name, value in rules if value not in (None, (), [])]:
        raise InputError(f"{path} holds all of its rules, so --{given[0]} does not go with it")
    return read_itc(path)


def _known_periods(path: Path) -> int | None:
    return toronto.PERIODS.get(path.stem) if is_toronto(path) else None


def _durations(problem: ExamProblem, path: Path, length: dict[str, float]) -> dict[int, float]:
    if missing := [name for name in problem.exams if name not in length]:
        raise InputError(
            f"{path}: {counted(len(missing), 'exam')} with no duration, such as {missing[0]!r}"
        )
    return {exam: length[name] for exam, name in enumerate(problem.exams)}
