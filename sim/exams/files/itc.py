"""Read and write the files of the ITC2007 examination track (McCollum et al., 2007).

An `.exam` file has six sections of comma-separated rows, each under a heading such as
`[Exams:607]`. A solution has a row of period and room for each exam. Exams, periods and rooms have
no names, and are numbered from 0 in the order of their rows.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data import InputError, note
from data.tables.text import read_text
from sim.exams.calendar import MAX_PERIODS, Period
from sim.exams.files.room_tables import MAX_ROOMS
from sim.exams.problem import Enrolments
from sim.exams.room_problem import PairWeights, Room, RoomProblem, Seating

ITC2007 = "ITC2007"  # the objective's name
SOLUTION_SUFFIXES = (".sln", ".sol")
SECTIONS = (
    "Exams",
    "Periods",
    "Rooms",
    "PeriodHardConstraints",
    "RoomHardConstraints",
    "InstitutionalWeightings",
)
# How many numbers follow each weighting's name.
WEIGHTINGS = {
    "TWOINAROW": 1,
    "TWOINADAY": 1,
    "PERIODSPREAD": 1,
    "NONMIXEDDURATIONS": 1,
    "FRONTLOAD": 3,
}
LINKS = ("EXAM_COINCIDENCE", "EXCLUSION", "AFTER")
MAX_NUMBER = 1_000_000
_HEADING = re.compile(r"\[\s*(\w+)\s*(?::\s*([0-9]{1,9})\s*)?\]")


class _Line(NamedTuple):
    """A row of a file, which can say where a fault is."""

    path: Path
    row: int
    cells: list[str]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, row {self.row}: {cause}")

    def shaped(self, *names: str) -> "_Line":
        """This line, after checking that it has a cell for each of the names."""
        if len(self.cells) != len(names):
            raise self.error(f"a row here must be: {', '.join(names)}")
        return self

    def number(self, place: int, name: str, end: int = MAX_NUMBER + 1) -> int:
        """The cell at `place`, which must be a whole number below `end`."""
        cell = self.cells[place]
        if not re.fullmatch("[0-9]{1,18}", cell) or int(cell) >= end:
            raise self.error(f"{name} {cell[:40]!r} is not a whole number from 0 to {end - 1:,}")
        return int(cell)


def is_itc(path: Path) -> bool:
    return path.suffix.lower() == ".exam"


def read_itc(path: Path) -> RoomProblem:
    exams, periods, rooms, link_lines, exclusive, weightings = _sections(path)
    for lines, name, most in (periods, "periods", MAX_PERIODS), (rooms, "rooms", MAX_ROOMS):
        if not 1 <= len(lines) <= most:
            raise InputError(f"{path}: there must be from 1 to {most:,} {name}, not {len(lines):,}")
    enrolments = _enrolments(path, exams)
    weights = _weightings(path, weightings)
    links = _links(path, link_lines, enrolments)
    largest, last_periods, late_points = weights["FRONTLOAD"]
    return RoomProblem(
        enrolments,
        [_period(place, line) for place, line in enumerate(periods)],
        objective=ITC2007,
        minutes={exam: line.number(0, "minutes") for exam, line in enumerate(exams)},
        rooms=[_room(place, line) for place, line in enumerate(rooms)],
        together=links["EXAM_COINCIDENCE"],
        apart=links["EXCLUSION"],
        in_order=links["AFTER"],
        alone=frozenset(_exclusive(line, len(exams)) for line in exclusive),
        pair_weights=PairWeights(
            *weights["TWOINAROW"], *weights["TWOINADAY"], *weights["PERIODSPREAD"]
        ),
        period_points={place: line.number(3, "penalty") for place, line in enumerate(periods)},
        large=frozenset(np.argsort(-enrolments.sizes, stable=True)[:largest].tolist()),
        late=frozenset(range(max(0, len(periods) - last_periods), len(periods))),
        late_points=late_points,
        mixed_points=weights["NONMIXEDDURATIONS"][0],
    )


def read_sln(problem: RoomProblem, path: Path) -> tuple[list[int], list[Seating]]:
    """Each exam's period and seating. The competition never splits an exam."""
    lines = [line.shaped("period", "room") for line in _lines(path)]
    sizes = problem.enrolments.sizes
    if len(lines) != len(sizes):
        raise InputError(f"{path}: there are {len(lines):,} rows for {len(sizes):,} exams")
    periods = [line.number(0, "period", len(problem.periods)) for line in lines]
    rooms = [line.number(1, "room", len(problem.rooms)) for line in lines]
    return periods, [{room: int(size)} for room, size in zip(rooms, sizes, strict=True)]


