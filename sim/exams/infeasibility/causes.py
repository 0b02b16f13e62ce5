"""Proofs that a problem has no valid timetable, each as a sentence for the user.

The tests here are quick and incomplete. In them, `usable` says for each exam and period whether
the exam could be there if it were the only one, and `shared` is the conflict graph.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from data.words import counted
from sim.exams.constraints import allowed_periods, shared_students
from sim.exams.infeasibility.conflicts import conflicting_rules
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem

MOST_TRIES = 300  # sets of periods, exams to grow a clique from, and candidates to join one
NAMES_SHOWN = 12


def find_cause(problem: ExamProblem) -> str | None:
    """The first proof that is found. None does not show that a timetable exists."""
    if not isinstance(problem, RoomProblem):
        return _plain_cause(problem)
    if cause := _too_large_for_the_competition(problem) or _no_second_room(problem):
        return cause
    rules = conflicting_rules(problem)
    if len(rules) == 1:
        return rules[0]
    if rules:
        return f"these rules conflict: {'; '.join(rules)}"
    cause = _over_a_limit(problem) or _too_few_invigilators(problem)
    cause = cause or _plain_cause(_relaxed(problem))
    if cause and problem.past:
        return f"from {problem.replan_from:%Y-%m-%d} on, {cause}"
    return cause


def _too_large_for_the_competition(problem: RoomProblem) -> str | None:
    """ITC2007's format gives an exam one room, so a file's larger exams must be split by hand."""
    if not (problem.pair_weights and problem.rooms) or problem.most_rooms:
        return None
    largest_room = max(room.seats for room in problem.rooms)
    sizes = problem.enrolments.sizes
    too_large = np.flatnonzero(sizes > largest_room).tolist()
    if not too_large:
        return None
    return (
        f"the largest room seats {largest_room:,}, which is too few for "
        f"{counted(len(too_large), 'exam')} of up to {sizes.max():,} students (counting from 0: "
        f"{_names(problem, too_large)}), and a .exam file gives each exam one room. To split an "
        "exam, move some of its students to a new last row of [Exams], raise the count in that "
        f"heading, and add '{len(sizes)}, EXAM_COINCIDENCE, {too_large[0]}' or the like to "
        "[PeriodHardConstraints]. Or give the enrolments, calendar and rooms as tables, and such "
        "exams are split for you"
    )


def _no_second_room(problem: RoomProblem) -> str | None:
    """An exam with a separate cohort needs at least two rooms."""
    for exam, cohorts in enumerate(problem.cohorts_of):
        rooms = {room for cohort in cohorts for room in problem.suitable_rooms[cohort]}
        if len(cohorts) > 1 and len(rooms) == 1 and exam not in problem.fixed_rooms:
            return (
                f"{problem.exams[exam]} can have only room {problem.rooms[min(rooms)].name}, and "
                "some of its students need a separate room"
            )
    return None


def _too_few_invigilators(problem: RoomProblem) -> str | None:
    """Whether the exams to come have more students than all their periods could supervise."""
    sat = _sat_exams(problem)
    sittings = sum(size for exam, size in enumerate(problem.enrolments.sizes) if exam not in sat)
    periods = len(problem.periods) - len(problem.past)
    if periods and sittings > periods * problem.most_supervised:
        return (
            f"the exams need {sittings:,} seats, and the limit on invigilators allows only "
            f"{periods * problem.most_supervised:,.0f} in {counted(periods, 'period')}"
        )
    return None


def _over_a_limit(problem: RoomProblem) -> str | None:
    """Whether the busiest student has more exams to come than a hard limit lets in."""
    days = sorted(
        period.start.toordinal()
        for number, period in enumerate(problem.periods)
        if number not in problem.past
    )
    sat = _sat_exams(problem)
    loads = [len(set(exams) - sat) for exams in problem.enrolments.by_student]
    for limit in problem.hard_limits:
        # Taking each period as soon as the limit allows fits in the most exams.
        taken: list[int] = []
        for day in days:
            if len(taken) < limit.exams or day - taken[-limit.exams] >= limit.days:
                taken.append(day)
        if len(taken) < max(loads) <= len(days):
            student = problem.enrolments.students[loads.index(max(loads))]
            return (
                f"student {student} has {max(loads)} exams, and the limit of {limit.exams} in "
                f"{counted(limit.days, 'day')} lets in only {len(taken)}"
            )
    return None


def _sat_exams(problem: ExamProblem) -> set[int]:
    return {exam for exam, was in problem.earlier.items() if was in problem.past}


def _relaxed(problem: RoomProblem) -> ExamProblem:
    """An easier problem, in which nobody sits the past exams, and a period's rooms are pooled."""
    periods = [replace(at, seats=problem.pooled_seats(p)) for p, at in enumerate(problem.periods)]
    sat = _sat_exams(problem)
    pairs = problem.enrolments.pairs
    return replace(
        problem,
        enrolments=replace(problem.enrolments, pairs=pairs[~np.isin(pairs[:, 1], list(sat))]),
        periods=periods,
        minutes={e: length for e, length in problem.needed_minutes.items() if e not in sat},
    )


