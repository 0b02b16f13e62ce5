"""Run the GA from a decision of an episode."""

import numpy as np

from data import random_seed
from rl.evolution import seeded_deap
from rl.ga.search import evolve
from sim.decisions.plans import GaSettings, PlanRule, follow_plan
from sim.decisions.policy import Foresee


class Planner:
    """Makes all the plans of one episode. Its surrogate, if it has one, learns from each of them.

    Args:
        longest: The most decisions that any of its plans will cover.
        rule: The compiled policy that follows the plans.
        foresee: Gives the episode's model of its future, from the current decision on.
    """

    def __init__(
        self, settings: GaSettings, longest: int, rule: PlanRule, foresee: Foresee
    ) -> None:
        self._settings = settings
        self._rule = rule
        self._foresee = foresee
        self._surrogate = None
        if settings.surrogate:
            from rl.ga.surrogate import Surrogate  # which loads torch

            seed = int(rule.decision.moment[0]["seed"])
            candidates = len(rule.decision.mask)
            self._surrogate = Surrogate(settings.surrogate, longest, candidates, seed)

    def replan(self, vision: int) -> int:
        """Give the rule a new plan, and return its first candidate."""
        self._rule.adopt(self.plan(vision))
        return follow_plan(self._rule)

    def plan(self, vision: int) -> list[int]:
        """The best plan that the GA finds for the next `vision` decisions."""
        view = self._rule.decision
        future = self._foresee(self._settings.tail)
        base_plan = future.base_plan(vision)
        costs = future.costs
        if self._surrogate:
            self._surrogate.assist(future.costs)
            costs = self._surrogate.costs
        with seeded_deap(random_seed(view.moment[0]["seed"], view.moment[0]["step"])):
            plans = evolve(costs, np.flatnonzero(view.mask).tolist(), base_plan, self._settings)
        if self._surrogate:
            plans = self._surrogate.shortlist(plans)
        # The last choice always rests on simulated costs, and never on predicted ones.
        return plans[future.costs(plans).argmin()].tolist()
