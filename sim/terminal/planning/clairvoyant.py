"""A beam search that knows every service time, to show how much the policies leave to gain."""

from dataclasses import dataclass

import numpy as np

from data.compiled import kernel
from sim.terminal.engine.candidates import is_open, most_candidates
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, OUTCOME
from sim.terminal.engine.model import Future, ShiftBatch, Terminal
from sim.terminal.engine.simulator import World, advance, dispatch, new_world, restart
from sim.terminal.episodes import Episode, FinishedShift
from sim.terminal.planning.rollouts import (
    RolloutSettings,
    copy_world,
    cost_ahead_s,
    new_rollout_settings,
)

HORIZON = 300  # dispatches; a shorter shift is played to its end


@dataclass(frozen=True)
class Clairvoyant:
    """Finds a feasible schedule, so the optimum is at least as good as its result.

    It reads the future, so it is not a `DispatchPolicy` and cannot be used in a real shift.
    """

    width: int = 64  # how many partial schedules the beam keeps

    def run(self, instances: ShiftBatch) -> np.ndarray:
        outcomes = [self.played(instances, index).outcome for index in range(instances.size)]
        return np.array(outcomes, OUTCOME)

    def played(self, instances: ShiftBatch, index: int) -> FinishedShift:
        """The best schedule found. The search keeps only decisions, so they are played again."""
        episode = Episode(instances, index)
        episode.advance()
        for candidate in self._search(*instances.one(index)):
            episode.dispatch(candidate)
            episode.advance()
        return episode.played()

    def _search(self, terminal: Terminal, future: Future) -> list[int]:
        """The candidate to take at each decision.

        Every partial schedule in the beam is extended by every open candidate. The extensions are
        ranked by a rollout of least-wait on the true future, and the best form the next beam.
        """
        beam = [new_world(terminal) for _ in range(self.width)]
        spare = [new_world(terminal) for _ in range(self.width)]  # where the next beam is built
        restart(terminal, future, beam[0], 0)
        advance(terminal, future, beam[0])
        size = 1
        candidates = most_candidates(terminal)
        steps = []  # for each decision, the parent and the candidate of each schedule in the beam
        for _ in range(terminal.quay_jobs):
            settings = new_rollout_settings(beam[0].state, HORIZON, MAKESPAN_WEIGHT)
            costs_s = np.full((size, candidates), np.inf)
            for world, row in zip(beam, costs_s, strict=False):
                _try_candidates(settings, terminal, future, world, spare[0], row)
            # Equal costs are nearly always one schedule with two trucks' names swapped.
            values_s, places = np.unique(costs_s, return_index=True)
            best = places[np.isfinite(values_s)][: self.width]
            steps.append([divmod(place, candidates) for place in best.tolist()])
            for child, (parent, candidate) in zip(spare, steps[-1], strict=False):
                _extend(terminal, future, beam[parent], candidate, child)
            beam, spare = spare, beam
            size = len(best)
        decisions = []
        parent = 0  # trace the best schedule back to the start
        for step in reversed(steps):
            parent, candidate = step[parent]
            decisions.append(candidate)
        return decisions[::-1]


@kernel(allocates=False)
def _try_candidates(
    settings: RolloutSettings,
    terminal: Terminal,
    future: Future,
    start: World,
    world: World,
    costs_s: np.ndarray,
) -> None:
    for candidate in range(len(costs_s)):
        if is_open(terminal, start.state, candidate):
            copy_world(start, world)
            dispatch(terminal, world, candidate)
            costs_s[candidate] = cost_ahead_s(settings, terminal, future, world)


@kernel(allocates=False)
def _extend(
    terminal: Terminal, future: Future, parent: World, candidate: int, child: World
) -> None:
    copy_world(parent, child)
    dispatch(terminal, child, candidate)
    advance(terminal, future, child)
