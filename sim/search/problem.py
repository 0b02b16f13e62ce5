"""What a problem provides so that `rl.search` can solve it by local search.

A problem has three parts:

1. A subclass of `SearchProblem`, which holds one instance and builds first solutions.
2. A named tuple that fits `SearchState`, which holds one solution while it is being changed.
3. The kernels `propose`, `apply`, `cost` and `violations`. Register each for that named tuple, in
   the module that defines the tuple, as in `@propose.register(MyState)`.

Choose the unit of cost so that a change of less than 1 hardly matters, because annealing's last
temperature assumes that. A problem whose costs can be negative must say so in `lower_bound`.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from data.compiled import ByType

NO_MOVE = np.inf
"""What `propose` returns when the move that it drew is not possible."""


class SearchState(Protocol):
    """A named tuple with these two fields, and whatever else its kernels need."""

    @property
    def solution(self) -> np.ndarray:
        """The current solution, as a flat array from which the whole state can be restored."""

    @property
    def random(self) -> np.ndarray:
        """The state of the random generator, to pass to `below` and `chance`."""


@ByType
def propose(state: SearchState, move: int) -> float:
    """Draw a random move of the kind `MOVES[move]`, and remember it without applying it.

    Returns the change in cost that it would make, or `NO_MOVE`.
    """
    raise NotImplementedError


@ByType
def apply(state: SearchState) -> None:
    """Make the move that was proposed last."""
    raise NotImplementedError


@ByType
def cost(state: SearchState) -> float:
    """The current solution's cost, including the penalties for any violations."""
    raise NotImplementedError


@ByType
def violations(state: SearchState) -> int:
    """How many hard constraints the current solution breaks.

    A solution that breaks none is valid, and beats any invalid one whatever their costs.
    """
    raise NotImplementedError


class Effort(NamedTuple):
    """Roughly how many nanoseconds one kind of move takes.

    The sum of these estimates is called work. A search can be budgeted and steered by work in
    place of measured time, and then gives the same result on every run.
    """

    tried: float = 40  # for every proposal
    evaluated: float = 60  # in addition, if the proposal does not end in `NO_MOVE`
    made: float = 400  # in addition, if it is applied


S = TypeVar("S", bound=SearchState)


class SearchProblem(ABC, Generic[S]):
    """One instance of a problem.

    Parallel searches share this object, so it must not change. All that changes goes in the state.
    """

    MOVES: tuple[str, ...]
    """The names of the kinds of move. `propose` is given an index into these."""

    HAS_REPAIR: ClassVar[bool] = False
    """Whether the problem has its own `repair`, which runs until the solution is valid."""

    lower_bound: float = 0.0
    """No solution costs less, so a search that reaches this can stop."""

    @property
    def shares(self) -> Mapping[str, float]:
        """The moves to use by default, each with its relative frequency."""
        return dict.fromkeys(self.MOVES, 1.0)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of decision variables, such as exams. Default budgets grow with it."""

    @property
    @abstractmethod
    def heavy_move(self) -> float:
        """The typical rise in cost when one of the most influential variables is set at random.

        In a timetable, that is moving one of the largest exams. It scales the first temperature.
        """

    def effort(self, move: str) -> Effort:
        return Effort()

    @abstractmethod
    def start(self, random: np.ndarray, at_random: bool) -> S:
        """A new state, with `random` as its generator.

        Its solution is random if `at_random`, and otherwise comes from a construction heuristic.
        """

    @abstractmethod
    def restore(self, state: S, solution: np.ndarray) -> None:
        """Put `solution` into `state`, and bring all that the state derives from it up to date."""

    def repair(self, state: S, steps: int) -> int:
        """Reduce the violations, in about `steps` steps. Returns the number of steps taken."""
        return 0

    def why_infeasible(self, has_valid_start: bool) -> str | None:
        """An explanation for the user, if it can be proven that no solution is valid."""
        return None