def sln_text(periods: Sequence[int], seatings: Sequence[Seating]) -> str:
    return "".join(f"{period}, {room}\n" for period, (room,) in zip(periods, seatings, strict=True))


def _lines(path: Path) -> list[_Line]:
    rows = (row.strip().rstrip(", \t") for row in read_text(path).split("\n"))
    return [
        _Line(path, number, [cell.strip() for cell in row.split(",")])
        for number, row in enumerate(rows, 1)
        if row
    ]


def _sections(path: Path) -> list[list[_Line]]:
    """The lines of each section, in the order of `SECTIONS`."""
    found: dict[str, list[_Line]] = {}
    names = {name.lower(): name for name in SECTIONS}
    announced = []  # the headings that say how many rows follow
    for line in _lines(path):
        if heading := _HEADING.fullmatch(",".join(line.cells)):
            name = names.get(heading[1].lower())
            if name is None or name in found:
                raise line.error(f"the sections are {', '.join(SECTIONS)}, and each comes once")
            section = found[name] = []
            if heading[2]:
                announced.append((line, int(heading[2]), section))
        elif not found:
            raise line.error("an ITC2007 file starts with a heading such as [Exams:607]")
        else:
            section.append(line)
    for line, count, section in announced:
        if count != len(section):
            raise line.error(f"{line.cells[0]} is followed by {len(section):,} rows")
    if missing := [name for name in SECTIONS if name not in found]:
        raise InputError(f"{path}: there is no section [{missing[0]}]; is the file cut off?")
    return [found[name] for name in SECTIONS]


def _enrolments(path: Path, exams: list[_Line]) -> Enrolments:
    pairs = [
        (str(line.number(place, "student", 10**18)), str(exam))
        for exam, line in enumerate(exams)
        for place in range(1, len(line.cells))
    ]
    try:
        return Enrolments.of(pairs, map(str, range(len(exams))))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _period(place: int, line: _Line) -> Period:
    when = " ".join(line.shaped("dd:mm:yyyy", "hh:mm:ss", "minutes", "penalty").cells[:2])
    try:
        start = datetime.strptime(when, "%d:%m:%Y %H:%M:%S")
    except ValueError:
        raise line.error(f"{when[:40]!r} is not dd:mm:yyyy hh:mm:ss") from None
    return Period(str(place), start, line.number(2, "minutes"))


def _room(place: int, line: _Line) -> Room:
    line.shaped("seats", "penalty")
    return Room(str(place), line.number(0, "seats"), line.number(1, "penalty"))


def _links(
    path: Path, lines: list[_Line], enrolments: Enrolments
) -> dict[str, list[tuple[int, int]]]:
    """The pairs of exams under each rule. `A, AFTER, B` gives (B, A), with the earlier first.

    No timetable could have two exams coincide that share a student, so such a rule is left out.
    """
    pairs: dict[str, list[tuple[int, int]]] = {rule: [] for rule in LINKS}
    exam_count = len(enrolments.exams)
    student, exam = enrolments.pairs.T
    for line in lines:
        rule = line.shaped("exam", "rule", "exam").cells[1].upper()
        if rule not in LINKS:
            raise line.error(f"the rule must be one of {', '.join(LINKS)}")
        one = line.number(2, "exam", exam_count)
        other = line.number(0, "exam", exam_count)
        coincide = rule == "EXAM_COINCIDENCE" and one != other
        if coincide and np.isin(student[exam == one], student[exam == other]).any():
            note(path, f"exams {other} and {one} share a student, so they need not coincide")
        else:
            pairs[rule].append((one, other))
    return pairs


def _exclusive(line: _Line, exams: int) -> int:
    if line.shaped("exam", "ROOM_EXCLUSIVE").cells[1].upper() != "ROOM_EXCLUSIVE":
        raise line.error("the rule must be ROOM_EXCLUSIVE")
    return line.number(0, "exam", exams)


def _weightings(path: Path, lines: list[_Line]) -> dict[str, list[int]]:
    weights: dict[str, list[int]] = {}
    for line in lines:
        name = line.cells[0].upper()
        if name not in WEIGHTINGS or name in weights:
            raise line.error(f"the weightings are {', '.join(WEIGHTINGS)}, and each comes once")
        line.shaped(name, *["number"] * WEIGHTINGS[name])
        weights[name] = [line.number(place, name) for place in range(1, len(line.cells))]
    if missing := [name for name in WEIGHTINGS if name not in weights]:
        raise InputError(f"{path}: there is no weighting {missing[0]}; is the file cut off?")
    return weights
