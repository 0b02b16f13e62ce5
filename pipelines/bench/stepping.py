"""What heuray adds to each decision of a simulator in plain Python, beside a bare loop.

The bare loop replays the actions that the policy took, so both sides simulate the same episodes.
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from rl import Selection, learner
from rl.policy_files import as_function
from rl.survey import Survey
from sim.decisions import Formula, Network
from sim.decisions.own.agent import OwnAgent
from sim.decisions.own.problem import OwnInstances
from sim.decisions.own.reading import read_problem

ENVIRONMENTS = {"cart_pole": "CartPole-v1", "taxi": "Taxi-v3", "acrobot": "Acrobot-v1"}
DECISIONS, TURNS = 5000, 7


def measure(seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    for label, name in ENVIRONMENTS.items():
        problem = read_problem(name)
        assert problem.pace
        survey, selection = Survey.of(problem, seed, 4), Selection[Network].of(problem, 2, seed)
        policies = {
            "formula": problem.baseline,
            "network": learner("es").first_network(problem, survey, selection, seed),
        }
        instances = problem.draw("bench", max(1, int(DECISIONS / problem.pace.decisions)), seed)
        for kind, policy in policies.items():
            bare_us, whole_us = _per_decision_us(name, policy, instances)
            figures.setdefault(f"{label}_bare_loop_us", bare_us)
            figures[f"{label}_added_with_{kind}_us"] = whole_us - bare_us
    return figures


def _per_decision_us(name: str, policy: Any, instances: OwnInstances) -> tuple[float, float]:
    """Of the bare loop and of heuray: the least CPU time of several turns."""
    env, episodes = gym.make(name, disable_env_checker=True), _actions(policy, instances)

    def bare_loop() -> None:
        for draw, actions in zip(instances.draws, episodes, strict=True):
            env.reset(seed=draw.seed)
            for action in actions:
                env.step(action)

    turns = [(_cpu_s(bare_loop), _cpu_s(lambda: policy.run(instances))) for _ in range(TURNS)]
    bare_s, whole_s = map(min, zip(*turns, strict=True))
    decisions = sum(map(len, episodes))
    return 1e6 * bare_s / decisions, 1e6 * whole_s / decisions


def _actions(policy: Formula | Network, instances: OwnInstances) -> list[list[int]]:
    act, episodes = as_function(policy), list[list[int]]()

    def recorded(*shown: Any) -> int:
        episodes[-1].append(act(*shown))
        return episodes[-1][-1]

    for part in instances.parts(instances.size):
        episodes.append([])
        OwnAgent(recorded).run(part)
    return episodes


def _cpu_s(call: Callable[[], object]) -> float:
    started_s = time.process_time()
    call()
    return time.process_time() - started_s
