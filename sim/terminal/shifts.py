"""Drawn shifts behind the interface of `sim.decisions`, through which every learner sees them."""

from dataclasses import dataclass

import numpy as np

from sim import decisions
from sim.decisions.labels import Labels
from sim.decisions.policy import Episode as DecisionEpisode
from sim.decisions.problem import Measure, Objective
from sim.decisions.view import Layout
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, OUTCOME, accrued_cost_s, cost_s
from sim.terminal.engine.model import ShiftBatch
from sim.terminal.episodes import CompiledRule, Episode
from sim.terminal.planning.plans import PlanEvaluator
from sim.terminal.policies.learned import CostSettings, Learned, layout, learned_rule
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.rollout_labels import labelled
from sim.terminal.policies.search import ROLLOUT_MAKESPAN_WEIGHT


@dataclass(frozen=True, eq=False)
class Shifts(ShiftBatch, decisions.Instances):
    """A batch of shifts, with the tuned baseline and the costs that a learner needs."""

    OUTCOME = OUTCOME
    OBJECTIVE = Objective(
        cost=Measure("crane_idle_s", "idle", "crane idle time"),
        guard=Measure("makespan_s", "makespan", "makespan"),
        baseline="tuned mch",
    )

    mch: Mch | None
    cost_settings: CostSettings

    @property
    def layout(self) -> Layout:
        return layout(self.terminal)

    def start(self, index: int, parameters: CompiledRule) -> DecisionEpisode:
        return _Shift(self, index, parameters)

    def run(self, policy: decisions.Policy) -> np.ndarray:
        return Learned(policy, self.mch).run(self)

    def labelled(self, network: decisions.Network, seed: int) -> Labels:
        weight = ROLLOUT_MAKESPAN_WEIGHT * self.cost_settings.makespan_weight / MAKESPAN_WEIGHT
        return labelled(self, Learned(network, self.mch), weight, seed)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        return cost_s(outcomes, self.terminal, self.cost_settings.makespan_weight)


class _Shift(DecisionEpisode):
    """One shift that a learner's compiled policy is playing."""

    def __init__(self, shifts: Shifts, index: int, parameters: CompiledRule) -> None:
        self._episode, self._cost_settings = Episode(shifts, index), shifts.cost_settings
        weight = shifts.cost_settings.makespan_weight
        self._rule = learned_rule(parameters, shifts.terminal, shifts.mch, weight)

    def play(self) -> bool:
        return self._episode.play(self._rule)

    def take(self, candidate: int) -> None:
        self._episode.dispatch(candidate)

    @property
    def cost(self) -> float:
        """The cost so far.

        Yard moves may put off the first decision. The cost counts as 0 until that is taken, so that
        the first decision is also charged for the time before it.
        """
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
        if self._cost_settings.reward == "accrued":
            return super().step_costs(np.append(0.0, accrued[1:]))
        return self._crane_waits_s()

    def _crane_waits_s(self) -> np.ndarray:
        """For each decision, its quay crane's wait since its previous move (thesis 3.2.3)."""
        terminal = self._episode.terminal
        routes = terminal.routes[: terminal.quay_jobs]
        moves = self._episode.schedule[: terminal.quay_jobs]
        at_quay = np.arange(len(routes)), routes.argmin(axis=1)  # each job, and its leg at the quay
        cranes = routes[at_quay]
        start_s, end_s = moves["start_s"][at_quay], moves["end_s"][at_quay]
        end_s = end_s + terminal.nodes["rest_s"][cranes]
        # A crane is free from the end of its previous move. Its first move has no wait.
        served = np.lexsort((start_s, cranes))
        free_s = start_s.copy()
        free_s[served[1:]] = np.where(np.diff(cranes), start_s[served[1:]], end_s[served[:-1]])
        waits_s = start_s - free_s
        for node, from_s, to_s in terminal.listed_pauses():
            overlaps_s = np.minimum(start_s, to_s) - np.maximum(free_s, from_s)
            waits_s -= np.where(cranes == node, np.maximum(0.0, overlaps_s), 0.0)
        return waits_s[np.argsort(moves["decision"])]

    def foresee(self, tail: int) -> PlanEvaluator:
        return PlanEvaluator(self._episode.terminal, self._episode.state, tail)
