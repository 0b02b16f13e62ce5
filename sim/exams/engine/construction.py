"""First timetables, and the tabu search that rids one of clashes and missing seats."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import Model
from sim.exams.engine.state import UNPLACED, State, place
from sim.search import below, chance


@kernel(allocates=False)
def place_at_random(model: Model, state: State) -> None:
    for exam in range(len(state.period)):
        while state.period[exam] == UNPLACED:
            period = below(state.random, len(model.seats))
            if model.allowed[exam, period]:
                place(model, state, exam, period)


@kernel
def place_by_saturation(model: Model, state: State) -> None:
    """Brélaz's order: next comes the exam with the fewest periods left. Placed exams stay."""
    exams: np.ndarray = np.flatnonzero(state.period == UNPLACED)
    degree = np.diff(model.first_rival.astype(np.int64))
    urgency = np.zeros(len(degree))
    for exam in exams:
        urgency[exam] = degree[exam] * (1 + chance(state.random) / 4) / (2 * len(degree))
        urgency[exam] -= (
            model.allowed[exam] & (state.rivals_in[exam, : len(model.seats)] == 0)
        ).sum()
    preference = np.array([chance(state.random) for _ in model.seats]).argsort()
    for _ in exams:
        exam = -1
        for each in exams:
            if state.period[each] == UNPLACED and (exam < 0 or urgency[each] > urgency[exam]):
                exam = each
        best, least = -1, np.inf
        for period in preference:
            if model.allowed[exam, period] and _strain(model, state, exam, period) < least:
                best, least = period, _strain(model, state, exam, period)
        for rival in model.rival[model.first_rival[exam] : model.first_rival[exam + 1]]:
            urgency[rival] += model.allowed[rival, best] and not state.rivals_in[rival, best]
        place(model, state, exam, best)


@kernel
def repair(model: Model, state: State, steps: int) -> tuple[np.ndarray, int]:
    """The periods with the fewest violations met, and the steps taken. A step weighs one move."""
    best, fewest = state.period.copy(), state.totals[0].violations
    barred_until, taken, turn = np.zeros(model.allowed.shape, np.int64), 0, 0
    while fewest and taken < steps:
        exam, period, offenders = _best_repair(model, state, barred_until, turn)
        taken, turn = taken + (1 + offenders) * len(model.seats), turn + 1
        if exam >= 0:
            barred_until[exam, state.period[exam]] = (
                turn + below(state.random, 10) + min(offenders, 30)
            )
            place(model, state, exam, period)
        if state.totals[0].violations < fewest:
            best, fewest = state.period.copy(), state.totals[0].violations
    return best, taken


@kernel(allocates=False)
def _best_repair(
    model: Model, state: State, barred_until: np.ndarray, turn: int
) -> tuple[int, int, int]:
    best_exam, best_period, least, offenders = -1, -1, np.inf, 0
    for exam, was in enumerate(state.period):
        relief = _strain(model, state, exam, was)
        offenders += relief > 0
        for period in range(len(model.seats) if relief else 0):
            if period != was and model.allowed[exam, period] and barred_until[exam, period] <= turn:
                added = _strain(model, state, exam, period) - relief + chance(state.random) / 100
                added += (model.earlier[exam] == was) / 10 - (model.earlier[exam] == period) / 10
                if added < least:
                    best_exam, best_period, least = exam, period, added
    return best_exam, best_period, offenders


@inner_kernel
def _strain(model: Model, state: State, exam: int, period: int) -> float:
    """Clashes count by the exam, since one shared student is as fatal as a hundred."""
    size = model.size[exam]
    over = state.seated[period] + size * (state.period[exam] != period) - model.seats[period]
    missing = max(0, min(over, size))
    return state.rivals_in[exam, period] + (missing and np.sqrt(missing / 10))
