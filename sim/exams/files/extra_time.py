"""Read which students have extra time. A student has the same share of it in every exam."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from data import InputError, Table, TableSource, note, read_table
from data.mentions import column_setting
from data.tables.choices import column_name
from data.tables.columns import look
from data.tables.header import ID_WORDS
from sim.exams.files.tables import STUDENT_FALLBACKS, known_rows
from sim.exams.problem import ExamProblem

LEAST_EXTRA_PCT = 5  # less than this must be a factor, such as 1.25
MOST_EXTRA_PCT = 300
_EXTRA_SYNONYMS = dict.fromkeys(["extra", "extra_time", "extra_time_pct"], "extra_pct")
_EVERY_EXAM = {"", "all", "any", "all exams", "all modules", "*"}


def read_extra_time(problem: ExamProblem, source: TableSource) -> dict[int, float]:
    """For each student who has any, the share of an exam's length that is added to it."""
    if not problem.minutes:
        raise InputError(f"{source}: extra time needs a `calendar`, and the exams' minutes")
    table = read_table(source, ["student", "extra_pct"], (), _EXTRA_SYNONYMS, {}, STUDENT_FALLBACKS)
    exam_column = _exam_column(problem, table)
    if not exam_column:
        table.names("student")  # refuses a student who is there twice
    pcts = _percentages(table)
    student_numbers = {name: index for index, name in enumerate(problem.enrolments.students)}
    rows_of = defaultdict(list)
    for row, student in known_rows(table, "student", student_numbers).items():
        rows_of[student].append(row)
    if exam_column:
        _refuse_differences_by_exam(problem, table, *exam_column, rows_of, pcts)
    return {student: pcts[rows[0]] / 100 for student, rows in rows_of.items() if pcts[rows[0]]}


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
    pcts: list[float],
) -> None:
    """The column of exams can be ignored only if each student has the same time in all theirs."""
    advice = f"extra time holds for every exam of a student; if that is meant, delete {title!r}"
    for student, rows in rows_of.items():
        who = f"student {problem.enrolments.students[student]!r}"
        for row in rows:
            if pcts[row] != pcts[rows[0]]:
                raise table.error(row, f"{who} has two different percentages, but {advice}")
        if not pcts[rows[0]] or any(cells[row].casefold() in _EVERY_EXAM for row in rows):
            continue
        named = {
            look(name) for row in rows for name in [cells[row], *re.split("[,;|]", cells[row])]
        }
        for exam in problem.enrolments.by_student[student]:
            code = problem.exams[exam]
            if named.isdisjoint([look(code), look(problem.enrolments.titles.get(code, code))]):
                raise table.error(rows[0], f"{who} also sits {code}, and {advice}")
