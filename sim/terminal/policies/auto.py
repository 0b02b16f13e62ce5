"""The default policy, which uses whichever of two searches suits the cranes that are working."""

from dataclasses import dataclass

import numpy as np

from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import State
from sim.terminal.policies.base import Decider, HandOver, PythonPolicy
from sim.terminal.policies.lookahead import TRUCKS_PER_CRANE, Lookahead
from sim.terminal.policies.search import Search
from sim.terminal.working import cranes_with_work

WITH_ENOUGH_TRUCKS, WITH_FEW_TRUCKS = "network+search", "lookahead"


def policy_for(terminal: Terminal, state: State) -> str:
    """The name of the policy for this moment."""
    working = np.count_nonzero(cranes_with_work(terminal, state))
    return WITH_FEW_TRUCKS if terminal.trucks < TRUCKS_PER_CRANE * working else WITH_ENOUGH_TRUCKS


@dataclass(frozen=True)
class Auto(PythonPolicy):
    SCORE = Search.SCORE

    search: Search
    lookahead: Lookahead

    @property
    def by_name(self) -> dict[str, PythonPolicy]:
        return {WITH_ENOUGH_TRUCKS: self.search, WITH_FEW_TRUCKS: self.lookahead}

    def decider(self, parameters: HandOver, terminal: Terminal, state: State) -> Decider:
        deciders: dict[str, Decider] = {}  # each is made when it is first needed

        def decide() -> int:
            name = policy_for(terminal, state)
            if name not in deciders:
                deciders[name] = self.by_name[name].decider(parameters, terminal, state)
            return deciders[name]()

        return decide
