"""A rollout policy: try the candidates on copies of the simulator, and take the cheapest."""

import math
import time
from dataclasses import dataclass

import numpy as np

from data.compiled import kernel
from sim.terminal.engine.candidates import first_option, open_candidates
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, working_cranes
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.simulator import World, new_world
from sim.terminal.engine.state import State
from sim.terminal.features import describe, describe_block, summarise_shift
from sim.terminal.planning.rollouts import add_rollouts, new_rollout_settings
from sim.terminal.policies.base import Decider, HandOver, PythonPolicy
from sim.terminal.policies.mch import Mch, choose_mch
from sim.terminal.policies.weighted import LEAST_WAIT, WeightedRule, weighted_score

TRUCKS_PER_CRANE = 2  # with fewer, trucks are scarce
MAX_JOBS_AHEAD = 500  # rollouts are played to the end of the shift only from this close to it
# Limits on the work for one decision and for a whole shift, in simulated dispatches times cranes. A
# core does about 30 million of those a second. The limits apply to the default number of rollouts,
# and grow in proportion if more are asked for.
DECISION_WORK = 3e6
SHIFT_WORK = 4e9
SHORTLIST = 8  # with the full budget, at least this many candidates are tried
ROLLOUTS_EACH = 6  # with a cut budget, one candidate is tried for each so many rollouts
TIE_S = 1e-6  # the head start with which mch's own choice wins a tie


@dataclass(frozen=True)
class Lookahead(PythonPolicy):
    """Shares its rollouts out by successive halving.

    The budget is spent in equal stages, and the worse half of the candidates is dropped after each.
    """

    SCORE = "expected_cost_s"  # relative to the best candidate

    rollouts: int = 192  # for one decision; each candidate that is tried gets at least one
    deadline_s: float = math.inf  # no new future is drawn after this long
    horizon: float = 1.25  # dispatches by least-wait in a rollout, for each truck
    # Rollouts are noisier in a larger fleet, so least-wait's own score is averaged in as if it
    # were this many rollouts for each truck.
    trust: float = 1.5
    makespan_weight: float = 0.05  # low, since least-wait already guards the makespan
    mch: Mch | None = None  # tuned, where `trucks_are_scarce`

    def decider(self, parameters: HandOver, terminal: Terminal, state: State) -> Decider:
        worlds = new_world(terminal), new_world(terminal)
        return lambda: self._decide(terminal, state, worlds, parameters.scores)

    def _decide(
        self, terminal: Terminal, state: State, worlds: tuple[World, World], costs_s: np.ndarray
    ) -> int:
        """Pick a candidate, and leave each open one's estimated cost in `costs_s`."""
        stop_s = time.perf_counter() + self.deadline_s
        alive = np.array(open_candidates(terminal, state))  # the candidates still being tried
        futures = 0  # how many each of them has met
        jobs_left = terminal.quay_jobs - int(state.clock[0]["dispatched"])
        totals_s = np.zeros(len(costs_s))
        if self.mch and jobs_left <= MAX_JOBS_AHEAD:
            mch = self.mch.compiled(terminal)
            prior = 0.0
            settings = new_rollout_settings(state, jobs_left, MAKESPAN_WEIGHT, mch)
            totals_s[choose_mch(mch, terminal, state)] -= TIE_S
        else:
            steps = math.ceil(self.horizon * terminal.trucks)
            prior = self.trust * terminal.trucks
            settings = new_rollout_settings(state, steps, self.makespan_weight)
            _add_base_scores(_base_weights(terminal), terminal, state, alive, prior, totals_s)
        costs_s[alive] = 0.0
        rollouts, width = self._budget(terminal, max(1, min(settings.horizon, jobs_left)))
        if width < len(alive):
            alive = np.sort(_ranked(alive, totals_s, prior, costs_s)[:width])
        stages = math.ceil(math.log2(len(alive)))
        while len(alive) > 1:
            goal = futures + max(1, rollouts // stages // len(alive))
            while futures < goal and time.perf_counter() < stop_s:
                batch = goal - futures if math.isinf(stop_s) else 1
                span = futures, futures + batch
                add_rollouts(settings, terminal, state, worlds, alive, span, totals_s)
                futures += batch
            alive = _ranked(alive, totals_s, futures + prior, costs_s)[: (len(alive) + 1) // 2]
        return int(alive[0])

    def _budget(self, terminal: Terminal, steps: int) -> tuple[int, int]:
        """The rollouts of one decision, and how many of the best candidates they are spent on."""
        work = min(DECISION_WORK, SHIFT_WORK / terminal.quay_jobs)
        share = work / (Lookahead.rollouts * steps * terminal.cranes)
        rollouts = int(self.rollouts * min(1.0, share))
        if rollouts == self.rollouts:
            return rollouts, max(SHORTLIST, terminal.cranes)
        return rollouts, max(1, rollouts // ROLLOUTS_EACH)


def _ranked(
    candidates: np.ndarray, totals_s: np.ndarray, futures: float, costs_s: np.ndarray
) -> np.ndarray:
    """The candidates, best first. Their mean costs, less the best one's, go into `costs_s`."""
    own_s = totals_s[candidates]
    order = own_s.argsort(kind="stable")
    costs_s[candidates] = (own_s - own_s[order[0]]) / max(1, futures)
    return candidates[order]


def trucks_are_scarce(terminal: Terminal) -> bool:
    """Under two trucks a crane, much is gained by finishing cranes in turn.

    That gain lies beyond a short horizon, so rollouts then follow mch to the end of the shift.
    """
    return terminal.trucks < TRUCKS_PER_CRANE * working_cranes(terminal)


def _base_weights(terminal: Terminal) -> WeightedRule:
    """Least-wait's weights, with more on finishing cranes in turn where trucks are scarce.

    Until the end is near enough for rollouts to reach it, only this score can see that gain.
    """
    scarcity = max(1.0, TRUCKS_PER_CRANE * working_cranes(terminal) / terminal.trucks)
    return LEAST_WAIT._replace(backlog=LEAST_WAIT.backlog * scarcity)


@kernel(allocates=False)
def _add_base_scores(
    weights: WeightedRule,
    terminal: Terminal,
    state: State,
    candidates: np.ndarray,
    weight: float,
    totals_s: np.ndarray,
) -> None:
    """Add `weight` times each candidate's weighted score to its total, as a prior."""
    summary = summarise_shift(terminal, state)
    for candidate in candidates:
        queue = describe(terminal, state, summary, first_option(terminal, candidate))
        block_s = describe_block(terminal, state, candidate).block_cost_s
        totals_s[candidate] += weight * (weighted_score(weights, queue) + block_s)
