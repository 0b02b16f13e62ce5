"""A plain Gymnasium environment as a decision problem. It is stepped from Python."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from data import InputError, random_seed
from data.compiled import kernel
from data.user_code import errors_of, source_of
from sim.decisions.compiled_problem import ENDLESS, MAX_DECISIONS
from sim.decisions.policy import Episode
from sim.decisions.problem import DecisionProblem, Instances
from sim.decisions.view import NONE, Layout, pick, show_rows

SPLITS = ("train", "validation", "test")
NO_CANDIDATE = -2


class GymProblem(DecisionProblem):
    """`kind` is the environment's class, with the attributes `features` and `rules`."""

    DECISION_S = 2.5e-5

    def __init__(self, kind: Any) -> None:
        self.kind, self.name = kind, kind.__name__
        self.features, self.rules = tuple(kind.features), dict(kind.rules)
        match self.env.reset(seed=len(SPLITS)):
            case tuple((observation, Mapping() as info)) if np.ndim(observation) == 2:
                self.layout = Layout(self.features, len(observation))
                # A mask under another name must not pass for none, which would open every row.
                self.has_mask = hasattr(kind, "action_masks") or any(
                    "mask" in str(key).lower() for key in info
                )
            case _:
                raise InputError(
                    "reset must return (observation, info), where the observation is an array of "
                    "(most candidates, features)"
                )

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "GymInstances":
        """Seeds fit 32 bits, which any generator takes. Their last two tell the splits apart."""
        ending = SPLITS.index(split) if split in SPLITS else len(SPLITS)
        numbers = random_seed(seed, split) % 2**29 + first + np.arange(count)
        return GymInstances(self, 4 * (numbers % 2**29) + ending)

    @cached_property
    def env(self) -> Any:
        """One for each process, which every episode resets."""
        return self.kind()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (source_of(self.kind), self.kind)


def _rebuilt(_source: object, kind: Any) -> GymProblem:
    return _problem_of(kind)


_problem_of = lru_cache(maxsize=8)(GymProblem)  # since an environment may be slow to make


@dataclass(frozen=True, eq=False)
class GymInstances(Instances):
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


class _GymEpisode(Episode):
    def __init__(self, problem: GymProblem, seed: int, parameters: Any) -> None:
        self._env, self._parameters = problem.env, parameters
        self._shape = problem.layout.most_candidates, len(problem.features)
        self._every_row = None if problem.has_mask else np.ones(self._shape[0], bool)
        with errors_of(problem.kind):
            self._observation, self._info = self._env.reset(seed=seed)
        self._cost, self._steps, self._is_over = 0.0, 0, False

    def play(self) -> bool:
        with errors_of(type(self._env)):
            return self._play()

    def _play(self) -> bool:
        while not self._is_over:
            mask = self._mask()
            row = pick_row(
                self._parameters, self._observation, mask, self._shape, self._steps, self._cost
            )
            if row == NONE:
                return False
            self._step(row)
        return True

    def _mask(self) -> Any:
        try:
            mask = self._info["action_mask"]
        except (KeyError, TypeError):
            mask = None
        if (mask is None) == (self._every_row is None):
            raise InputError(
                'reset and step must both give info["action_mask"], or neither if every row counts'
            )
        return self._every_row if mask is None else mask

    def take(self, candidate: int) -> None:
        with errors_of(type(self._env)):
            self._step(int(self._parameters.decision.rows[candidate]))

    @property
    def cost(self) -> float:
        return self._cost

    @property
    def decisions(self) -> int:
        return self._steps

    def _step(self, row: int) -> None:
        result = self._env.step(row)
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


def pick_row(
    parameters: Any,
    observation: Any,
    mask: Any,
    shape: tuple[int, int],
    step: int = 0,
    cost: float = 0.0,
) -> int:
    """The row that a compiled policy picks, or NONE. Kernels check no bounds, so this does."""
    given = mask
    observation, mask = np.asarray(observation, np.float64, "C"), np.asarray(mask, np.bool_, "C")
    if observation.shape != shape or mask.shape != shape[:1]:
        raise InputError(
            f"an observation must have the shape {shape}, for (most candidates, features), and its "
            f"action_mask {shape[:1]}; these have {observation.shape} and {mask.shape}"
        )
    if mask is not given and np.count_nonzero(mask != given):  # such as row numbers, or -inf
        raise InputError("the action_mask must hold only 1 for a row that counts, and 0")
    row = _pick_row(parameters, observation, mask, step, cost)
    if row == NO_CANDIDATE:
        raise InputError("the action_mask allows no row, yet the episode is not over")
    return row


@kernel(allocates=False)
def _pick_row(
    parameters: Any, observation: np.ndarray, mask: np.ndarray, step: int, cost: float
) -> int:
    view = parameters.decision
    view.moment[0].step, view.moment[0].cost = step, cost
    if not show_rows(view, observation, mask):
        return NO_CANDIDATE
    candidate = pick(parameters)
    return NONE if candidate == NONE else view.rows[candidate]
