"""Proofs, in words, that a problem has no valid timetable."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from sim.exams.model import allowed_periods, shared_students
from sim.exams.problem import ExamProblem

CLIQUE_SEEDS, NAMES_SHOWN = 300, 12


def find_cause(problem: ExamProblem) -> str | None:
    """The first proof found. That there is none does not show that a timetable exists."""
    seats = np.array([period.seats for period in problem.periods])
    allowed = allowed_periods(problem)
    usable = allowed & (problem.enrolments.sizes[:, None] <= seats)
    shared = shared_students(problem)
    searches = (
        _homeless(problem, seats, allowed, usable),
        _pins_that_clash(problem, usable, shared),
        _too_few_seats(problem, seats, usable),
        _too_few_periods(problem, usable, shared),
    )
    return next((cause for search in searches for cause in search), None)


def _homeless(
    problem: ExamProblem, seats: np.ndarray, allowed: np.ndarray, usable: np.ndarray
) -> Iterator[str]:
    longest = max(period.minutes for period in problem.periods)
    for exam in np.flatnonzero(~usable.any(1)).tolist():
        name, size = problem.exams[exam], problem.enrolments.sizes[exam]
        if allowed[exam].any():
            where = "a period" if allowed[exam].all() else "a period open to it"
            most = seats[allowed[exam]].max()
            yield f"{name} has {size:,} students, and {where} seats at most {most:,.0f}"
        elif problem.minutes.get(exam, 0) > longest:
            yield f"{name} lasts {problem.minutes[exam]:g} minutes, and no period over {longest:g}"
        elif problem.pinned.get(exam) == frozenset():
            yield f"{name} is pinned to two different times"
        else:
            yield f"no period fits the pins, forbidden periods and duration of {name}"


def _pins_that_clash(problem: ExamProblem, usable: np.ndarray, shared: csr_array) -> Iterator[str]:
    only = np.where(usable.sum(1) == 1, usable.argmax(1), -1)
    one, other = shared.nonzero()
    for link in np.flatnonzero((only[one] == only[other]) & (only[one] >= 0)):
        exams = one[link], other[link]
        held = "are both pinned to" if set(exams) <= set(problem.pinned) else "can both only be in"
        yield f"{_names(problem, exams)} clash, and {held} {problem.period_name(only[one[link]])}"


def _too_few_seats(problem: ExamProblem, seats: np.ndarray, usable: np.ndarray) -> Iterator[str]:
    for periods in [np.ones(len(seats), bool), *np.unique(usable, axis=0)[:CLIQUE_SEEDS]]:
        confined = ~usable[:, ~periods].any(1)
        if (needed := problem.enrolments.sizes[confined].sum()) > seats[periods].sum():
            who = (
                "the exams"
                if confined.all()
                else _names(problem, np.flatnonzero(confined).tolist())
            )
            yield f"{who} need {needed:,} seats, and can have only {seats[periods].sum():,.0f}"


def _too_few_periods(problem: ExamProblem, usable: np.ndarray, shared: csr_array) -> Iterator[str]:
    loads = list(map(len, problem.enrolments.by_student))
    if max(loads) > len(problem.periods):
        student = problem.enrolments.students[loads.index(max(loads))]
        yield f"student {student} has {max(loads)} exams, more than there are periods"
    tightness = np.diff(shared.indptr) / usable.sum(1)
    for seed in np.argsort(-tightness)[:CLIQUE_SEEDS]:
        clique = _clique_around(seed, shared, tightness)
        fitted = (maximum_bipartite_matching(csr_array(usable[clique])) >= 0).sum()
        if fitted < len(clique):
            yield (
                f"{len(clique)} exams all clash with each other, and the periods can hold "
                f"only {fitted} of them: {_names(problem, clique)}"
            )


def _clique_around(seed: int, shared: csr_array, tightness: np.ndarray) -> list[int]:
    """Greedily, taking next the exam that keeps the most candidates."""
    candidates = shared.indices[shared.indptr[seed] : shared.indptr[seed + 1]]
    candidates = candidates[np.argsort(-tightness[candidates])[:CLIQUE_SEEDS]]
    clique, clashing = [seed], shared[candidates][:, candidates].toarray() > 0
    while len(candidates):
        chosen = clashing.sum(1).argmax()
        clique.append(candidates[chosen])
        candidates, clashing = (
            candidates[clashing[chosen]],
            clashing[clashing[chosen]][:, clashing[chosen]],
        )
    return sorted(clique)


def _names(problem: ExamProblem, exams: Sequence[int]) -> str:
    names = [problem.exams[exam] for exam in exams[:NAMES_SHOWN]]
    if len(exams) > NAMES_SHOWN:
        names.append(f"{len(exams) - NAMES_SHOWN} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
