"""A few of an office's rules that cannot all be kept, found by narrowing each exam's periods."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from data.words import counted
from sim.exams.engine.model import shared_students
from sim.exams.room_problem import RoomProblem

# A set of periods is the bits of an int, from the earliest up.
Narrowing = Callable[[int], int]
"""From the periods left to one exam, those that a rule leaves to the other."""


class Rule(NamedTuple):
    words: str
    arcs: Sequence[tuple[int, int, Narrowing]]  # from an exam to an exam, which may be itself


def conflicting_rules(problem: RoomProblem) -> list[str]:
    """Empty if none are found. Else no timetable keeps them all."""
    shared = shared_students(problem)
    if words := next(_together_and_not(problem, shared), None):
        return words
    own = list(_own_rules(problem))
    rules = [*own, *_links(problem), *_clashes(problem, shared, own)]
    needed = _leave_no_period(rules, len(problem.periods))
    for rule in reversed(needed):
        others = [each for each in needed if each is not rule]
        if _leave_no_period(others, len(problem.periods)):
            needed = others
    return [rule.words for rule in needed]


def _leave_no_period(rules: Sequence[Rule], periods: int) -> list[Rule]:
    """Arc consistency. The rules that had a part in emptying an exam's periods, if any did."""
    every, changed = (1 << periods) - 1, True
    left: dict[int, int] = {}
    reasons: dict[int, set[int]] = {}
    while changed:
        changed = False
        for number, rule in enumerate(rules):
            for one, other, narrow in rule.arcs:
                before = left.get(other, every)
                if (after := before & narrow(left.get(one, every))) != before:
                    left[other], changed = after, True
                    reasons[other] = {number, *reasons.get(one, ()), *reasons.get(other, ())}
                    if not after:
                        return [rules[each] for each in sorted(reasons[other])]
    return []


def _own_rules(problem: RoomProblem) -> Iterator[Rule]:
    periods = problem.periods
    in_turn = sorted(range(len(periods)), key=lambda period: periods[period].start)
    for exam in range(len(problem.exams)):
        for words, allowed in _own_periods(problem, exam):
            if len(allowed) < len(periods):
                bits = sum(1 << turn for turn, period in enumerate(in_turn) if period in allowed)
                yield Rule(f"{problem.exams[exam]} {words}", [(exam, exam, _only(bits))])


def _own_periods(problem: RoomProblem, exam: int) -> Iterator[tuple[str, set[int]]]:
    periods, size = problem.periods, problem.enrolments.sizes[exam]
    every = set(range(len(periods)))
    if problem.earlier.get(exam) in problem.past:
        was = problem.earlier[exam]
        yield f"was in {problem.period_name(was)}, before the replanning date", {was}
        return
    if problem.past:
        yield f"cannot be before {problem.replan_from:%Y-%m-%d %H:%M}", every - problem.past
    if (pinned := problem.pinned.get(exam)) is not None:
        yield f"is pinned to {_times(problem, pinned) or 'two different times'}", set(pinned)
    if forbidden := problem.forbidden.get(exam, frozenset()) - problem.past:
        yield f"is forbidden in {_times(problem, forbidden)}", every - forbidden
    if length := problem.needed_minutes.get(exam):
        extra = " with extra time" * (length > problem.minutes[exam])
        fits = {p for p in every if periods[p].minutes >= length}
        longest = f"the longest period has {max(period.minutes for period in periods):g}"
        when = _only_in(problem, fits) if fits else longest
        yield f"lasts {length:g} minutes{extra}, and {when}", fits
    most = problem.most_rooms.get(exam, 1)
    seats = [
        min(period.seats, max(in_rooms, 0)) if problem.rooms else period.seats
        for period, in_rooms in zip(periods, problem.most_seats(exam), strict=True)
    ]
    fits = {period for period in every if seats[period] >= size}
    where = f" in at most {counted(most, 'room')}" * bool(problem.rooms)
    when = _only_in(problem, fits) if fits else f"the most is {max(seats):,.0f}"
    yield f"needs {counted(size, 'seat')}{where}, and {when}", fits


def _only_in(problem: RoomProblem, fits: set[int]) -> str:
    """By the periods that it fits or by the others, whichever are fewer."""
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
    return ~bits if bits.bit_count() == 1 else -1


def _later(bits: int) -> int:
    return -((bits & -bits) << 1)


def _sooner(bits: int) -> int:
    return (1 << bits.bit_length() - 1) - 1


def _links(problem: RoomProblem) -> Iterator[Rule]:
    for pairs, words, forwards, backwards in (
        (problem.together, "{} and {} are together", _same, _same),
        (problem.apart, "{} and {} are apart", _different, _different),
        (problem.in_order, "{} is before {}", _later, _sooner),
    ):
        for a, b in pairs:
            if a not in problem.fixed_rooms or b not in problem.fixed_rooms:
                arcs = [(a, b, forwards), (b, a, backwards)]
                yield Rule(words.format(problem.exams[a], problem.exams[b]), arcs)


def _clashes(problem: RoomProblem, shared: csr_array, own: Sequence[Rule]) -> Iterator[Rule]:
    """Only of exams that some other rule confines, since no other can be held to one period."""
    links = [*problem.together, *problem.in_order]
    confined = {rule.arcs[0][0] for rule in own}.union(*links)
    for a, b, students in zip(*shared.nonzero(), shared.data, strict=True):
        is_sat = a in problem.fixed_rooms or b in problem.fixed_rooms
        if a < b and not is_sat and (a in confined or b in confined):
            yield Rule(_share(problem, a, b, students), [(a, b, _different), (b, a, _different)])


def _share(problem: RoomProblem, a: int, b: int, students: int) -> str:
    return f"{problem.exams[a]} and {problem.exams[b]} share {counted(students, 'student')}"


def _together_and_not(problem: RoomProblem, shared: csr_array) -> Iterator[list[str]]:
    names, fixed = problem.exams, problem.fixed_rooms
    pairs = [(a, b) for a, b in problem.together if a not in fixed and b not in fixed]
    graph = csr_array((np.ones(len(pairs)), np.array(pairs, int).reshape(-1, 2).T), shared.shape)
    group = connected_components(graph, directed=False)[1]
    one, other = shared.nonzero()
    within = np.flatnonzero(group[one] == group[other])
    parted = [
        *((one[i], other[i], _share(problem, one[i], other[i], shared.data[i])) for i in within),
        *((a, b, f"{names[a]} and {names[b]} are apart") for a, b in problem.apart),
    ]
    for a, b, words in parted:
        if group[a] == group[b]:
            towards_b, chain = breadth_first_order(graph, b, directed=False)[1], []
            while a != b:
                chain.append(f"{names[a]} and {names[towards_b[a]]} are together")
                a = towards_b[a]
            yield [*chain, words]
