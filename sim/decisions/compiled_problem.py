"""A problem written as kernels, whose episodes are played without Python."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numba.extending import overload
from numpy.random import default_rng

from data import InputError, random_seed
from data.compiled import kernel, set_apart
from data.user_code import errors_of
from sim.decisions.policy import Episode
from sim.decisions.problem import DecisionProblem, Instances
from sim.decisions.view import NONE, Layout, pick, show_rows

MAX_DECISIONS = 200_000  # in one episode
ENDLESS = f"an episode did not end within {MAX_DECISIONS:,} decisions"


class CompiledProblem(DecisionProblem):
    """Subclass it with `features`, `rules`, `most_candidates` and `reset`."""

    most_candidates: int

    @abstractmethod
    def reset(self, rng: np.random.Generator) -> Any:
        """Draw an instance, as a named tuple of arrays with two methods that are kernels.

        `observe(self, observation, mask)` writes a row of features for each open candidate and
        marks it in the mask, which comes cleared. The episode is over when it marks none.
        `step(self, row)` takes that candidate, and returns the cost of doing so.
        """

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "CompiledInstances":
        numbers = range(first, first + count)
        return CompiledInstances(self, [random_seed(seed, split, number) for number in numbers])

    def given(self, states: Sequence[Any]) -> "CompiledInstances":
        """Instances from elsewhere, such as a benchmark, in the form that `reset` returns."""
        return CompiledInstances(self, list(states))


@dataclass(frozen=True, eq=False)
class CompiledInstances(Instances):
    problem: CompiledProblem
    sources: list[Any]  # seeds, which travel lighter than states; or the states themselves

    @property
    def size(self) -> int:
        return len(self.sources)

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self.problem.features), self.problem.most_candidates)

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, sources=[self.sources[row] for row in np.arange(self.size)[rows]])

    def start(self, index: int, parameters: Any) -> Episode:
        return _CompiledEpisode(_copied(self._states[index]), parameters, self.layout)

    @cached_property
    def _states(self) -> list[Any]:
        reset = self.problem.reset
        with errors_of(type(self.problem)):
            states = [reset(default_rng(s)) if isinstance(s, int) else s for s in self.sources]
        set_apart(type(states[0]))
        return states

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.sources)


def _copied(state: Any) -> Any:
    if isinstance(state, tuple):
        return getattr(state, "_make", tuple)(map(_copied, state))
    return state.copy() if isinstance(state, np.ndarray) else state


class _CompiledEpisode(Episode):
    def __init__(self, state: Any, parameters: Any, layout: Layout) -> None:
        self._state, self._parameters = state, parameters
        self._observation = np.zeros((layout.most_candidates, len(layout.features)))
        self._mask = np.zeros(layout.most_candidates, np.bool_)
        self._moment, self._chosen = parameters.decision.moment, NONE
        self._moment.fill(0)

    def play(self) -> bool:
        is_over = _play(self._state, self._parameters, self._observation, self._mask, self._chosen)
        if self.decisions >= MAX_DECISIONS:
            raise InputError(ENDLESS)
        if not math.isfinite(self.cost):
            raise InputError(f"step gave a cost of {self.cost}")
        return is_over

    def take(self, candidate: int) -> None:
        self._chosen = candidate

    @property
    def cost(self) -> float:
        return float(self._moment[0]["cost"])

    @property
    def decisions(self) -> int:
        return int(self._moment[0]["step"])


@kernel
def _play(
    state: Any, parameters: Any, observation: np.ndarray, mask: np.ndarray, candidate: int
) -> bool:
    view, moment = parameters.decision, parameters.decision.moment[0]
    while moment.step < MAX_DECISIONS:
        if candidate != NONE:
            moment.cost += _step(state, view.rows[candidate])
            moment.step += 1
        mask[:] = False
        _observe(state, observation, mask)
        if not show_rows(view, observation, mask):
            break
        candidate = pick(parameters)
        if candidate == NONE:
            return False
    return True


def _observe(state: Any, observation: np.ndarray, mask: np.ndarray) -> None:
    state.observe(observation, mask)


def _step(state: Any, row: int) -> float:
    return state.step(row)


# numba knows no methods of named tuples, so these find them while it compiles.
@overload(_observe, strict=False)
def _compiled_observe(state: Any, observation: Any, mask: Any) -> Any:
    method = state.instance_class.observe
    return lambda state, observation, mask: method(state, observation, mask)


@overload(_step, strict=False)
def _compiled_step(state: Any, row: Any) -> Any:
    method = state.instance_class.step
    return lambda state, row: method(state, row)
