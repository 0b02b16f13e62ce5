"""Find a few of an office's rules that cannot all be kept, by constraint propagation.

Each exam has a domain: the periods that are still possible for it. Each rule narrows domains,
until one is empty or nothing changes (arc consistency). The rules that had a part in emptying a
domain are then left out one at a time, so that only the needed ones are shown to the user.

A domain is an int, with a bit for each period and the earliest period lowest. A negative int has
all its high bits set, so -1 is every period.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from data.words import counted, first_few
from sim.exams.constraints import shared_students
from sim.exams.room_problem import RoomProblem

Narrowing = Callable[[int], int]
"""Given one exam's domain, the periods that a rule leaves possible for another exam."""


class Arc(NamedTuple):
    """How one exam's domain narrows another's. For an exam's own rule, the two are the same."""

    source: int
    target: int
    narrow: Narrowing


class Constraint(NamedTuple):
    description: str
    arcs: Sequence[Arc]


def conflicting_rules(problem: RoomProblem) -> list[str]:
    """Descriptions of rules that no timetable keeps together, or nothing if none are found."""
    shared = shared_students(problem)
    if descriptions := _together_and_apart(problem, shared):
        return descriptions
    own = list(_own_rules(problem))
    rules = [*own, *_links(problem), *_clashes(problem, shared, own)]
    needed = _rules_that_empty_a_domain(rules, len(problem.periods))
    for rule in reversed(needed):
        others = [each for each in needed if each is not rule]
        if _rules_that_empty_a_domain(others, len(problem.periods)):
            needed = others
    return [rule.description for rule in needed]


def _rules_that_empty_a_domain(rules: Sequence[Constraint], periods: int) -> list[Constraint]:
    """Propagate the rules. If an exam is left with no period, return those that had a part."""
    every = (1 << periods) - 1
    domains: dict[int, int] = {}
    reasons: dict[int, set[int]] = {}  # by exam, the numbers of the rules behind its domain
    has_changed = True
    while has_changed:
        has_changed = False
        for number, rule in enumerate(rules):
            for source, target, narrow in rule.arcs:
                before = domains.get(target, every)
                after = before & narrow(domains.get(source, every))
                if after == before:
                    continue
                has_changed = True
                domains[target] = after
                reasons[target] = {number, *reasons.get(source, ()), *reasons.get(target, ())}
                if not after:
                    return [rules[each] for each in sorted(reasons[target])]
    return []


def _own_rules(problem: RoomProblem) -> Iterator[Constraint]:
    """The rules that concern one exam alone, and rule out some period."""
    periods = problem.periods
    in_turn = sorted(range(len(periods)), key=lambda period: periods[period].start)
    for exam in range(len(problem.exams)):
        for words, allowed in _own_periods(problem, exam):
            if len(allowed) < len(periods):
                bits = sum(1 << turn for turn, period in enumerate(in_turn) if period in allowed)
                yield Constraint(f"{problem.exams[exam]} {words}", [Arc(exam, exam, _only(bits))])


def _own_periods(problem: RoomProblem, exam: int) -> Iterator[tuple[str, set[int]]]:
    """For each rule of this exam, words to follow its name, and the periods that it allows."""
    periods, size = problem.periods, problem.enrolments.sizes[exam]
    every = set(range(len(periods)))
    if problem.earlier.get(exam) in problem.past:
        was = problem.earlier[exam]
        yield f"was in {problem.period_name(was)}, before the replanning date", {was}
        return
    if problem.past:
        yield f"cannot be before {problem.replan_from:%Y-%m-%d %H:%M}", every - problem.past
    if exam in problem.pinned:
        pinned = problem.pinned[exam]
        yield f"is pinned to {_times(problem, pinned) or 'two different times'}", set(pinned)
    if forbidden := problem.forbidden.get(exam, frozenset()) - problem.past:
        yield f"is forbidden in {_times(problem, forbidden)}", every - forbidden
    if length := problem.needed_minutes.get(exam):
        extra = " with extra time" if length > problem.minutes[exam] else ""
        fits = {p for p in every if periods[p].minutes >= length}
        longest = f"the longest period has {max(period.minutes for period in periods):g}"
        when = _only_in(problem, fits) if fits else longest
        yield f"lasts {length:g} minutes{extra}, and {when}", fits
    for cohort in problem.cohorts_of[exam] if problem.rooms else ():
        students = len(problem.cohorts[cohort].students)
        in_rooms = [max(seats, 0) for seats in problem.most_seats(cohort)]
        yield _seats_rule(problem, students, _which_rooms(problem, cohort), in_rooms)
    yield _seats_rule(problem, size, "", [period.seats for period in periods])
    if problem.students_per_invigilator and problem.most_invigilators:
        sizes = (len(problem.cohorts[cohort].students) for cohort in problem.cohorts_of[exam])
        needed = sum(math.ceil(each / problem.students_per_invigilator) for each in sizes)
        if needed > problem.most_invigilators:
            yield (
                f"needs {needed} invigilators, and the limit is {problem.most_invigilators}",
                set(),
            )


