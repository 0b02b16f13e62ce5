"""Call a GA from a state of the shift."""

from data import random_seed
from rl.evolution import seeded_deap
from rl.ga.search import evolve
from sim.terminal.model import Terminal
from sim.terminal.plans import GaSettings, PlanJudge, PlanRule, follow_plan
from sim.terminal.state import State, open_queues


class Planner:
    """Serves one shift, through which its surrogate, if it has one, keeps learning."""

    def __init__(self, settings: GaSettings, longest: int, state: State) -> None:
        self._settings, self._surrogate = settings, None
        if settings.surrogate:
            from rl.ga.surrogate import Surrogate

            seed = int(state.clock[0]["seed"])
            self._surrogate = Surrogate(settings.surrogate, longest, len(state.cranes), seed)

    def replan(self, rule: PlanRule, vision: int, terminal: Terminal, state: State) -> int:
        """Give the rule a new plan, and return its first queue."""
        rule.adopt(self.plan(vision, terminal, state), state)
        return follow_plan(rule, terminal, state)

    def plan(self, vision: int, terminal: Terminal, state: State) -> list[int]:
        clock, judge = state.clock[0], PlanJudge(terminal, state, self._settings.tail)
        first = judge.base_plan(min(vision, len(terminal.routes) - clock["dispatched"]))
        costs_s = judge.costs_s
        if self._surrogate:
            self._surrogate.assist(judge.costs_s)
            costs_s = self._surrogate.costs_s
        with seeded_deap(random_seed(clock["seed"], clock["dispatched"])):
            plans = evolve(costs_s, open_queues(terminal, state), first, self._settings)
        if self._surrogate:
            plans = self._surrogate.shortlist(plans)
        return plans[judge.costs_s(plans).argmin()].tolist()
