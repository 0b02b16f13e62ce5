"""A problem written as kernels, whose episodes are played without Python."""

import copy
import math
import operator
import random
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numba import literal_unroll, types
from numba.core.errors import NumbaError
from numba.extending import overload
from numpy.random import default_rng

from data import InputError, random_seed
from data.compiled import kernel, set_apart
from sim.decisions.own.problem import (
    LONG_RUN_DEPTH,
    MAX_DECISIONS,
    Draw,
    OwnEpisode,
    OwnInstances,
    OwnProblem,
)
from sim.decisions.own.repeatability import Trace, seed_global_generators
from sim.decisions.policy import Policy
from sim.decisions.rows import RowPicker
from sim.decisions.view import NONE, Layout, nan_error, pick, show_rows, shows_nan

_STOPPED, _HANDED_OVER, _NAN = range(3)  # why the kernel returned


class CompiledProblem(OwnProblem):
    """Subclass it with `features`, `most_candidates` and `reset`, and any `rules`."""

    most_candidates: int

    @abstractmethod
    def reset(self, rng: np.random.Generator) -> Any:
        """Draw an instance, as a named tuple of arrays with two methods that are kernels.

        `observe(self, observation, mask)` writes a row of features for each open candidate and
        marks it in the mask, which comes cleared. The episode is over when it marks none.
        `step(self, row)` takes that candidate, and returns the cost of doing so.
        """

    def read(self, path: Path) -> Any:
        """The instance in a file, in the form that `reset` returns."""
        raise InputError("to play instance files, the problem needs a method read(self, path)")

    def measure(self, state: Any) -> Mapping[str, float]:
        """The measures of an episode, from its last state."""
        return {}

    def redraw(self, state: Any, rng: np.random.Generator) -> object:
        """For `+search`: draw anew, in the arrays of this copy, all that no policy can know yet."""
        return None

    def given(self, states: Sequence[Any]) -> "CompiledInstances":
        """Instances from elsewhere, such as a benchmark, in the form that `reset` returns."""
        return self.instances(list(states))

    @property
    def layout(self) -> Layout:
        return Layout(tuple(self.features), self.most_candidates)

    def instances(self, draws: Sequence[Any]) -> "CompiledInstances":
        return CompiledInstances(self, draws)

    def seeds(self, split: str, seed: int, numbers: range) -> list[int]:
        return [random_seed(seed, split, number) for number in numbers]


@dataclass(frozen=True, eq=False)
class CompiledInstances(OwnInstances):
    """Each of its draws is a `Draw`, which travels lighter than a state, or else a state."""

    problem: CompiledProblem
    _states: dict[int, Any] = field(default_factory=dict, init=False, repr=False)

    def start(self, index: int, parameters: Any) -> OwnEpisode:
        draw = self.draws[index]
        draw = draw if isinstance(draw, Draw) else Draw(0)
        _seed_generators_of_kernels(draw.seed % 2**32)
        return _CompiledEpisode(self, self.state(index), draw.file, parameters)

    def state(self, index: int) -> Any:
        """An instance at its beginning. Each is made when it is first played, and then kept."""
        if index not in self._states:
            draw = self.draws[index]
            state = self._made(draw) if isinstance(draw, Draw) else draw
            if not self._states and isinstance(state, tuple) and hasattr(state, "_fields"):
                set_apart(type(state))
            self._states[index] = state
        return self._states[index]

    def _made(self, draw: Draw) -> Any:
        seed_global_generators(draw.seed)
        path = self.problem.path_of(draw)
        with self.problem.blamed("read" if path else "reset", draw.file):
            return self.problem.read(path) if path else self.problem.reset(default_rng(draw.seed))

    def _replay(self, index: int, policy: Policy) -> tuple[tuple[float, ...], Trace]:
        again = self.part(np.array([index]))  # which makes the instance anew
        trace = Trace()
        for part in _parts(again.state(0)):
            trace.add(part)
        return again.run(policy)[0].item(), trace

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problem, self.draws, self.prices)


def copied(state: Any) -> Any:
    if isinstance(state, tuple):
        return getattr(state, "_make", tuple)(map(copied, state))
    return state.copy() if isinstance(state, np.ndarray) else state


def _parts(state: Any) -> Iterator[Any]:
    for part in state:
        yield from _parts(part) if isinstance(part, tuple) else [part]


