"""Made-up universities: exams of very unequal size, and students who keep near their department."""

from typing import NamedTuple

import numpy as np

from data import random_stream
from sim.exams.problem import Enrolments


class University(NamedTuple):
    """The size and shape of a made-up university."""

    exams: int
    students: int
    periods: int
    exams_each: float  # a student's exams on average, from 1 to 9
    elsewhere: float = 0.5  # the share of a student's exams outside the department
    unevenness: float = 1.1  # the standard deviation of the logarithm of an exam's size


DEPARTMENT, FACULTY = 12, 48  # each is a run of so many consecutive exams
UNIVERSITIES = {
    "school": University(180, 950, 25, 7, unevenness=0.8),
    "college": University(460, 5300, 23, 5.5, elsewhere=0.25, unevenness=1.4),
    "university": University(600, 17_000, 36, 3.6),
    "largest": University(5000, 50_000, 45, 6),
}


def generate_enrolments(university: University, seed: int) -> Enrolments:
    """Each exam has a lognormal appeal, and students draw their exams in proportion to it.

    A student draws most exams from their own department, some from its faculty, and a few from the
    whole university. That gives the dense clusters which real conflict graphs have.
    """
    rng = random_stream(seed, "enrolments")
    exams = university.exams
    total_appeal = np.append(0, rng.lognormal(0, university.unevenness, exams).cumsum())

    def draw_exams(first: np.ndarray, end: np.ndarray) -> np.ndarray:
        """One exam from each range."""
        drawn = rng.uniform(total_appeal[first], total_appeal[np.minimum(end, exams)])
        return total_appeal.searchsorted(drawn, "right") - 1

    # A student belongs to the department of one drawn exam.
    home = draw_exams(np.zeros(university.students, int), np.array(exams))
    loads = 1 + rng.binomial(8, (university.exams_each - 1) / 8, university.students)
    student = np.repeat(np.arange(university.students), loads)
    away = university.elsewhere
    chances = [1 - away, 0.75 * away, 0.25 * away]
    span = rng.choice([DEPARTMENT, FACULTY, exams], len(student), p=chances)
    first = home[student] // span * span
    pairs = zip(student.tolist(), draw_exams(first, first + span).tolist(), strict=True)
    return Enrolments.of(((f"S{s}", f"E{e}") for s, e in pairs), (f"E{e}" for e in range(exams)))
