"""A search problem whose moves are kernels, on a solution that is one flat array.

Each move is a pair. `propose(solution, move, random)` draws a move, writes it into the array
`move`, and returns its change in cost. `apply(solution, move)` makes it.

All of a file's moves are compiled into two C callbacks. Those have the same type for every file,
so the loop of the search is compiled only once.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.extending import is_jitted

from data.compiled import callback, inner_kernel
from data.user_code.compile_errors import compile_error
from sim.search.own.problem import OwnSearch
from sim.search.problem import NO_MOVE, Effort, apply, cost, propose, violations

MOVE_CELLS = 64  # the length of the array in which a move is remembered
NONE = -1

# The cells of `KernelState.costs`, and of `KernelState.kinds`.
CURRENT, CHANGE = 0, 1
PROPOSED, FAILED = 0, 1


class KernelState(NamedTuple):
    solution: np.ndarray
    random: np.ndarray
    move: np.ndarray  # the user's description of the move that was proposed last
    costs: np.ndarray
    kinds: np.ndarray  # of the move that was proposed last, and of one that has failed
    propose: Any  # these two return NaN if the user's kernel raises an exception
    apply: Any


@propose.register(KernelState)
@inner_kernel
def _propose(state: KernelState, move: int) -> float:
    if state.kinds[FAILED] != NONE:
        return NO_MOVE
    change: float = state.propose(move, state.solution, state.move, state.random)
    if not change > -np.inf:
        state.kinds[FAILED] = move
        return NO_MOVE
    state.kinds[PROPOSED], state.costs[CHANGE] = move, change
    return change


@apply.register(KernelState)
@inner_kernel
def _apply(state: KernelState) -> None:
    move = state.kinds[PROPOSED]
    if np.isnan(state.apply(move, state.solution, state.move, state.random)):
        state.kinds[FAILED] = move
        state.costs[CURRENT] = np.inf  # so that what it left is never taken for the best
    state.costs[CURRENT] += state.costs[CHANGE]


@cost.register(KernelState)
@inner_kernel
def _cost(state: KernelState) -> float:
    return float(state.costs[CURRENT])


@violations.register(KernelState)
@inner_kernel
def _violations(state: KernelState) -> int:
    return 0


class KernelSearch(OwnSearch[KernelState]):
    def effort(self, move: str) -> Effort:
        return Effort(tried=200, evaluated=0, made=0)

    def first_solution(self, rng: np.random.Generator) -> np.ndarray:
        solution = super().first_solution(rng)
        is_array = isinstance(solution, np.ndarray) and solution.dtype.kind in "biuf"
        if not (is_array and solution.ndim == 1):
            raise self.fault("with kernels as moves, start must return a flat array of numbers")
        return np.array(solution)  # a copy, since the search changes it

    def start(self, random: np.ndarray, at_random: bool) -> KernelState:
        solution = self.first_solution(np.random.default_rng(int(random[0])))
        costs = np.array([self.first_cost(solution), 0.0])
        move = np.zeros(MOVE_CELLS, np.int64)
        return KernelState(solution, random, move, costs, np.array([NONE, NONE]), *self._callbacks)

    def restore(self, state: KernelState, solution: np.ndarray) -> None:
        state.solution[:] = solution
        state.costs[CURRENT] = self.cost_of(solution)

    def unpacked(self, solution: np.ndarray) -> np.ndarray:
        return solution

    def recosted(self, solution: np.ndarray) -> np.ndarray:
        return solution.copy()

    def check_move(self, state: KernelState, move: int) -> None:
        name = self.MOVES[move]
        propose, apply = self._pairs[move]
        before, cost_before = state.solution.copy(), self.cost_of(state.solution)
        with self.blaming(f"move {name!r}"):
            change = self.as_cost(propose(state.solution, state.move, state.random))
        if not np.array_equal(before, state.solution, equal_nan=True):
            raise self.fault(f"move {name!r} alters the solution while it only proposes a change")
        if change == NO_MOVE:
            return
        with self.blaming(f"move {name!r}"):
            apply(state.solution, state.move)
        cost_after = self.cost_of(state.solution)
        if not self.same_cost(cost_before + change, cost_after, abs(cost_before)):
            raise self.fault(
                f"move {name!r} said that the cost would change by {change:.10g}, but it changed "
                f"by {cost_after - cost_before:.10g}"
            )

    def check_unfailed(self, state: KernelState) -> None:
        """A callback cannot raise an exception, so a failed move is tried again from Python."""
        if (move := state.kinds[FAILED]) != NONE:
            if np.isfinite(state.costs[CURRENT]):
                for _ in range(1000):
                    self.check_move(state._replace(solution=state.solution.copy()), move)
            raise self.fault(
                f"move {self.MOVES[move]!r} failed: it raised an exception, such as for an index "
                "out of range, or its change in cost is not a number"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Each process compiles its own callbacks."""
        return {key: value for key, value in vars(self).items() if key != "_callbacks"}

    @property
    def _pairs(self) -> list[tuple[Any, Any]]:
        return list(self.source.module.moves.values())

    @cached_property
    def _callbacks(self) -> tuple[Any, Any]:
        names = vars(self.source.module)
        if "_heuray_callbacks" not in names:  # kept with the module, which outlives a task
            names["_heuray_callbacks"] = self._compile()
        return tuple(names["_heuray_callbacks"])

    def _compile(self) -> list[Any]:
        for name, pair in zip(self.MOVES, self._pairs, strict=True):
            if not all(map(is_jitted, pair)):
                raise self.fault(f"both functions of move {name!r} must be marked @kernel")
        solution = numba.typeof(self.first_solution(np.random.default_rng(0)))
        signature = numba.float64(numba.intp, solution, numba.int64[::1], numba.uint64[::1])
        proposals = [_proposal(propose) for propose, _ in self._pairs]
        applications = [_application(apply) for _, apply in self._pairs]
        try:
            return [
                callback(_guarded(_by_kind(kernels)), signature, is_ours=False)
                for kernels in (proposals, applications)
            ]
        except NumbaError as error:
            raise compile_error(error, self.source.path) from None


def _inlined(function: Callable[..., Any]) -> Any:
    """Without reference counting, which would cost more than a short move does."""
    options: dict[str, Any] = {"forceinline": True, "_nrt": False}
    return numba.njit(**options)(function)


def _proposal(propose: Any) -> Any:
    return _inlined(lambda solution, move, random: float(propose(solution, move, random)))


def _application(apply: Any) -> Any:
    def application(solution: np.ndarray, move: np.ndarray, random: np.ndarray) -> float:
        apply(solution, move)
        return 0.0

    return _inlined(application)


def _by_kind(kernels: list[Any]) -> Any:
    """One kernel that calls `kernels[kind]`. numba cannot index a list of different kernels."""
    *others, last = kernels
    if not others:
        return _inlined(lambda kind, solution, move, random: last(solution, move, random))
    earlier, last_kind = _by_kind(others), len(others)

    def call(kind: int, solution: np.ndarray, move: np.ndarray, random: np.ndarray) -> Any:
        if kind == last_kind:
            return last(solution, move, random)
        return earlier(kind, solution, move, random)

    return _inlined(call)


def _guarded(inner: Any) -> Callable[..., Any]:
    def call(kind: int, solution: np.ndarray, move: np.ndarray, random: np.ndarray) -> Any:
        try:
            return inner(kind, solution, move, random)
        except Exception:
            return np.nan

    return call
