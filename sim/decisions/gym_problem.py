"""A plain Gymnasium environment as a decision problem. It is stepped from Python."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Self

import numpy as np

from data import InputError, random_seed
from data.user_code.loading import errors_of, source_of
from sim.decisions.gym_conventions import (
    attribute_of,
    first_action,
    mask_reader,
    no_mask,
    without_mask,
)
from sim.decisions.names import check_names
from sim.decisions.own_instances import (
    ENDLESS,
    MAX_DECISIONS,
    OwnInstances,
    global_generators_restored,
    seed_global_generators,
)
from sim.decisions.policy import Episode, Policy
from sim.decisions.problem import DecisionProblem
from sim.decisions.rows import pick_row
from sim.decisions.view import NONE, Layout

SPLITS = ("train", "validation", "test")


class GymProblem(DecisionProblem):
    """`kind` is the environment's class. It, or one that it wraps, has `features` and `rules`."""

    DECISION_S = 2.5e-5

    def __init__(self, kind: Any) -> None:
        self.kind, self.name = kind, kind.__name__
        with global_generators_restored():
            seed_global_generators(0)
            self.env = kind()  # one for each process, which every episode resets
            features, rules = attribute_of(self.env, "features"), attribute_of(self.env, "rules")
            check_names(self.name, features, rules)
            first_reset = self.env.reset(seed=len(SPLITS))
        self.features, self.rules = tuple(features), dict(rules)
        match first_reset:
            case tuple((observation, Mapping() as info)) if np.ndim(without_mask(observation)) == 2:
                self.layout = Layout(self.features, len(without_mask(observation)))
                self.read_mask = mask_reader(self.env, observation, info)
                self.first_action = first_action(self.env, self.layout.most_candidates)
            case _:
                raise InputError(
                    "reset must return (observation, info), where the observation is an array of "
                    "(most candidates, features)"
                )

    @property
    def has_mask(self) -> bool:
        return self.read_mask is not no_mask

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "GymInstances":
        """Seeds fit 32 bits, which any generator takes. Their last two tell the splits apart."""
        ending = SPLITS.index(split) if split in SPLITS else len(SPLITS)
        numbers = random_seed(seed, split) % 2**29 + first + np.arange(count)
        return GymInstances(self, 4 * (numbers % 2**29) + ending)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (source_of(self.kind), self.kind)


def _rebuilt(_source: object, kind: Any) -> GymProblem:
    return _problem_of(kind)


_problem_of = lru_cache(maxsize=8)(GymProblem)  # since an environment may be slow to make


@dataclass(frozen=True, eq=False)
class GymInstances(OwnInstances):
    problem: GymProblem
    seeds: np.ndarray

    @property
    def size(self) -> int:
        return len(self.seeds)

    @property
    def layout(self) -> Layout:
        return self.problem.layout

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, seeds=self.seeds[rows])

    def start(self, index: int, parameters: Any) -> Episode:
        return _GymEpisode(self.problem, int(self.seeds[index]), parameters)

    def _replay(self, index: int, policy: Policy) -> tuple[float, bytes]:
        parameters = policy.compiled(self.layout)
        episode = _TracedEpisode(self.problem, int(self.seeds[index]), parameters)
        policy.finish(episode, parameters)
        return episode.cost, episode.trace.digest()


class _GymEpisode(Episode):
    def __init__(self, problem: GymProblem, seed: int, parameters: Any) -> None:
        self._problem, self._parameters = problem, parameters
        self._every_row = np.ones(problem.layout.most_candidates, bool)
        seed_global_generators(seed)
        with errors_of(problem.kind):
            self._observation, self._info = problem.env.reset(seed=seed)
        self._cost, self._steps, self._is_over = 0.0, 0, False

    def play(self) -> bool:
        problem = self._problem
        with errors_of(problem.kind):
            while not self._is_over:
                mask = problem.read_mask(self._observation, self._info)
                row = pick_row(
                    self._parameters,
                    problem.layout,
                    without_mask(self._observation),
                    self._every_row if mask is None else mask,
                    self._steps,
                    self._cost,
                )
                if row == NONE:
                    return False
                self._step(row)
        return True

    def take(self, candidate: int) -> None:
        with errors_of(self._problem.kind):
            self._step(int(self._parameters.decision.rows[candidate]))

    @property
    def cost(self) -> float:
        return self._cost

    @property
    def decisions(self) -> int:
        return self._steps

    def _step(self, row: int) -> None:
        result = self._problem.env.step(self._problem.first_action + row)
        try:
            self._observation, reward, ended, cut_short, self._info = result
            self._cost -= float(reward)
        except (TypeError, ValueError):
            raise InputError(
                "step must return (observation, reward, terminated, truncated, info), where the "
                "reward is one number"
            ) from None
        self._steps += 1
        self._is_over = ended or cut_short
        if not math.isfinite(self._cost):
            raise InputError(f"step gave a reward of {reward}")
        if self._steps >= MAX_DECISIONS:
            raise InputError(ENDLESS)


class _TracedEpisode(_GymEpisode):
    """Hashes all that the policy is shown, and all costs."""

    def __init__(self, problem: GymProblem, seed: int, parameters: Any) -> None:
        super().__init__(problem, seed, parameters)
        self.trace = blake2b(digest_size=16)

    def _step(self, row: int) -> None:
        view = self._parameters.decision
        shown = view.table[: len(self._problem.features), : view.moment[0]["candidates"]]
        super()._step(row)
        self.trace.update(shown.tobytes() + np.float64(self.cost).tobytes())
