"""Policies that call a GA: always (GAFV), or when a Q-network says so (DRL-GA-HH)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rl.ga.planner import Planner
from sim.terminal.model import Terminal
from sim.terminal.plans import GaSettings, PlanRule, new_plan
from sim.terminal.policies.base import Decider, PythonPolicy
from sim.terminal.policies.network import Network, NetworkRule
from sim.terminal.state import State


@dataclass(frozen=True)
class FixedVision(PythonPolicy):
    """Plans `vision` dispatches, follows the plan to its end, and plans again."""

    vision: int
    settings: GaSettings

    def compiled(self, terminal: Terminal) -> PlanRule:
        return new_plan()

    def decider(self, parameters: PlanRule, terminal: Terminal, state: State) -> Decider:
        planner = Planner(self.settings, self.vision, state)
        return lambda: planner.replan(parameters, self.vision, terminal, state)


@dataclass(frozen=True)
class PlanningNetwork(PythonPolicy):
    SUFFIX = Network.SUFFIX

    network: Network

    def compiled(self, terminal: Terminal, **options: Any) -> NetworkRule:
        return self.network.compiled(terminal, **options)

    def decider(self, parameters: NetworkRule, terminal: Terminal, state: State) -> Decider:
        design = self.network.design
        planner = Planner(design.ga, max(design.visions), state)

        def decide() -> int:
            step = parameters.steps[state.clock[0]["dispatched"] % len(parameters.steps)]
            vision = design.visions[step["action"] - len(design.heuristics)]
            return planner.replan(parameters.plan, vision, terminal, state)

        return decide

    def save(self, path: Path) -> None:
        self.network.save(path)


def with_planner(network: Network) -> Network | PlanningNetwork:
    """The policy that carries out all the network's actions."""
    return PlanningNetwork(network) if network.design.visions else network
