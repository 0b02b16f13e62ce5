"""A made-up exams office, as the files that it would export, with every kind of rule."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from data import random_stream, write_table
from sim.exams.constraints import shared_students
from sim.exams.generator import University, generate_enrolments
from sim.exams.problem import Enrolments, ExamProblem

OFFICE = University(exams=400, students=6000, periods=45, exams_each=4.5, elsewhere=0.25)
SUBJECTS = "Biology", "Chemistry", "Economics", "French", "History", "Law", "Mathematics", "Music"
SEATS = 300, 220, 150, 120, *[80] * 4, *[50] * 7, *[30] * 6, *[15] * 4
SESSIONS = ("09:00", "13:00", 0), ("13:30", "16:30", 0), ("17:00", "19:30", 1)  # and a penalty
BUILDINGS = "North", "South", "East"
FIRST_MONDAY = date(2027, 5, 17)

Cells = Sequence[object] | np.ndarray


def write_office(folder: Path, seed: int = 0, university: University = OFFICE) -> dict[str, Any]:
    """Write `enrolments.csv` and the other tables, and give the options that `load` takes."""
    rng = random_stream(seed, "office")
    made = generate_enrolments(university, seed)
    subjects = [
        SUBJECTS[exam * len(SUBJECTS) // len(made.exams)] for exam in range(len(made.exams))
    ]
    codes = np.array([f"{name[:3].upper()}{100 + n}" for n, name in enumerate(subjects)])
    ids = np.array([f"{student:07}" for student in range(len(made.students))])
    weekdays = (FIRST_MONDAY + timedelta(7 * (n // 5) + n % 5) for n in range(university.periods))
    days = [str(day) for day in weekdays][: university.periods // len(SESSIONS)]
    rooms = [f"{'Hall' if seats > 100 else 'Room'} {n}" for n, seats in enumerate(SEATS, 1)]
    # Rules go to different small exams, so that they seldom conflict. `few` have each rule.
    small = rng.permutation(np.flatnonzero((made.sizes > 0) & (made.sizes < SEATS[4])))
    few = max(1, len(codes) // 40)
    with_extra_time = rng.choice(ids, len(ids) // 20, replace=False)
    tables: dict[str, Mapping[str, Cells]] = {
        "enrolments": {"Student ID": ids[made.pairs[:, 0]], "Module Code": codes[made.pairs[:, 1]]},
        "calendar": _columns(
            "date start end penalty", [(day, *session) for day in days for session in SESSIONS]
        ),
        "rooms": {
            "room": rooms,
            "seats": SEATS,
            "building": [BUILDINGS[number % len(BUILDINGS)] for number in range(len(SEATS))],
            "kind": [_kinds(number, seats) for number, seats in enumerate(SEATS)],
        },
        "unavailable": _columns(
            "room date start end",
            [
                (rooms[0], days[-1], "", ""),
                (rooms[1], "", "17:00", "21:00"),
                *((rng.choice(rooms), rng.choice(days), "08:00", "12:00") for _ in range(few)),
            ],
        ),
        "exams": {
            "Module Code": codes,
            "Module Title": [f"{name} {100 + n}" for n, name in enumerate(subjects)],
            "minutes": rng.choice([60, 90, 120, 180], len(codes), p=[0.15, 0.3, 0.4, 0.15]),
            "alone": np.where(rng.random(len(codes)) < 0.08, "yes", ""),
            "max_rooms": np.where(np.isin(range(len(codes)), small[-3 * few :]), "1", ""),
        },
        "links": _columns("exam rule other", _links(made, codes, small[2 * few :].tolist(), few)),
        "extra_time": {
            "student": with_extra_time,
            "extra_pct": rng.choice([25, 25, 25, 33], len(with_extra_time)),
            "separate_room": np.where(np.arange(len(with_extra_time)) % 2, "", "yes"),
            "room_kind": np.where(np.arange(len(with_extra_time)) % 20, "", "accessible"),
        },
        "pins": {"exam": codes[small[:few]], "date": rng.choice(days, few), "room": ["lab"] * few},
        "forbidden": {"exam": codes[small[few : 2 * few]], "date": rng.choice(days, few)},
    }
    paths = {name: folder / f"{name.replace('_', '-')}.csv" for name in tables}
    for name, columns in tables.items():
        write_table(paths[name], columns)
    del paths["enrolments"]
    return {**paths, "large_from": 200, "max_exams": ["3/2"], "max_invigilators": 40}


def _kinds(number: int, seats: int) -> str:
    kinds = {"lab": seats <= 50 and number % 4 < 2, "accessible": seats > 100 or number % 2 == 0}
    return "; ".join(kind for kind, is_so in kinds.items() if is_so)


def _links(
    enrolments: Enrolments, codes: np.ndarray, exams: list[int], count: int
) -> list[tuple[str, str, str]]:
    """`count` links of each kind. No exam is in two, and those together share no student."""
    shared = shared_students(ExamProblem(enrolments, ()))
    links = []
    for rule in ["together", "apart", "before"] * count:
        exam = exams.pop(0)
        partners = [each for each in exams if rule != "together" or not shared[exam, each]]
        exams.remove(partners[0])
        links.append((codes[exam], rule, codes[partners[0]]))
    return links


def _columns(names: str, rows: Sequence[Sequence[object]]) -> dict[str, Cells]:
    """Rows as columns, whose `names` are separated by spaces."""
    return dict(zip(names.split(), zip(*rows, strict=True), strict=True))
