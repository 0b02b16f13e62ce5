"""The simulator as a Gymnasium environment. Importing this registers `heuray/Terminal-v0`."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym

from data.errors import one_of
from sim.decisions.agent import Actions, RowActions, RuleActions
from sim.decisions.env import DecisionEnv
from sim.decisions.network_spec import Context, QNetworkSpec
from sim.decisions.view import Layout
from sim.terminal.features import THESIS_FEATURES
from sim.terminal.generator import dataset
from sim.terminal.policies.heuristics import THESIS_HEURISTICS
from sim.terminal.policies.learned import CostSettings
from sim.terminal.problem import Problem

_THESIS = QNetworkSpec(features=THESIS_FEATURES, heuristics=THESIS_HEURISTICS)
ACTIONS: Mapping[str, Callable[[Layout], Actions]] = {
    "heuristics": partial(RuleActions, spec=_THESIS, context=Context()),
    "queues": RowActions,
}


class TerminalEnv(DecisionEnv):
    """An episode's rewards sum to minus `crane_idle_s`.

    Args:
        problem: A `Problem`, the name of a data set, or both arguments in one dict, as RLlib
            passes them.
        actions: With `heuristics`, the state is the thesis's four features of each queue, scaled,
            and an action is one of its ten heuristics. With `queues`, the observation has a row of
            all features for each queue, and an action is an open queue.
    """

    def __init__(
        self, problem: Problem | str | Mapping[str, Any] = "small", actions: str = "heuristics"
    ) -> None:
        if isinstance(problem, Mapping):
            TerminalEnv.__init__(self, **problem)
            return
        problem = dataset(problem) if isinstance(problem, str) else problem
        problem = replace(problem, cost_settings=CostSettings(makespan_weight=0)).tuned(seed=0)
        super().__init__(problem, ACTIONS[one_of("kind of actions", ACTIONS)(actions)])


gym.register("heuray/Terminal-v0", f"{__name__}:TerminalEnv")
