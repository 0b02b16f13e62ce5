"""The Toronto benchmark's files (Carter, Laporte and Lee, 1996). Exams are numbers there."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from data.errors import InputError
from data.tables.sources import TableFile
from data.tables.table import Table
from data.tables.text import read_text

SUFFIXES = (".stu", ".crs")
# The number of periods that the benchmark gives each instance.
PERIODS = {
    "car-f-92": 32,
    "car-s-91": 35,
    "hec-s-92": 18,
    "kfu-s-93": 20,
    "pur-s-93": 42,
    "rye-s-93": 23,
    "sta-f-83": 13,
    "uta-s-92": 35,
    "ute-s-92": 10,
    "yor-f-83": 21,
}


class Toronto(NamedTuple):
    exams: list[str]
    enrolments: list[tuple[str, str]]  # a student is named after the line


def exam_name(cell: str) -> str:
    """An exam's number in four digits, since published solutions write both 7 and 0007."""
    return cell.lstrip("0").zfill(4) if cell.isdecimal() else cell


def read_toronto(path: Path) -> Toronto:
    """Read the `.stu` file. The `.crs` file, if it is there, adds the exams that nobody sits."""
    students, courses = (path.with_suffix(suffix) for suffix in SUFFIXES)
    lines = _lines(students if path.suffix.lower() == ".crs" else path)
    enrolments = [(str(number), exam_name(cell)) for number, cells in lines for cell in cells]
    sizes = Counter(exam for _, exam in enrolments)
    if courses.exists():
        listed = _pairs(courses, "students")
        for index, exam in enumerate(listed.columns["exam"]):
            size = sizes.setdefault(exam, 0)
            if size < float(listed.columns["students"][index]):
                cause = f"{students.name} has only {size} of exam {exam}'s students; is it cut off?"
                raise listed.error(index, cause)
    return Toronto(sorted(sizes), enrolments)


def read_solution(path: Path) -> Table:
    return _pairs(path, "period")


def _pairs(path: Path, second: str) -> Table:
    lines = list(_lines(path))
    for number, cells in lines:
        if len(cells) != 2:
            raise InputError(f"{path}, row {number}: a row must be an exam and its {second}")
    columns = {"exam": [exam_name(c[0]) for _, c in lines], second: [c[1] for _, c in lines]}
    return Table(TableFile(path), [number for number, _ in lines], columns)


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if cells := line.split():
            if not (line.isascii() and "".join(cells).isdecimal()):
                raise InputError(
                    f"{path}, row {number}: {line.strip()[:40]!r} is not whole numbers"
                )
            yield number, cells
