"""Call a GA from a decision of an episode."""

import numpy as np

from data import random_seed
from rl.evolution import seeded_deap
from rl.ga.search import evolve
from sim.decisions.plans import GaSettings, PlanRule, follow_plan
from sim.decisions.policy import Foresee


class Planner:
    """Serves one episode, through which its surrogate, if it has one, keeps learning."""

    def __init__(
        self, settings: GaSettings, longest: int, rule: PlanRule, foresee: Foresee
    ) -> None:
        self._settings, self._rule, self._foresee, self._surrogate = settings, rule, foresee, None
        if settings.surrogate:
            from rl.ga.surrogate import Surrogate

            seed, candidates = int(rule.decision.moment[0]["seed"]), len(rule.decision.mask)
            self._surrogate = Surrogate(settings.surrogate, longest, candidates, seed)

    def replan(self, vision: int) -> int:
        """Give the rule a new plan, and return its first candidate."""
        self._rule.adopt(self.plan(vision))
        return follow_plan(self._rule)

    def plan(self, vision: int) -> list[int]:
        view, future = self._rule.decision, self._foresee(self._settings.tail)
        first, costs = future.base_plan(vision), future.costs
        if self._surrogate:
            self._surrogate.assist(future.costs)
            costs = self._surrogate.costs
        with seeded_deap(random_seed(view.moment[0]["seed"], view.moment[0]["step"])):
            plans = evolve(costs, np.flatnonzero(view.mask).tolist(), first, self._settings)
        if self._surrogate:
            plans = self._surrogate.shortlist(plans)
        return plans[future.costs(plans).argmin()].tolist()
