"""Made-up universities: exams of very unequal size, and students who keep near their department."""

from typing import NamedTuple

import numpy as np

from data import random_stream
from sim.exams.problem import Enrolments


class University(NamedTuple):
    exams: int
    students: int
    periods: int
    exams_each: float  # on average, from 1 to 9
    elsewhere: float = 0.5  # the share of a student's exams outside the department
    unevenness: float = 1.1  # the standard deviation of the logarithm of an exam's size


DEPARTMENT, FACULTY = 12, 48  # exams
UNIVERSITIES = {
    "school": University(180, 950, 25, 7, unevenness=0.8),
    "college": University(460, 5300, 23, 5.5, elsewhere=0.25, unevenness=1.4),
    "university": University(600, 17_000, 36, 3.6),
    "largest": University(5000, 50_000, 45, 6),
}


def generate_enrolments(university: University, seed: int) -> Enrolments:
    rng, exams = random_stream(seed, "enrolments"), university.exams
    appeal = np.append(0, rng.lognormal(0, university.unevenness, exams).cumsum())

    def draw(first: np.ndarray, end: np.ndarray) -> np.ndarray:
        return (
            appeal.searchsorted(rng.uniform(appeal[first], appeal[np.minimum(end, exams)]), "right")
            - 1
        )

    home = draw(np.zeros(university.students, int), np.array(exams))
    loads = 1 + rng.binomial(8, (university.exams_each - 1) / 8, university.students)
    student, away = np.repeat(np.arange(university.students), loads), university.elsewhere
    reach = rng.choice(
        [DEPARTMENT, FACULTY, exams], len(student), p=[1 - away, 0.75 * away, 0.25 * away]
    )
    first = home[student] // reach * reach
    pairs = zip(student.tolist(), draw(first, first + reach).tolist(), strict=True)
    return Enrolments.of(((f"S{s}", f"E{e}") for s, e in pairs), (f"E{e}" for e in range(exams)))
