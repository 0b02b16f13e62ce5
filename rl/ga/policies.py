"""Policies that plan with a GA: at fixed intervals, or whenever a Q-network chooses to."""

from dataclasses import dataclass

from rl.ga.planner import Planner
from sim.decisions import Network, Policy
from sim.decisions.network import NetworkRule
from sim.decisions.plans import GaSettings, PlanRule, new_plan
from sim.decisions.policy import Decider, Foresee
from sim.decisions.view import Layout, new_view


@dataclass(frozen=True)
class FixedVision(Policy):
    """Plans `vision` decisions, follows the plan to its end, and plans again. Known as GAFV."""

    HANDS_OVER = True

    vision: int
    settings: GaSettings

    def compiled(self, layout: Layout) -> PlanRule:
        return new_plan(new_view(layout))

    def reads(self, name: str) -> bool:
        return False

    def decider(self, parameters: PlanRule, foresee: Foresee) -> Decider:
        planner = Planner(self.settings, self.vision, parameters, foresee)
        return lambda: planner.replan(self.vision)


class PlanningNetwork(Network):
    """A Q-network with actions that call a GA, which runs in Python. Known as DRL-GA-HH."""

    HANDS_OVER = True

    def decider(self, parameters: NetworkRule, foresee: Foresee) -> Decider:
        spec, steps = self.spec, parameters.steps
        planner = Planner(spec.ga, max(spec.visions), parameters.plan, foresee)

        def decide() -> int:
            step = steps[parameters.decision.moment[0]["step"] % len(steps)]
            vision = spec.visions[step["action"] - len(spec.heuristics)]
            step["picked"] = planner.replan(vision)
            return int(step["picked"])

        return decide


def with_planner(network: Network) -> Network:
    """The network as a `PlanningNetwork` if any of its actions calls a GA, and else unchanged."""
    return PlanningNetwork(**vars(network)) if network.spec.visions else network
