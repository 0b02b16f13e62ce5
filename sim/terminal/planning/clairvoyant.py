"""How much is left to gain: a beam search that knows every service time. Not usable online."""

from dataclasses import dataclass

import numpy as np

from data.compiled import kernel
from sim.terminal.engine.candidates import is_open, most_candidates
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, OUTCOME
from sim.terminal.engine.model import Future, Instances, Terminal
from sim.terminal.engine.simulator import World, advance, dispatch, new_world, restart
from sim.terminal.episodes import Episode, Played
from sim.terminal.planning.foresight import Judge, copy_world, cost_ahead_s, new_judge

HORIZON = 300  # dispatches; a shorter shift is played to its end


@dataclass(frozen=True)
class Clairvoyant:
    """Finds a real schedule, so the true optimum is at least this good. It is no `Policy`."""

    width: int = 64

    def run(self, instances: Instances) -> np.ndarray:
        outcomes = [self.played(instances, index).outcome for index in range(instances.size)]
        return np.array(outcomes, OUTCOME)

    def played(self, instances: Instances, index: int) -> Played:
        """The search keeps no schedules, so its best decisions are played once more."""
        episode = Episode(instances, index)
        episode.advance()
        for candidate in self._search(*instances.one(index)):
            episode.dispatch(candidate)
            episode.advance()
        return episode.played()

    def _search(self, terminal: Terminal, future: Future) -> list[int]:
        """The candidate to take at each decision.

        The ways to extend each partial schedule are ranked by what least-wait makes of the rest.
        """
        beam, spare = ([new_world(terminal) for _ in range(self.width)] for _ in range(2))
        restart(terminal, future, beam[0], 0)
        advance(terminal, future, beam[0])
        size, candidates = 1, most_candidates(terminal)
        steps = []  # for each decision, the parent and the candidate of each schedule in the beam
        for _ in range(terminal.quay_jobs):
            judge = new_judge(beam[0].state, HORIZON, MAKESPAN_WEIGHT)
            costs_s = np.full((size, candidates), np.inf)
            for world, row in zip(beam, costs_s, strict=False):
                _try_candidates(judge, terminal, future, world, spare[0], row)
            # Equal costs are nearly always one schedule with two trucks' names swapped.
            values_s, places = np.unique(costs_s, return_index=True)
            best = places[np.isfinite(values_s)][: self.width]
            steps.append([divmod(place, candidates) for place in best.tolist()])
            for child, (parent, candidate) in zip(spare, steps[-1], strict=False):
                _extend(terminal, future, beam[parent], candidate, child)
            beam, spare, size = spare, beam, len(best)
        decisions, parent = [], 0
        for step in reversed(steps):
            parent, candidate = step[parent]
            decisions.append(candidate)
        return decisions[::-1]


@kernel(allocates=False)
def _try_candidates(
    judge: Judge,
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
            costs_s[candidate] = cost_ahead_s(judge, terminal, future, world)


@kernel(allocates=False)
def _extend(
    terminal: Terminal, future: Future, parent: World, candidate: int, child: World
) -> None:
    copy_world(parent, child)
    dispatch(terminal, child, candidate)
    advance(terminal, future, child)
