"""Who sits what. Any misreading here would hide clashes, so doubtful tables are refused."""

import re
from collections.abc import Sequence
from pathlib import Path

from data import InputError, Table, toronto
from data.cells import TOTALS
from sim.exams.problem import Enrolments
from sim.exams.tables import read_exam_table

ONE_EACH = "give each student and exam a row of its own"


def is_toronto(path: Path) -> bool:
    return path.suffix.lower() in toronto.SUFFIXES


def read_enrolments(path: Path, more_exams: Sequence[str]) -> Enrolments:
    if is_toronto(path):
        exams, pairs = toronto.read_toronto(path)
    else:
        table = read_exam_table(path, ["student", "exam"], (), numbered=False)
        students, exams = _ids(table, "student"), _ids(table, "exam")
        _check_rows(table, students, exams)
        pairs = list(zip(students, exams, strict=True))
    try:
        return Enrolments.of(pairs, sorted({*exams, *more_exams}))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _ids(table: Table, column: str) -> list[str]:
    ids, spelt = table.ids(column), dict[str, str]()
    for name in dict.fromkeys(ids):
        if (first := spelt.setdefault("".join(name.casefold().split()), name)) != name:
            raise table.error(
                ids.index(name), f"{column} {name!r} differs from {first!r} only in case or spaces"
            )
    return ids


def _check_rows(table: Table, students: list[str], exams: list[str]) -> None:
    for title, cell in table.others.items():
        if cell and re.fullmatch(r"exam[\W_]*\d+", title, re.IGNORECASE):
            raise InputError(f"{table.path}: there is a column {title!r}; {ONE_EACH}")
    if students[-1].casefold() in TOTALS and exams[-1].isdecimal() and exams.count(exams[-1]) == 1:
        raise table.error(-1, "delete the row of totals")
    if len(set(students)) == len(students) > 1:
        for row, exam in enumerate(exams):
            if re.search("[,;|\n]", exam):
                raise table.error(row, f"{exam!r} looks like a list of exams; {ONE_EACH}")
