"""Drawn shifts, as the instances of a decision problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim import decisions
from sim.decisions.policy import Episode as AnyEpisode
from sim.decisions.problem import Measure, Objective
from sim.decisions.view import Layout
from sim.terminal.episodes import Episode
from sim.terminal.metrics import OUTCOME, accrued_cost_s, cost_s
from sim.terminal.model import Instances
from sim.terminal.plans import PlanJudge
from sim.terminal.policies.learned import Learned, Pricing, layout, learned_rule
from sim.terminal.policies.mch import Mch


@dataclass(frozen=True, eq=False)
class Shifts(Instances, decisions.Instances):
    OUTCOME = OUTCOME
    OBJECTIVE = Objective(
        cost=Measure("crane_idle_s", "idle", "crane idle time"),
        guard=Measure("makespan_s", "makespan", "makespan"),
        baseline="tuned mch",
    )

    mch: Mch | None
    pricing: Pricing

    @property
    def layout(self) -> Layout:
        return layout(self.terminal)

    def start(self, index: int, parameters: Any) -> AnyEpisode:
        return _Shift(self, index, parameters)

    def run(self, policy: decisions.Policy) -> np.ndarray:
        return Learned(policy, self.mch).run(self)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        return cost_s(outcomes, self.terminal, self.pricing.makespan_weight)


class _Shift(AnyEpisode):
    def __init__(self, shifts: Shifts, index: int, parameters: Any) -> None:
        self._episode, self._pricing = Episode(shifts, index), shifts.pricing
        weight = shifts.pricing.makespan_weight
        self._rule = learned_rule(parameters, shifts.terminal, shifts.mch, weight)

    def play(self) -> bool:
        return self._episode.play(self._rule)

    def take(self, candidate: int) -> None:
        self._episode.dispatch(candidate)

    @property
    def cost(self) -> float:
        episode, rule = self._episode, self._rule
        return accrued_cost_s(episode.terminal, episode.state, rule.cranes, rule.makespan_weight)

    @property
    def decisions(self) -> int:
        return int(self._episode.state.clock[0]["dispatched"])

    def outcome(self) -> np.void:
        return self._episode.outcome()

    def step_costs(self, accrued: np.ndarray) -> np.ndarray:
        """The thesis charges each task its quay crane's wait since the previous move (3.2.3)."""
        if self._pricing.reward == "accrued":
            return super().step_costs(accrued)
        terminal = self._episode.terminal
        routes, moves = (
            each[: terminal.quay_jobs] for each in (terminal.routes, self._episode.schedule)
        )
        at_quay = np.arange(len(routes)), routes.argmin(axis=1)
        waits_s = moves["start_s"][at_quay][1:] - moves["end_s"][at_quay][:-1]
        same_crane = np.diff(routes[at_quay]) == 0
        return np.append(0, waits_s * same_crane)[np.argsort(moves["decision"])]

    def foresee(self, tail: int) -> PlanJudge:
        return PlanJudge(self._episode.terminal, self._episode.state, tail)
