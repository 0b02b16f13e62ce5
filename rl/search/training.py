"""The control of a search as a decision problem, so that any learner can train a controller.

An episode is a whole search, and each decision chooses the adjustment for one segment of it. Only
the best cost at the end is rewarded. A reward for each segment's improvement would teach the
controller to cool at once, which gains quickly and ends in a poor local optimum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from data import random_seed
from rl.dqn.training import Dqn
from rl.learner_settings import Presets
from rl.search.control.candidates import FEATURES, LAYOUT, SEGMENTS, candidates
from rl.search.control.learned import choose
from rl.search.method import HyperHeuristic
from rl.search.searcher import Searcher
from rl.search.stop import Budget
from sim.decisions import DecisionProblem, Instances
from sim.decisions.policy import Episode
from sim.decisions.problem import Objective
from sim.decisions.view import NONE, Layout
from sim.search import SearchProblem

MAX_LOSS_PCT = 15.0  # a worse result counts as this, so that one failure cannot outweigh many gains


class Exercise(NamedTuple):
    """One training instance for a controller: a search, and the cost that it has to beat."""

    problem: SearchProblem[Any]
    budget: Budget
    seed: int
    baseline_cost: float  # what the same search reaches with fixed shares and no controller

    @classmethod
    def of(cls, problem: SearchProblem[Any], work_s: float, seed: int) -> Self:
        """This runs the search once, to measure the baseline."""
        unmeasured = cls(problem, Budget(work_s=work_s), seed, 0.0)
        searcher = unmeasured.searcher()
        searcher.run_until(1.0)
        return unmeasured._replace(baseline_cost=searcher.rank.cost)

    def searcher(self) -> Searcher:
        method = HyperHeuristic(selection="weighted")
        return Searcher(self.problem, method, method.acceptance_rule(), self.budget, self.seed)


Exercises = Callable[[int], Exercise]
"""Makes the exercise for a seed. Workers call it, so it must be a function that they can import."""


class ControlProblem(DecisionProblem):
    """An episode's cost is the search's best cost, as a percentage of the baseline's."""

    name = "search control"
    features = FEATURES
    # The feature `warmth` is a logarithm, so both rules keep the usual temperature.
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
        self._searcher = exercise.searcher()
        self._baseline_cost = exercise.baseline_cost
        self._parameters = parameters
        self._segments_done = 0

    def play(self) -> bool:
        searcher = self._searcher
        while self._segments_done < SEGMENTS:
            self._adjustments, rows = candidates(searcher.statistics, searcher.clock.progress)
            row = choose(self._parameters, rows, self._segments_done)
            if row == NONE:
                return False
            self.take(row)
        return True

    def take(self, candidate: int) -> None:
        self._segments_done += 1
        self._searcher.begin_segment(self._adjustments[candidate])
        self._searcher.run_until(self._segments_done / SEGMENTS)

    @property
    def cost(self) -> float:
        if self._segments_done < SEGMENTS:
            return 0.0
        # Either cost may be zero, so both get 1 more.
        percent = 100 * (self._searcher.rank.cost + 1) / (self._baseline_cost + 1)
        return min(percent, 100 + MAX_LOSS_PCT)

    def step_costs(self, accrued: np.ndarray) -> np.ndarray:
        """Every episode costs about 100. That is taken off, or it would swamp the differences."""
        return np.diff(accrued, append=self.cost - 100)

    @property
    def decisions(self) -> int:
        return self._segments_done


class ControlDqn(Dqn):
    """The settings that trained the controller which comes with heuray.

    They suit episodes that are slow to play, have few decisions, and end in a noisy cost.
    """

    PRESETS: ClassVar[Presets] = {
        "dqn": {
            "default": {
                "network": {"hidden": (16, 16), "queues": True, "features": FEATURES},
                "from_rules": False,
                "keeps_best_rule": False,
                "replay_size": 60_000,
                "n_step": 50,
                "huber_delta": 1,
                "averaged": False,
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