class _CompiledEpisode(OwnEpisode):
    def __init__(
        self, instances: CompiledInstances, first_state: Any, file: str | None, parameters: Any
    ) -> None:
        super().__init__(instances)
        self._problem = problem = instances.problem
        self._first_state, self._file, self._parameters = first_state, file, parameters
        self._state = copied(first_state)
        self._observation = np.zeros((problem.most_candidates, len(problem.features)))
        self._mask = np.zeros(problem.most_candidates, np.bool_)
        longest = sum(self._long_run) if self._long_run else MAX_DECISIONS
        self._taken = np.empty(longest + LONG_RUN_DEPTH + 1, np.int32)  # the row of each decision
        self._moment, self._chosen = parameters.decision.moment, NONE
        self._moment.fill(0)

    def play_until(self, stop_at: int) -> bool:
        arrays, chosen = (self._observation, self._mask, self._taken), self._chosen
        self._chosen = NONE
        try:
            cause = _play(self._state, self._parameters, *arrays, chosen, stop_at)
        except NumbaError:
            raise
        except Exception as error:
            self._moment = self._parameters.decision.moment
            with self._problem.blamed("step", self._file):
                self._interpret()
                raise error
        # A search plays many episodes with one policy, each of which overwrites its moment.
        self._moment = self._parameters.decision.moment.copy()
        if cause == _NAN:
            with self._problem.blamed("observe", self._file):
                raise nan_error(self._parameters.decision, tuple(self._problem.features))
        if not math.isfinite(self.accrued):
            with self._problem.blamed("step", self._file):
                raise InputError(f"step gave a cost of {self.accrued}")
        return cause == _STOPPED

    def take(self, candidate: int) -> None:
        self._chosen = candidate

    def branch(self, row: int, picker: RowPicker, seed: int) -> "_CompiledEpisode":
        """It shares the working arrays, which this episode writes again before it reads them."""
        other, view = copy.copy(self), picker.parameters.decision
        other._state, other._parameters = copied(self._state), picker.parameters
        other._moment, other._chosen = view.moment, 0
        view.moment[:], view.rows[0] = self._moment, row
        _seed_generators_of_kernels(seed % 2**32)
        if self._problem.has_redraw:
            seed_global_generators(seed)
            try:
                if self._problem.redraw(other._state, default_rng(seed)) is not None:
                    raise InputError("redraw must change the state's arrays, and return nothing")
            except Exception:
                with self._problem.blamed("redraw", self._file):
                    raise
        return other

    def shown(self) -> tuple[np.ndarray, np.ndarray]:
        return np.where(self._mask[:, None], self._observation, 0), self._mask.copy()

    def take_action(self, action: int) -> None:
        open_rows = np.flatnonzero(self._mask).tolist()
        if action not in open_rows:
            raise InputError(f"row {action} is not open; the mask allows {open_rows!s:.200}")
        self.take(open_rows.index(action))

    @property
    def accrued(self) -> float:
        return float(self._moment[0]["cost"])

    @property
    def decisions(self) -> int:
        return int(self._moment[0]["step"])

    def last_info(self) -> object:
        with self._problem.blamed("measure", self._file):
            return self._problem.measure(self._state)

    def _interpret(self) -> None:
        """An error in compiled code names no line, so the episode is taken again in Python."""
        state, kind = copied(self._first_state), type(self._first_state)
        for row in self._taken[: self.decisions + 1]:
            self._mask[:] = False
            kind.observe.py_func(state, self._observation, self._mask)
            if row == NONE:
                break
            kind.step.py_func(state, row)


@kernel
def _play(
    state: Any,
    parameters: Any,
    observation: np.ndarray,
    mask: np.ndarray,
    taken: np.ndarray,
    candidate: int,
    stop_at: int,
) -> int:
    view, moment = parameters.decision, parameters.decision.moment[0]
    while True:
        if candidate != NONE:
            taken[moment.step] = view.rows[candidate]
            moment.cost += _step(state, view.rows[candidate])
            moment.step += 1
        if moment.step >= stop_at:
            return _STOPPED
        taken[moment.step], mask[:] = NONE, False
        _observe(state, observation, mask)
        if not show_rows(view, observation, mask):
            return _STOPPED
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


@overload(operator.setitem, strict=False)
def _assign_mixed_tuple(array: Any, index: Any, values: Any) -> Any:
    """Lets a kernel write `observation[row] = length, count, is_late`, as Python does.

    numba itself assigns only a tuple whose items all have one type.
    """
    is_mixed = isinstance(values, types.Tuple) and len(values) > 0
    if not (isinstance(array, types.Array) and is_mixed):
        return None
    if not all(isinstance(each, types.Number | types.Boolean) for each in values):
        return None

    def assign(array: Any, index: Any, values: Any) -> None:
        row, column = array[index], 0
        if len(row) != len(values):
            raise ValueError("the row and the tuple differ in length")
        for value in literal_unroll(values):
            row[column] = value
            column += 1  # noqa: SIM113, as numba cannot enumerate such a tuple

    return assign
