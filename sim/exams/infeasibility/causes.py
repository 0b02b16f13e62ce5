"""Proofs, in words, that a problem has no valid timetable."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from data.words import counted
from sim.exams.engine.model import allowed_periods, shared_students
from sim.exams.infeasibility.conflicts import conflicting_rules
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem

CLIQUE_SEEDS, NAMES_SHOWN = 300, 12


def find_cause(problem: ExamProblem) -> str | None:
    """The first proof found. That there is none does not show that a timetable exists."""
    if not isinstance(problem, RoomProblem):
        return _plain_cause(problem)
    if rules := conflicting_rules(problem):
        return rules[0] if len(rules) == 1 else f"these rules conflict: {'; '.join(rules)}"
    cause = next(_over_a_limit(problem), None) or _plain_cause(_what_is_left(problem))
    return f"from {problem.replan_from:%Y-%m-%d} on, {cause}" if cause and problem.past else cause


def _over_a_limit(problem: RoomProblem) -> Iterator[str]:
    """To take each period that the limit allows, in turn, fits in the most exams."""
    days = sorted(
        p.start.toordinal() for n, p in enumerate(problem.periods) if n not in problem.past
    )
    sat = {exam for exam, was in problem.earlier.items() if was in problem.past}
    loads = [len(set(exams) - sat) for exams in problem.enrolments.by_student]
    for most, span, _ in (limit for limit in problem.limits if limit.points is None):
        taken: list[int] = []
        for day in days:
            if len(taken) < most or day - taken[-most] >= span:
                taken.append(day)
        if len(taken) < max(loads) <= len(days):
            yield (
                f"student {problem.enrolments.students[loads.index(max(loads))]} has {max(loads)} "
                f"exams, and the limit of {most} in {counted(span, 'day')} "
                f"lets in only {len(taken)}"
            )


def _what_is_left(problem: RoomProblem) -> ExamProblem:
    """An easier problem: nobody sits the exams that are past, and a period's rooms are one."""
    pairs, periods = problem.enrolments.pairs, list(problem.periods)
    for number, period in enumerate(periods if problem.rooms else ()):
        seats = sum(room.seats for room in problem.rooms if number not in room.closed)
        periods[number] = replace(period, seats=min(period.seats, seats))
    sat = [exam for exam, was in problem.earlier.items() if was in problem.past]
    return replace(
        problem,
        enrolments=replace(problem.enrolments, pairs=pairs[~np.isin(pairs[:, 1], sat)]),
        periods=periods,
        minutes={e: length for e, length in problem.needed_minutes.items() if e not in sat},
    )


def _plain_cause(problem: ExamProblem) -> str | None:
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
            sat_by_some = np.flatnonzero(confined & (problem.enrolments.sizes > 0)).tolist()
            who = "the exams" if confined.all() else _names(problem, sat_by_some)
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
