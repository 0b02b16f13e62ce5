"""Read who sits which exam. A misreading would hide clashes, so doubtful tables are refused."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import filterfalse

from data import InputError, Table, TableSource, note
from data.formats import toronto
from data.mentions import column_setting
from data.tables.cells import TOTALS
from data.tables.choices import column_name
from data.tables.columns import Column, look
from data.tables.days import minutes
from data.tables.header import ID_WORDS
from data.tables.sources import TableFile
from data.words import counted
from sim.exams.files.tables import EXAM_FALLBACKS, EXAM_WORDS, STUDENT_FALLBACKS, read_exam_table
from sim.exams.problem import Enrolments

ONE_EACH = "give each student and exam a row of its own"
# The columns that may hold an exam's title, from the likeliest down.
TITLES = [f"{word}{end}" for end in ("_title", "_name", "") for word in EXAM_WORDS]
TITLES += ["title", *(f"{word}{end}" for end in ("_title", "_name") for word in EXAM_FALLBACKS)]
_WORDS_FOR = {
    "student": {"student", *STUDENT_FALLBACKS},
    "exam": {*EXAM_WORDS, *EXAM_FALLBACKS, "unit", "component", "assessment"},
}


def is_toronto(source: TableSource) -> bool:
    return source.suffix in toronto.SUFFIXES


def read_enrolments(
    source: TableSource, more_exams: Sequence[str], timed: bool
) -> tuple[Enrolments, dict[str, float]]:
    """The enrolments, and the minutes of the exams if `timed` and the table has any.

    `more_exams` are part of the problem even if nobody sits them.
    """
    if isinstance(source, TableFile) and is_toronto(source):
        exams, pairs = toronto.read_toronto(source.path)
        students = Column(student for student, _ in pairs)
        sat = Column(exam for _, exam in pairs)
        return _enrolments_of(source, students, sat, [*exams, *more_exams]), {}
    optional = ["minutes"] if timed else []
    table = read_exam_table(
        source, ["student", "exam"], optional, numbered=False, captions={"title": TITLES}
    )
    table.refuse_lookalikes("student", "exam")
    students, exams = table.ids("student"), table.ids("exam")
    _check_rows(table, students, exams)
    enrolments = _enrolments_of(source, students, exams, more_exams)
    repeats = len(table) - len(enrolments.pairs)
    _check_unused(table, timed, bool(repeats))
    if repeats:
        note(source, f"left out {counted(repeats, 'repeated enrolment')}")
    return replace(enrolments, titles=_titles(table)), _lengths(table)


def _enrolments_of(
    source: TableSource, students: Column, exams: Column, more_exams: Sequence[str]
) -> Enrolments:
    try:
        return Enrolments.of_columns(students, exams, sorted({*exams.distinct, *more_exams}))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _check_rows(table: Table, students: Column, exams: Column) -> None:
    """Refuse a last row of totals, and a cell that lists several exams or students."""
    if students[-1].casefold() in TOTALS and exams[-1].isdecimal() and exams.count(exams[-1]) == 1:
        raise table.error(-1, "delete the row of totals")
    if listed := _cell_with_a_list(exams, has_row_each=len(students.distinct) == len(students) > 1):
        raise table.error(exams.index(listed), f"{listed!r} looks like a list of exams; {ONE_EACH}")
    if listed := _cell_with_a_list(students, are_people=True):
        cause = f"{listed!r} looks like a list of students; {ONE_EACH}"
        raise table.error(students.index(listed), cause)


def _cell_with_a_list(
    cells: Column, has_row_each: bool = False, are_people: bool = False
) -> str | None:
    """The first cell that seems to list several ids, such as "BIO101, CHE102" or "A and B".

    A title or a person's name may hold a comma too. So a comma marks a list only if all its parts
    have digits, or one is also a cell by itself, or each student has just one row.
    """
    known = set() if are_people else set(cells.distinct)
    for cell in filterfalse(str.isalnum, cells.distinct):
        if re.search("[;|\n]", cell):
            return cell
        if "," in cell:
            parts = [part.strip() for part in cell.split(",")]
            are_codes = all(re.search(r"\d", part) for part in parts)
            if has_row_each or are_codes or not known.isdisjoint(parts):
                return cell
        words = re.split(r"\s*(?:[/+&]|\band\b)\s*|\s+", cell)
        if len(words) > 1 and known.issuperset(words):
            return cell
    return None


def refuse_unread_lengths(table: Table) -> None:
    """Without its length an exam would fit any period, so do not ignore a column that has it."""
    if "minutes" in table or table.source.choices.names_column("minutes"):
        return
    for title, cell in table.others.items():
        words = column_name(title).split("_")
        names_a_length = words[-1] == "min" or {"duration", "length", "mins"}.intersection(words)
        if names_a_length and any(map(str.isdigit, cell)):
            raise InputError(
                f"{table.source}: there is a column {title!r}; "
                f"if it holds the exams' minutes, pass "
                f"{column_setting('minutes', title)}, "
                f"and to leave it out, {column_setting('minutes', '')}"
            )


def _check_unused(table: Table, timed: bool, has_repeats: bool) -> None:
    """Refuse to ignore a column that holds more exams, or their lengths, or finer ids.

    An example of a finer id is `paper_code` beside `module`, where a module has two papers. To
    ignore it would merge two exams into one.
    """
    if timed:
        refuse_unread_lengths(table)
    for title in (title for title, cell in table.others.items() if cell):
        name = column_name(title)
        place = f"{table.source}: there is a column {title!r}"
        if re.fullmatch(rf"({'|'.join([*EXAM_WORDS, *EXAM_FALLBACKS])})_?\d+", name):
            raise InputError(f"{place}; {ONE_EACH}")
        if not _is_id(title):
            continue
        ids = dict(table.unread())[title]
        kinds = len(set(ids))
        if kinds == len(ids) and not has_repeats:
            continue  # it only numbers the rows
        for ours in ("student", "exam"):
            if _is_id(table.titles[ours]) and _WORDS_FOR[ours].isdisjoint(name.split("_")):
                continue  # such as a seat number or a section's id, beside a course's code
            cells = table.columns[ours]
            splits = len(set(cells)) < kinds == len(set(zip(ids, cells, strict=True)))
            if splits and not table.source.choices.names_column(ours):
                raise InputError(
                    f"{place}, which tells apart rows with one {ours}; "
                    f"pass {column_setting(ours, title)} "
                    f"if they are different {ours}s, "
                    f"and else {column_setting(ours, table.titles[ours])}"
                )


def _is_id(title: str) -> bool:
    return column_name(title).split("_")[-1] in ID_WORDS


def _titles(table: Table) -> dict[str, str]:
    """Each exam's first title. If an exam has two, the column must mean something else."""
    rows = zip(table.columns["exam"], table.columns.get("title", ()), strict=False)
    named = [(exam, title) for exam, title in dict.fromkeys(rows) if title]
    titles = dict(reversed(named))
    if all(look(title) == look(titles[exam]) for exam, title in named):
        return titles
    note(table.source, f"left out {table.titles['title']!r}, as it varies within an exam")
    return {}


def _lengths(table: Table) -> dict[str, float]:
    """The minutes of each exam that has any."""
    cells = zip(table.columns["exam"], table.columns.get("minutes", ()), strict=False)
    rows = {pair: row for row, pair in enumerate(cells) if pair[1]}
    if not rows:
        return {}
    given = table.rows(list(rows.values()))
    found = sorted(set(zip(given.columns["exam"], minutes(given, "minutes"), strict=True)))
    longest = dict(found)  # the last of each exam's sorted lengths
    if len(longest) < len(found):
        note(table.source, "an exam whose rows differ in minutes takes the longest")
    return longest
