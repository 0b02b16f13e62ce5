"""A valid timetable, by placing groups one by one and ejecting those in their way.

A group weighs more each time that it has to eject others, and goes where it ejects the least
weight. So the groups that are hard to place come to stay, and the easy ones make way.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.rooms.model import NO_ROOM, ROOM, STUDENTS, listed
from sim.exams.rooms.placing import lift, put, set_solution
from sim.exams.rooms.seating import NO_SEATS, copy_parts, draft, sit
from sim.exams.rooms.state import RoomState
from sim.exams.state import UNPLACED
from sim.search import below, chance

STEPS_PER_PERIOD = 5  # moves that take as long as trying a group in one period
NOBODY, NO_WAY = -1, -2


def place_fixed(state: RoomState) -> None:
    model = state.model
    periods = np.where(model.groups["fixed"], model.periods.allowed.argmax(1), UNPLACED)
    set_solution(state, np.append(periods, model.earlier_parts))


def construct(state: RoomState, steps: int) -> int:
    """Ends with as few groups unplaced as it met. Returns the steps taken."""
    model = state.model.periods
    waiting = np.flatnonzero((state.periods.period == UNPLACED) & model.allowed.any(1))
    hardness = np.diff(model.first_rival.astype(int)) / len(model.size) + model.size / (
        model.seats.max() + 1
    )
    hardness = hardness + 1 / model.allowed.sum(1).clip(1) + 3 * (model.earlier != UNPLACED)
    queue = np.resize(waiting[np.argsort(-hardness[waiting])], len(hardness))
    best, step_cost = state.solution.copy(), STEPS_PER_PERIOD * len(model.seats)
    turns = _place_all(state, queue, len(waiting), -(-steps // step_cost), best)
    set_solution(state, best)
    return turns * step_cost


@kernel
def _place_all(state: RoomState, queue: np.ndarray, end: int, turns: int, best: np.ndarray) -> int:
    weight, ejected = np.ones(len(queue)), np.zeros((len(queue), 2), np.int64)
    fewest, turn = state.totals[0].unplaced, 0
    while turn < min(end, turns):
        group, turn = queue[turn % len(queue)], turn + 1
        period = _lightest_period(state, group, weight, ejected)
        if period == UNPLACED:
            continue
        count, has_way = _make_way(state, group, period, weight, np.inf, ejected)
        if has_way:
            put(state, group, period)
        weight[group] += count > 0
        for other in ejected[:count, 0]:
            queue[end % len(queue)], end = other, end + 1
        if not has_way:
            queue[end % len(queue)], end = group, end + 1
        if state.totals[0].unplaced < fewest:
            fewest = state.totals[0].unplaced
            for index, value in enumerate(state.solution):
                best[index] = value
    return turn


@kernel(allocates=False)
def _lightest_period(state: RoomState, group: int, weight: np.ndarray, ejected: np.ndarray) -> int:
    """It starts from the group's earlier period, and takes the first that is free."""
    model, best, least = state.model.periods, UNPLACED, np.inf
    count = len(model.seats)
    first = model.earlier[group] if model.earlier[group] >= 0 else below(state.random, count)
    for wants_free in (True, False):
        for offset in range(count):
            period = (first + offset) % count
            rivals = state.periods.rivals_in[group, period]
            if not model.allowed[group, period] or (rivals > 0) == wants_free or rivals >= least:
                continue
            lifted, has_way = _make_way(state, group, period, weight, least, ejected)
            total = 0.0
            for index in range(lifted):
                put(state, ejected[index, 0], ejected[index, 1])
                total += weight[ejected[index, 0]]
            if has_way and not lifted:
                return period
            total *= 1 + chance(state.random) / 4
            if has_way and total < least:
                best, least = period, total
    return best


@kernel(allocates=False)
def _make_way(
    state: RoomState, group: int, period: int, weight: np.ndarray, most: float, ejected: np.ndarray
) -> tuple[int, bool]:
    """Lift others, of under `most` in weight, and list each with its period.

    Returns how many, and whether the group can now be put there.
    """
    count = 0
    while True:
        other = _next_in_the_way(state, group, period, weight)
        if other == NOBODY:
            return count, True
        if other == NO_WAY or state.model.groups[other].fixed or weight[other] >= most:
            return count, False
        ejected[count, 0], ejected[count, 1] = other, state.periods.period[other]
        lift(state, other)
        count, most = count + 1, most - weight[other]


