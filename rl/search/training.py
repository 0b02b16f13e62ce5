"""Control of a search as a decision problem, so that any learner of `rl` can train a controller.

An episode is a whole search, and a decision is the setting for one of its stretches. Only the
best cost at the end counts: a reward for each stretch would teach the controller to quench.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from data import random_seed
from rl.dqn.training import Dqn
from rl.learner_settings import Presets
from rl.search.control.candidates import FEATURES, LAYOUT, STRETCHES, candidates
from rl.search.control.learned import choose
from rl.search.method import Method
from rl.search.searcher import Searcher
from rl.search.stop import Budget
from sim.decisions import DecisionProblem, Instances
from sim.decisions.policy import Episode
from sim.decisions.problem import Objective
from sim.decisions.view import NONE, Layout
from sim.search import SearchProblem

WORST_LOSS_PCT = 15.0  # so that no one failure outweighs many searches


class Exercise(NamedTuple):
    """One search to control."""

    problem: SearchProblem[Any]
    budget: Budget
    seed: int
    usual_cost: float  # under fixed shares

    @classmethod
    def of(cls, problem: SearchProblem[Any], work_s: float, seed: int) -> Self:
        unmeasured = cls(problem, Budget(work_s=work_s), seed, 0.0)
        searcher = unmeasured.searcher()
        searcher.run_until(1.0)
        return unmeasured._replace(usual_cost=searcher.rank[1])

    def searcher(self) -> Searcher:
        method = Method(selection="weighted")
        return Searcher(self.problem, method, method.acceptance_rule(), self.budget, self.seed)


Exercises = Callable[[int], Exercise]  # from a seed; it must be importable, for the workers


class ControlProblem(DecisionProblem):
    """The cost is the search's best, as a percentage of what fixed shares reach."""

    name, features = "search control", FEATURES
    rules = {  # noqa: RUF012
        "fixed": "warmth * warmth + by_gain + even_work",
        "gain": "warmth * warmth - by_gain",
    }
    DECISION_S = 5e-3

    def __init__(self, exercises: Exercises) -> None:
        self.exercises = exercises

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "ControlInstances":
        seeds = [random_seed(seed, split, first + number) for number in range(count)]
        return ControlInstances(self.exercises, np.array(seeds, np.uint64))


@dataclass(frozen=True, eq=False)
class ControlInstances(Instances):
    OBJECTIVE = Objective(baseline="fixed shares")

    exercises: Exercises
    seeds: np.ndarray

    @property
    def size(self) -> int:
        return len(self.seeds)

    @property
    def layout(self) -> Layout:
        return LAYOUT

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, seeds=self.seeds[rows])

    def start(self, index: int, parameters: Any) -> Episode:
        return _ControlEpisode(self.exercises(int(self.seeds[index])), parameters)


class _ControlEpisode(Episode):
    def __init__(self, exercise: Exercise, parameters: Any) -> None:
        self._searcher, self._usual_cost = exercise.searcher(), exercise.usual_cost
        self._parameters, self._stretches = parameters, 0

    def play(self) -> bool:
        while self._stretches < STRETCHES:
            self._settings, rows = candidates(self._searcher.ledger, self._searcher.clock.progress)
            if (row := choose(self._parameters, rows, self._stretches)) == NONE:
                return False
            self.take(row)
        return True

    def take(self, candidate: int) -> None:
        self._stretches += 1
        self._searcher.adopt(self._settings[candidate])
        self._searcher.ledger.turn_page()
        self._searcher.run_until(self._stretches / STRETCHES)

    @property
    def cost(self) -> float:
        if self._stretches < STRETCHES:
            return 0.0
        return min(
            100 * (self._searcher.rank[1] + 1) / (self._usual_cost + 1), 100 + WORST_LOSS_PCT
        )

    def step_costs(self, accrued: np.ndarray) -> np.ndarray:
        """Without the 100 that all share, which would swamp the differences."""
        return np.diff(accrued, append=self.cost - 100)

    @property
    def decisions(self) -> int:
        return self._stretches


class ControlDqn(Dqn):
    """The recipe of the network that comes with heuray. Episodes are dear, short and noisy."""

    PRESETS: ClassVar[Presets] = {
        "dqn": {
            "default": {
                "network": {"hidden": (16, 16), "queues": True, "features": FEATURES},
                "from_rules": False,
                "discount": 1.0,
                "plays": 8,
                "rounds": 40,
                "decisions_per_round": 960,
                "updates_per_round": 25,
                "batch_size": 1024,
                "learning_rate": (8e-3, 5e-4),
                "exploration": (1.0, 0.4),
                "reach": 1.0,
                "persistence": 0.0,
                "validation_instances": 60,
                "validate_every": 10,
            }
        }
    }

    method: str = "dqn"
