"""A problem written as kernels, whose episodes are played without Python."""

import math
import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numba.core.errors import NumbaError
from numba.extending import overload
from numpy.random import default_rng

from data import InputError, random_seed
from data.compiled import kernel, set_apart
from data.user_code.loading import errors_of
from sim.decisions.own_instances import (
    ENDLESS,
    MAX_DECISIONS,
    OwnInstances,
    seed_global_generators,
)
from sim.decisions.policy import Episode, Policy
from sim.decisions.problem import DecisionProblem
from sim.decisions.view import NONE, Layout, nan_error, pick, show_rows, shows_nan

_OVER, _HANDED_OVER, _NAN = range(3)  # why the kernel stopped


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
class CompiledInstances(OwnInstances):
    problem: CompiledProblem
    sources: list[Any]  # seeds, which travel lighter than states; or the states themselves
    _drawn: dict[int, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        return len(self.sources)

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self.problem.features), self.problem.most_candidates)

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, sources=[self.sources[row] for row in np.arange(self.size)[rows]])

    def start(self, index: int, parameters: Any) -> Episode:
        source = self.sources[index]
        _seed_generators_of_kernels(source % 2**32 if isinstance(source, int) else 0)
        return _CompiledEpisode(self.problem, self._state(index), parameters)

    def _replay(self, index: int, policy: Policy) -> tuple[float, bytes]:
        again = self.part(np.array([index]))  # which draws the instance anew
        parameters, fingerprint = policy.compiled(self.layout), blake2b(digest_size=16)
        cost = policy.finish(again.start(0, parameters), parameters).cost
        for part in _parts(again._state(0)):
            fingerprint.update(np.asarray(part).tobytes())
        return cost, fingerprint.digest()

    def _state(self, index: int) -> Any:
        """Each is drawn when it is first played, and then kept."""
        if index not in self._drawn:
            state = self.sources[index]
            if isinstance(seed := state, int):
                seed_global_generators(seed)
                with errors_of(type(self.problem)):
                    state = self.problem.reset(default_rng(seed))
            if not self._drawn:
                set_apart(type(state))
            self._drawn[index] = state
        return self._drawn[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.sources)


def _copied(state: Any) -> Any:
    if isinstance(state, tuple):
        return getattr(state, "_make", tuple)(map(_copied, state))
    return state.copy() if isinstance(state, np.ndarray) else state


def _parts(state: Any) -> Iterator[Any]:
    for part in state:
        yield from _parts(part) if isinstance(part, tuple) else [part]


class _CompiledEpisode(Episode):
    def __init__(self, problem: CompiledProblem, first_state: Any, parameters: Any) -> None:
        self._problem, self._first_state, self._parameters = problem, first_state, parameters
        self._state = _copied(first_state)
        self._observation = np.zeros((problem.most_candidates, len(problem.features)))
        self._mask = np.zeros(problem.most_candidates, np.bool_)
        self._taken = np.empty(MAX_DECISIONS, np.int32)  # the row of each decision
        self._moment, self._chosen = parameters.decision.moment, NONE
        self._moment.fill(0)

    def play(self) -> bool:
        arrays = self._observation, self._mask, self._taken
        try:
            stop = _play(self._state, self._parameters, *arrays, self._chosen)
        except NumbaError:
            raise
        except Exception as error:
            with errors_of(type(self._problem)):
                self._interpret()
                raise error
        if stop == _NAN:
            raise nan_error(self._parameters.decision, tuple(self._problem.features))
        if self.decisions >= MAX_DECISIONS:
            raise InputError(ENDLESS)
        if not math.isfinite(self.cost):
            raise InputError(f"step gave a cost of {self.cost}")
        return stop == _OVER

    def _interpret(self) -> None:
        """An error in compiled code names no line, so the episode is taken again in Python."""
        state, kind = _copied(self._first_state), type(self._first_state)
        for row in self._taken[: self.decisions + 1]:
            self._mask[:] = False
            kind.observe.py_func(state, self._observation, self._mask)
            if row == NONE:
                break
            kind.step.py_func(state, row)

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
    state: Any,
    parameters: Any,
    observation: np.ndarray,
    mask: np.ndarray,
    taken: np.ndarray,
    candidate: int,
) -> int:
    view, moment = parameters.decision, parameters.decision.moment[0]
    while True:
        if candidate != NONE:
            taken[moment.step] = view.rows[candidate]
            moment.cost += _step(state, view.rows[candidate])
            moment.step += 1
        if moment.step == MAX_DECISIONS:
            return _OVER
        taken[moment.step], mask[:] = NONE, False
        _observe(state, observation, mask)
        if not show_rows(view, observation, mask):
            return _OVER
        if shows_nan(view, observation.shape[1]):
            return _NAN
        candidate = pick(parameters)
        if candidate == NONE:
            return _HANDED_OVER


@kernel
def _seed_generators_of_kernels(seed: int) -> None:
    """In a kernel, `random` and `np.random` are generators of numba's, apart from Python's."""
    random.seed(seed)
    np.random.seed(seed)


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
