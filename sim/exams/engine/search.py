"""The plain search, which gives each exam a period, as a problem for `rl.search`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim import search
from sim.exams.constraints import allowed_periods
from sim.exams.engine.construction import place_at_random, place_by_saturation, repair
from sim.exams.engine.model import PeriodModel, build_model, heavy_move
from sim.exams.engine.moves import EFFORTS, MOVES, STRONG_MOVES, propose_move
from sim.exams.engine.moves.proposals import update_cutoff, update_improvement
from sim.exams.engine.state import UNPLACED, PeriodState, empty_state, place, set_periods
from sim.exams.infeasibility.causes import find_cause
from sim.exams.problem import ExamProblem
from sim.search import NO_MOVE, Effort, SearchProblem


class ExamState(NamedTuple):
    """What `rl.search` holds of one timetable. `solution` is the same array as `counts.period`."""

    solution: np.ndarray  # each exam's period
    random: np.ndarray
    model: PeriodModel
    counts: PeriodState


class ExamSearch(SearchProblem[ExamState]):
    """Clashes and missing seats are penalised, so this search may pass through invalid states."""

    MOVES = MOVES
    HAS_REPAIR = True

    def __init__(self, problem: ExamProblem) -> None:
        self.problem, self.model = problem, build_model(problem)

    @property
    def shares(self) -> Mapping[str, float]:
        return STRONG_MOVES

    @property
    def size(self) -> int:
        return len(self.problem.exams)

    @property
    def heavy_move(self) -> float:
        return heavy_move(self.model)

    def effort(self, move: str) -> Effort:
        """The figures were fitted to timings on generated universities."""
        if move != "periods":
            return EFFORTS[move]
        exams = self.size / len(self.model.seats)
        return Effort(17 * exams, 0, 220 * exams)

    def start(self, random: np.ndarray, at_random: bool) -> ExamState:
        """In a replan, exams keep their earlier periods where those are still allowed."""
        model = self.model
        counts = empty_state(model, random)
        may_stay = model.allowed[np.arange(self.size), model.earlier]
        set_periods(model, counts, np.where(may_stay, model.earlier, UNPLACED))
        if at_random:
            place_at_random(model, counts)
        else:
            place_by_saturation(model, counts)
        return ExamState(counts.period, random, model, counts)

    def restore(self, state: ExamState, solution: np.ndarray) -> None:
        set_periods(self.model, state.counts, solution)

    def repair(self, state: ExamState, steps: int) -> int:
        periods, taken = repair(self.model, state.counts, steps)
        self.restore(state, periods)
        return taken

    def why_infeasible(self, has_valid_start: bool) -> str | None:
        # The model lets an exam with no period stand anywhere, so its start may look valid.
        if has_valid_start and allowed_periods(self.problem).any(1).all():
            return None
        return find_cause(self.problem)


@search.propose.register(ExamState)
@inner_kernel
def _propose(state: ExamState, move: int) -> float:
    return propose_move(state.model, state.counts, move) if len(state.model.seats) > 1 else NO_MOVE


@search.apply.register(ExamState)
@inner_kernel
def _apply(state: ExamState) -> None:
    counts = state.counts
    before = counts.totals[0].points
    for index in range(counts.totals[0].proposed):
        place(state.model, counts, counts.proposed_exams[index], counts.proposed_periods[index])
    update_cutoff(counts)
    update_improvement(state.model, counts, before - counts.totals[0].points)


@search.cost.register(ExamState)
@inner_kernel
def _cost(state: ExamState) -> float:
    totals = state.counts.totals[0]
    return totals.points + float(state.model.violation_points) * totals.violations


@search.violations.register(ExamState)
@inner_kernel
def _violations(state: ExamState) -> int:
    return state.counts.totals[0].violations