def _plain_cause(problem: ExamProblem) -> str | None:
    seats = np.array([period.seats for period in problem.periods])
    allowed = allowed_periods(problem)
    usable = allowed & (problem.enrolments.sizes[:, None] <= seats)
    shared = shared_students(problem)
    # These are lazy, so each runs only if those before it found nothing.
    causes = chain(
        _exams_with_no_period(problem, seats, allowed, usable),
        _pins_that_clash(problem, usable, shared),
        _too_few_seats(problem, seats, usable),
        _too_few_periods(problem, usable, shared),
    )
    return next(causes, None)


def _exams_with_no_period(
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
    """Two exams that share a student, and can each be only in the same one period."""
    only = np.where(usable.sum(1) == 1, usable.argmax(1), -1)
    one, other = shared.nonzero()
    for link in np.flatnonzero((only[one] == only[other]) & (only[one] >= 0)):
        exams = one[link], other[link]
        held = "are both pinned to" if set(exams) <= set(problem.pinned) else "can both only be in"
        yield f"{_names(problem, exams)} clash, and {held} {problem.period_name(only[one[link]])}"


def _too_few_seats(problem: ExamProblem, seats: np.ndarray, usable: np.ndarray) -> Iterator[str]:
    """A set of periods that cannot seat all the exams which are confined to it."""
    for periods in [np.ones(len(seats), bool), *np.unique(usable, axis=0)[:MOST_TRIES]]:
        confined = ~usable[:, ~periods].any(1)
        needed = problem.enrolments.sizes[confined].sum()
        if needed > seats[periods].sum():
            sat_by_some = np.flatnonzero(confined & (problem.enrolments.sizes > 0)).tolist()
            who = "the exams" if confined.all() else _names(problem, sat_by_some)
            yield f"{who} need {needed:,} seats, and can have only {seats[periods].sum():,.0f}"


def _too_few_periods(problem: ExamProblem, usable: np.ndarray, shared: csr_array) -> Iterator[str]:
    """A clique of exams that cannot each have a period of their own, by bipartite matching."""
    loads = list(map(len, problem.enrolments.by_student))
    if max(loads) > len(problem.periods):
        student = problem.enrolments.students[loads.index(max(loads))]
        yield f"student {student} has {max(loads)} exams, more than there are periods"
    tightness = np.diff(shared.indptr) / usable.sum(1)  # neighbours for each usable period
    for seed in np.argsort(-tightness)[:MOST_TRIES]:
        clique = _clique_around(seed, shared, tightness)
        fitted = (maximum_bipartite_matching(csr_array(usable[clique])) >= 0).sum()
        if fitted < len(clique):
            yield (
                f"{len(clique)} exams all clash with each other, and the periods can hold "
                f"only {fitted} of them: {_names(problem, clique)}"
            )


def _clique_around(seed: int, shared: csr_array, tightness: np.ndarray) -> list[int]:
    """Grow a clique greedily from the seed, adding the exam that keeps the most candidates."""
    candidates = shared.indices[shared.indptr[seed] : shared.indptr[seed + 1]]
    candidates = candidates[np.argsort(-tightness[candidates])[:MOST_TRIES]]
    clashing = shared[candidates][:, candidates].toarray() > 0
    clique = [seed]
    while len(candidates):
        chosen = clashing.sum(1).argmax()
        clique.append(candidates[chosen])
        remaining = clashing[chosen]
        candidates = candidates[remaining]
        clashing = clashing[remaining][:, remaining]
    return sorted(clique)


def _names(problem: ExamProblem, exams: Sequence[int]) -> str:
    names = [problem.exams[exam] for exam in exams[:NAMES_SHOWN]]
    if len(exams) > NAMES_SHOWN:
        names.append(f"{len(exams) - NAMES_SHOWN} more")
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"
