"""Drawn shifts, as the instances of a decision problem."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sim import decisions
from sim.decisions.labels import Labels
from sim.decisions.policy import Episode as AnyEpisode
from sim.decisions.problem import Measure, Objective
from sim.decisions.view import Layout
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, OUTCOME, accrued_cost_s, cost_s
from sim.terminal.engine.model import Instances
from sim.terminal.episodes import Episode
from sim.terminal.planning.plans import PlanJudge
from sim.terminal.policies.learned import Learned, Pricing, layout, learned_rule
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.search import JUDGED_MAKESPAN_WEIGHT
from sim.terminal.policies.second_thoughts import labelled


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

    def labelled(self, network: decisions.Network, seed: int) -> Labels:
        weight = JUDGED_MAKESPAN_WEIGHT * self.pricing.makespan_weight / MAKESPAN_WEIGHT
        return labelled(self, Learned(network, self.mch), weight, seed)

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
        """Yard moves may put off the first decision, which is then charged for the time before."""
        episode, rule = self._episode, self._rule
        if not self.decisions:
            return 0.0
        return accrued_cost_s(episode.terminal, episode.state, rule.cranes, rule.makespan_weight)

    @property
    def decisions(self) -> int:
        return int(self._episode.state.clock[0]["dispatched"])

    def outcome(self) -> np.void:
        return self._episode.outcome()

    def step_costs(self, accrued: np.ndarray) -> np.ndarray:
        """The thesis charges each task its quay crane's wait since the previous move (3.2.3)."""
        if self._pricing.reward == "accrued":
            return super().step_costs(np.append(0.0, accrued[1:]))
        terminal = self._episode.terminal
        routes, moves = (
            each[: terminal.quay_jobs] for each in (terminal.routes, self._episode.schedule)
        )
        at_quay = np.arange(len(routes)), routes.argmin(axis=1)
        cranes, start_s, end_s = routes[at_quay], moves["start_s"][at_quay], moves["end_s"][at_quay]
        served = np.lexsort((start_s, cranes))
        free_s = start_s.copy()
        free_s[served[1:]] = np.where(np.diff(cranes), start_s[served[1:]], end_s[served[:-1]])
        waits_s = start_s - free_s
        for node, from_s, to_s in terminal.listed_pauses():
            overlaps_s = np.minimum(start_s, to_s) - np.maximum(free_s, from_s)
            waits_s -= (cranes == node) * np.maximum(0.0, overlaps_s)
        return waits_s[np.argsort(moves["decision"])]

    def foresee(self, tail: int) -> PlanJudge:
        return PlanJudge(self._episode.terminal, self._episode.state, tail)