def _seats_rule(
    problem: RoomProblem, students: int, where: str, seats: Sequence[float]
) -> tuple[str, set[int]]:
    fits = {period for period, most in enumerate(seats) if most >= students}
    when = _only_in(problem, fits) if fits else f"the most is {max(seats):,.0f}"
    return f"needs {counted(students, 'seat')}{where}, and {when}", fits


def _which_rooms(problem: RoomProblem, cohort: int) -> str:
    """The rules on a cohort's rooms, as words to follow "needs 9 seats"."""
    _, students, is_separate = problem.cohorts[cohort]
    most = problem.most_rooms.get(cohort, 1)
    words = f" in at most {counted(most, 'separate room' if is_separate else 'room')}"
    if cohort in problem.in_one_building and most > 1:
        words += " of one building"
    if pinned := problem.room_pins.get(cohort):
        names = [problem.rooms[room].name for room in sorted(pinned)]
        words += f", among those of its pin ({first_few(names, ', ')})"
    needy = problem.kinds_needed.keys() & students
    if kinds := sorted({kind for student in needy for kind in problem.kinds_needed[student]}):
        words += f", of the kind {' and '.join(map(repr, kinds))} that its students need"
    return words


def _only_in(problem: RoomProblem, fits: set[int]) -> str:
    """Name the periods that an exam fits, or those that it does not, whichever are fewer."""
    others = set(range(len(problem.periods))) - fits
    if len(others) < len(fits):
        return f"does not fit {_times(problem, others)}"
    return f"fits only {_times(problem, fits)}"


def _times(problem: RoomProblem, periods: frozenset[int] | set[int]) -> str:
    if len(periods) > 3:
        return f"{len(periods)} periods"
    return ", ".join(sorted(map(problem.period_name, periods)))


def _only(bits: int) -> Narrowing:
    return lambda _: bits


def _same(bits: int) -> int:
    return bits


def _different(bits: int) -> int:
    """Only an exam with one period left rules that period out for another."""
    return ~bits if bits.bit_count() == 1 else -1


def _later(bits: int) -> int:
    """All periods after the earliest in the domain."""
    return -((bits & -bits) << 1)


def _sooner(bits: int) -> int:
    """All periods before the latest in the domain."""
    return (1 << (bits.bit_length() - 1)) - 1


def _links(problem: RoomProblem) -> Iterator[Constraint]:
    for pairs, words, forwards, backwards in (
        (problem.together, "{} and {} are together", _same, _same),
        (problem.apart, "{} and {} are apart", _different, _different),
        (problem.in_order, "{} is before {}", _later, _sooner),
    ):
        for a, b in pairs:
            if a not in problem.fixed_rooms or b not in problem.fixed_rooms:
                arcs = [Arc(a, b, forwards), Arc(b, a, backwards)]
                yield Constraint(words.format(problem.exams[a], problem.exams[b]), arcs)


def _clashes(
    problem: RoomProblem, shared: csr_array, own: Sequence[Constraint]
) -> Iterator[Constraint]:
    """Exams that share a student must be in different periods.

    Pairs of which no other rule confines either are left out, as they can narrow no domain.
    """
    links = [*problem.together, *problem.in_order]
    confined = {rule.arcs[0].source for rule in own}.union(*links)
    for a, b, students in zip(*shared.nonzero(), shared.data, strict=True):
        is_sat = a in problem.fixed_rooms or b in problem.fixed_rooms
        if a < b and not is_sat and (a in confined or b in confined):
            arcs = [Arc(a, b, _different), Arc(b, a, _different)]
            yield Constraint(_share(problem, a, b, students), arcs)


def _share(problem: RoomProblem, a: int, b: int, students: int) -> str:
    return f"{problem.exams[a]} and {problem.exams[b]} share {counted(students, 'student')}"


def _together_and_apart(problem: RoomProblem, shared: csr_array) -> list[str]:
    """A chain of exams that are together, whose two ends clash or must be apart.

    Propagation would miss this, because it narrows no domain.
    """
    names = problem.exams
    fixed = problem.fixed_rooms
    pairs = [(a, b) for a, b in problem.together if a not in fixed and b not in fixed]
    graph = csr_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), shared.shape)
    group = connected_components(graph, directed=False)[1]
    one, other = shared.nonzero()
    within = np.flatnonzero(group[one] == group[other])
    parted = [
        *((one[i], other[i], _share(problem, one[i], other[i], shared.data[i])) for i in within),
        *((a, b, f"{names[a]} and {names[b]} are apart") for a, b in problem.apart),
    ]
    for a, b, why_parted in parted:
        if group[a] == group[b]:
            towards_b = breadth_first_order(graph, b, directed=False)[1]
            chain = []
            while a != b:
                chain.append(f"{names[a]} and {names[towards_b[a]]} are together")
                a = towards_b[a]
            return [*chain, why_parted]
    return []
