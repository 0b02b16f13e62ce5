"""An exams officer's files, and the Toronto benchmark's."""

from dataclasses import replace
from pathlib import Path

from data import InputError, Table, toronto
from data.days import minutes
from sim.exams.calendar import MAX_PERIODS
from sim.exams.checker import Timetable, check
from sim.exams.enrolments import is_toronto, read_enrolments
from sim.exams.placements import read_earlier, read_placements, read_timetable
from sim.exams.problem import ExamProblem
from sim.exams.rules import Rules, with_periods
from sim.exams.tables import read_exam_table


def load(path: Path | str, **options: object) -> ExamProblem:
    """Enrolments, as a table or a Toronto `.stu` file. The options are the fields of `Rules`."""
    path, rules = Path(path), Rules.checked(options)
    numbered = is_toronto(path)
    lengths = rules.durations and read_exam_table(
        rules.durations, ["exam", "minutes"], (), numbered
    )
    enrolments = read_enrolments(path, lengths.names("exam") if lengths else ())
    if not (rules.periods or rules.calendar):
        rules = rules.override(periods=_known_periods(path))
    problem = with_periods(enrolments, rules)
    if lengths:
        problem = replace(problem, minutes=_durations(problem, lengths))
    pinned: dict[int, frozenset[int]] = {}
    for exam, periods in read_placements(problem, rules.pins, numbered):
        pinned[exam] = pinned.get(exam, periods) & periods
    forbidden: dict[int, frozenset[int]] = {}
    for exam, periods in read_placements(problem, rules.forbidden, numbered, may_be_none=True):
        forbidden[exam] = forbidden.get(exam, periods) | periods
    earlier = read_earlier(problem, rules.earlier, numbered) if rules.earlier else {}
    return replace(problem, pinned=pinned, forbidden=forbidden, earlier=earlier)


def check_file(path: Path | str, timetable: Path | str, **options: object) -> Timetable:
    """Like `load`, then `check`. Under `proximity`, the number of periods may be left out."""
    path, timetable, rules = Path(path), Path(timetable), Rules.checked(options)
    if not (rules.periods or rules.calendar or rules.objective == "seats" or _known_periods(path)):
        options["periods"] = MAX_PERIODS
    problem = load(path, **options)
    return check(problem, read_timetable(problem, timetable, is_toronto(path)))


def _known_periods(path: Path) -> int | None:
    return toronto.PERIODS.get(path.stem) if is_toronto(path) else None


def _durations(problem: ExamProblem, table: Table) -> dict[int, float]:
    length = dict(zip(table.names("exam"), minutes(table, "minutes"), strict=True))
    if missing := [name for name in problem.exams if name not in length]:
        raise InputError(
            f"{table.path}: {len(missing)} exam(s) have no duration, such as {missing[0]!r}"
        )
    return {exam: length[name] for exam, name in enumerate(problem.exams)}
