"""Plan an episode whose future is certain, by a beam search that judges by rollouts.

A *line* is the first decisions of an episode. Its cost is that of the whole episode if the policy
plays on from there, so every line stands for a complete solution. Each round extends the cheapest
lines by one decision, with the policy's pick and with its next best candidates, for as long as the
round's budget lasts. The policy's own pick needs no rollout, since it leaves the cost as it was.
The cheapest line is always extended, so the plan is never worse than the policy.
"""

import math
from collections import Counter
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from sim.decisions.agent import RowActions, hand_over
from sim.decisions.own.problem import OwnEpisode
from sim.decisions.own.repeatability import all_generators_restored, differences
from sim.decisions.own.search.rollouts import Choice, Rollouts
from sim.decisions.rows import RowPicker

RIVALS = 8  # of the policy's pick, with which a line is extended


class Step(NamedTuple):
    """A decision of a plan."""

    shown: int  # a hash of its features, by which the real episode is known to be at this decision
    row: int
    before: "Step | None"


class _Line(NamedTuple):
    cost: float
    last: Step
    episode: OwnEpisode  # as it was before the last step, which is taken only if it is extended


def shown(choice: Choice) -> int:
    return hash(choice.features.tobytes())


def planned(first: Choice, rollouts: Rollouts) -> list[Step] | None:
    """The best line's steps, last first. None if the future turns out to be uncertain."""
    row = rollouts.ranked(first)[0]
    with all_generators_restored():
        cost, again = (rollouts.cost(first.episode, row, rollouts.new_future()) for _ in range(2))
        if len(differences(cost, again)):
            return None
        step: Step | None = _Beam(first, rollouts).best_line(cost).last
    steps = []
    while step:
        steps.append(step)
        step = step.before
    return steps


class _Beam:
    def __init__(self, first: Choice, rollouts: Rollouts) -> None:
        self._first, self._rollouts = first, rollouts
        layout = first.episode.problem.layout
        self._stopper = RowPicker(hand_over(RowActions(layout)), layout.features)
        self._spent = 0  # rollouts, in this round
        self._decisions = first.episode.decisions  # of the round's cheapest line

    def best_line(self, policys_cost: float) -> _Line:
        lines = list(self._extensions(self._first, policys_cost, None, is_cheapest=True))
        best = lines[0]
        while lines:
            lines.sort(key=attrgetter("cost"))
            best = lines[0] if lines[0].cost <= best.cost else best
            lines = list(self._round(lines))
        return best

    def _round(self, lines: list[_Line]) -> Iterator[_Line]:
        """Of lines that reach one state by taking the same steps in another order, one goes on."""
        self._spent, reached = 0, set[object]()
        # Lines that cost the same are often one solution, and must not crowd out all others.
        ties, most_ties = Counter[float](), max(1, math.sqrt(len(lines)) / 3)
        for cost, last, before in lines:
            if reached and self._is_spent():
                return
            if ties[cost] >= most_ties:
                continue
            episode = before.branch(last.row, self._stopper, self._rollouts.new_future())
            if not (choice := Choice.next_in(episode, self._stopper.parameters.decision)):
                continue
            if (state := (cost, episode.accrued, shown(choice))) not in reached:
                if is_cheapest := not reached:
                    self._decisions = episode.decisions
                reached.add(state)
                ties[cost] += 1
                yield from self._extensions(choice, cost, last, is_cheapest)

    def _extensions(
        self, choice: Choice, cost: float, last: Step | None, is_cheapest: bool
    ) -> Iterator[_Line]:
        """The cheapest line tries more rivals, in case the policy ranks its candidates badly."""
        rollouts, episode, features = self._rollouts, choice.episode, shown(choice)
        pick, *rivals = rollouts.ranked(choice)
        yield _Line(cost, Step(features, pick, last), episode)
        for row in rivals if is_cheapest else rivals[:RIVALS]:
            if self._is_spent():
                return
            self._spent += 1
            own = rollouts.cost(episode, row, rollouts.new_future())
            yield _Line(own, Step(features, row, last), episode)

    def _is_spent(self) -> bool:
        return self._spent >= self._rollouts.most or self._rollouts.is_out_of_time(self._decisions)