@kernel(allocates=False)
def _next_in_the_way(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    model, periods, placed = state.model, state.model.periods, state.periods.period
    if state.periods.rivals_in[group, period]:
        for link in range(periods.first_rival[group], periods.first_rival[group + 1]):
            if placed[periods.rival[link]] == period:
                return int(periods.rival[link])
    for other in listed(model.later, group):
        if placed[other] != UNPLACED and model.turn[placed[other]] <= model.turn[period]:
            return int(other)
    for other in listed(model.sooner, group):
        if placed[other] != UNPLACED and model.turn[placed[other]] >= model.turn[period]:
            return int(other)
    crowding = _over_a_limit(state, group, period, weight)
    if crowding != NOBODY:
        return crowding
    missing = state.periods.seated[period] + periods.size[group] - periods.seats[period]
    unseated = _first_unseated(state, group, period) if missing <= 0 else NOBODY
    if missing <= 0 and unseated == NOBODY:
        return NOBODY
    best, least = NO_WAY, np.inf
    for other, facts in enumerate(model.groups):
        if placed[other] == period and not facts.fixed:
            if missing > 0:
                use = min(periods.size[other], missing) / missing
            else:
                use = _use_of_lifting(state, other, unseated, period)
            price = weight[other] * (1 + chance(state.random) / 4) / (use + 1e-6)
            if price < least:
                best, least = other, price
    return best


@inner_kernel
def _over_a_limit(state: RoomState, group: int, period: int, weight: np.ndarray) -> int:
    """The lightest other group of a student for whom this one would break a hard limit."""
    limits, periods = state.model.limits, state.model.periods
    for index, window in enumerate(limits.windows):
        if not (window.is_hard and limits.holds[index, period]):
            continue
        for student in listed(limits.students, group):
            if state.loads[index, student] < window.most:
                continue
            best = NO_WAY
            for link in range(periods.first_rival[group], periods.first_rival[group + 1]):
                other = int(periods.rival[link])
                if (
                    limits.holds[index, state.periods.period[other]]
                    and not state.model.groups[other].fixed
                    and (best == NO_WAY or weight[other] < weight[best])
                ):
                    for each in listed(limits.students, other):
                        best = other if each == student else best
            return best
    return NOBODY


@inner_kernel
def _first_unseated(state: RoomState, group: int, period: int) -> int:
    """Write rooms into the parts of the group's exams, up to the first that finds none."""
    model, hall, facts = state.model, state.hall, state.model.groups[group]
    unseated = facts.first_exam
    while len(model.rooms) and unseated < facts.end_exam:
        exam = model.exams[unseated]
        if draft(model, hall, exam, period, NO_ROOM) == NO_SEATS:
            break
        copy_parts(hall.drafts, hall.parts, exam)
        sit(model, hall, hall.parts, exam, period, 1)
        unseated += 1
    for exam in model.exams[facts.first_exam : unseated]:
        sit(model, hall, hall.parts, exam, period, -1)
    return unseated if len(model.rooms) and unseated < facts.end_exam else NOBODY


@inner_kernel
def _use_of_lifting(state: RoomState, group: int, unseated: int, period: int) -> float:
    """The largest share that it frees of what the exam lacks in any one room."""
    model, parts, exam = state.model, state.hall.parts, state.model.exams[unseated]
    use, facts = 0.0, state.model.groups[group]
    first, last = model.exams[facts.first_exam], model.exams[facts.end_exam - 1]
    for part in range(first.first_part, last.end_part):
        room = parts[part, ROOM]
        if room >= exam.first_room:
            needed = model.rooms[room].seats if exam.alone else exam.size
            missing = max(1, needed - state.hall.cells[period, room].free)
            use = max(use, min(1.0, (parts[part, STUDENTS] + 1) / missing))
    return use
