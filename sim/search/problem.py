"""All that selection, acceptance and stopping may know of a problem.

A problem is a `SearchProblem`, a named tuple for a solution under search, and the four kernels
below, registered for that tuple in the module that defines it. Costs are never negative, and are
in units such that a change of less than 1 hardly matters.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from data.compiled import ByType

NO_MOVE = np.inf


class SearchState(Protocol):
    """A named tuple with these two fields, and whatever else its kernels need."""

    @property
    def solution(self) -> np.ndarray:
        """A flat array that says everything about the solution as it stands."""

    @property
    def random(self) -> np.ndarray:
        """For `below` and `chance`."""


@ByType
def propose(state: Any, move: int) -> float:
    """Draw a move of that kind, and remember it. Returns its change in cost, or `NO_MOVE`."""
    raise NotImplementedError


@ByType
def apply(state: Any) -> None:
    """Make the move that was proposed last."""
    raise NotImplementedError


@ByType
def cost(state: Any) -> float:
    """With the penalties for any violations."""
    raise NotImplementedError


@ByType
def violations(state: Any) -> int:
    """Of hard constraints. A solution with none beats any other, whatever their costs."""
    raise NotImplementedError


class Effort(NamedTuple):
    """The work of one kind of move, in about nanoseconds. Unlike a clock, it repeats."""

    tried: float = 40  # for every proposal
    weighed: float = 60  # more, if it does not end in `NO_MOVE`
    made: float = 400  # more again, if it is applied


S = TypeVar("S", bound=SearchState)


class SearchProblem(ABC, Generic[S]):
    """One instance. Chains share it, on threads and on Ray, so only their states may change."""

    MOVES: ClassVar[tuple[str, ...]]
    """`propose` is given a place in these."""

    HAS_REPAIR: ClassVar[bool] = False

    @property
    def shares(self) -> Mapping[str, float]:
        """The moves to use and how often, unless a method says otherwise."""
        return dict.fromkeys(self.MOVES, 1.0)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of things to place. Default budgets and histories grow with it."""

    @property
    @abstractmethod
    def heavy_move(self) -> float:
        """About what a careless move of one of the heaviest things costs."""

    def effort(self, move: str) -> Effort:
        return Effort()

    @abstractmethod
    def start(self, random: np.ndarray, at_random: bool) -> S:
        """A first solution, which keeps `random`: any at all, or the problem's own construction."""

    @abstractmethod
    def restore(self, state: S, solution: np.ndarray) -> None:
        """Go on from another state's solution."""

    def repair(self, state: S, steps: int) -> int:
        """Under `HAS_REPAIR`, reduce the violations in about so many steps. Returns those taken."""
        return 0

    def why_infeasible(self, has_valid_start: bool) -> str | None:
        """Words for a user, if it can be proven that no solution is valid."""
        return None
