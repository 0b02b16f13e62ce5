"""Build a first timetable, and repair its clashes and missing seats by tabu search."""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.exams.engine.model import PeriodModel
from sim.exams.engine.state import UNPLACED, PeriodState, place
from sim.search import below, chance


@kernel(allocates=False)
def place_at_random(model: PeriodModel, state: PeriodState) -> None:
    for exam in range(len(state.period)):
        while state.period[exam] == UNPLACED:
            period = below(state.random, len(model.seats))
            if model.allowed[exam, period]:
                place(model, state, exam, period)


@kernel
def place_by_saturation(model: PeriodModel, state: PeriodState) -> None:
    """Place the exams that have no period, by saturation degree (Brélaz's DSATUR).

    The next exam is the one with the fewest clash-free periods left. Ties go to the one with more
    neighbours, with some noise so that starts differ. It takes the period with the fewest
    conflicts. Periods are tried in one random order, so each fills before another is opened.
    """
    exams: np.ndarray = np.flatnonzero(state.period == UNPLACED)
    degree = np.diff(model.first_neighbour.astype(np.int64))
    # Minus the number of free periods, plus a fraction that breaks ties.
    urgency = np.zeros(len(degree))
    for exam in exams:
        urgency[exam] = degree[exam] * (1 + chance(state.random) / 4) / (2 * len(degree))
        urgency[exam] -= (
            model.allowed[exam] & (state.neighbours_in[exam, : len(model.seats)] == 0)
        ).sum()
    preference = np.array([chance(state.random) for _ in model.seats]).argsort()
    for _ in exams:
        exam = -1
        for each in exams:
            if state.period[each] == UNPLACED and (exam < 0 or urgency[each] > urgency[exam]):
                exam = each
        best, least = -1, np.inf
        for period in preference:
            if model.allowed[exam, period] and _conflicts(model, state, exam, period) < least:
                best, least = period, _conflicts(model, state, exam, period)
        for neighbour in model.neighbour[
            model.first_neighbour[exam] : model.first_neighbour[exam + 1]
        ]:
            urgency[neighbour] += (
                model.allowed[neighbour, best] and not state.neighbours_in[neighbour, best]
            )
        place(model, state, exam, best)


@kernel
def repair(model: PeriodModel, state: PeriodState, steps: int) -> tuple[np.ndarray, int]:
    """Tabu search for a timetable with no violation, in the manner of TabuCol.

    Each turn makes the best move of one offending exam, which may not return for some turns.
    Returns the periods with the fewest violations met, and the steps taken. A step is the
    evaluation of one move.
    """
    best, fewest = state.period.copy(), state.totals[0].violations
    tabu_until = np.zeros(model.allowed.shape, np.int64)
    taken = turn = 0
    while fewest and taken < steps:
        exam, period, offenders = _best_repair(model, state, tabu_until, turn)
        taken += (1 + offenders) * len(model.seats)
        turn += 1
        if exam >= 0:
            tabu_until[exam, state.period[exam]] = (
                turn + below(state.random, 10) + min(offenders, 30)
            )
            place(model, state, exam, period)
        if state.totals[0].violations < fewest:
            best, fewest = state.period.copy(), state.totals[0].violations
    return best, taken


@kernel(allocates=False)
def _best_repair(
    model: PeriodModel, state: PeriodState, tabu_until: np.ndarray, turn: int
) -> tuple[int, int, int]:
    """The best move that is not tabu, as an exam (or -1) and a period, and the offending exams."""
    best_exam, best_period, least = -1, -1, np.inf
    offenders = 0
    for exam, was in enumerate(state.period):
        relief = _conflicts(model, state, exam, was)
        if not relief:
            continue
        offenders += 1
        for period in range(len(model.seats)):
            if period != was and model.allowed[exam, period] and tabu_until[exam, period] <= turn:
                # Ties go to the earlier period of a replan, and then by chance.
                added = _conflicts(model, state, exam, period) - relief + chance(state.random) / 100
                added += (model.earlier[exam] == was) / 10 - (model.earlier[exam] == period) / 10
                if added < least:
                    best_exam, best_period, least = exam, period, added
    return best_exam, best_period, offenders


@inner_kernel
def _conflicts(model: PeriodModel, state: PeriodState, exam: int, period: int) -> float:
    """How badly the exam fits the period: its neighbours there, plus a term for missing seats.

    Clashes count by the exam, because one shared student makes a timetable as invalid as a hundred.
    """
    size = model.size[exam]
    over = state.seated[period] + size * (state.period[exam] != period) - model.seats[period]
    missing = max(0, min(over, size))
    return state.neighbours_in[exam, period] + (missing and np.sqrt(missing / 10))
