"""What the plain and the compiled form of a user's search problem share."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from data import InputError
from data.user_code.loading import UserSource, dependencies_of, user_code_error
from sim.search.draws import random_state
from sim.search.problem import S, SearchProblem

USUAL_SIZE = 100  # of a solution that has no length
TOLERANCE = 1e-6  # relative; a sum of changes in cost gathers rounding errors


class OwnSearch(SearchProblem[S]):
    """Nothing is known of its costs or its moves' times, so a search has to measure them."""

    def __init__(self, source: UserSource) -> None:
        self.source = source  # the first attribute, so that it is the first to be unpickled
        self.MOVES = tuple(source.module.moves)
        self.lower_bound = float(getattr(source.module, "lower_bound", -math.inf))
        first = self.first_solution(np.random.default_rng(0))
        self._size = max(len(first), 1) if isinstance(first, Sized) else USUAL_SIZE

    @property
    def inputs(self) -> list[Path]:
        """The user's file, and those that it has read."""
        return [self.source.path, *dependencies_of(self.source.path).digests]

    @property
    def size(self) -> int:
        return self._size

    @property
    def heavy_move(self) -> float:
        return 1.0  # until a search has measured it

    @abstractmethod
    def unpacked(self, solution: np.ndarray) -> Any:
        """A state's solution in the form that the user's functions take."""

    @abstractmethod
    def recosted(self, solution: np.ndarray) -> np.ndarray:
        """A deep copy of a state's solution, without any cost that was remembered for it."""

    @abstractmethod
    def check_move(self, state: S, move: int) -> None:
        """Make one move, and raise an `InputError` that names it if it breaks the rules."""

    def first_solution(self, rng: np.random.Generator) -> Any:
        with self.blaming("start"):
            solution = self.source.module.start(rng)
        if solution is None:
            raise self.fault("start must return a solution, but it returned None")
        return solution

    def cost_of(self, solution: Any) -> float:
        with self.blaming("cost"):
            return self.as_cost(self.source.module.cost(solution))

    def first_cost(self, solution: Any) -> float:
        cost = self.cost_of(solution)
        if math.isinf(cost):
            raise self.fault(
                "the cost of the first solution is infinite. Start from a valid solution, or give "
                "an invalid one a finite penalty"
            )
        return cost

    def check_moves(self, state: S, rounds: int, seconds: float) -> None:
        """Check each move in turn, so many times or until it has had its share of the seconds."""
        spent_s = np.zeros(len(self.MOVES))
        for _ in range(rounds):
            for move in np.flatnonzero(spent_s < seconds / len(spent_s)):
                started_s = time.perf_counter()
                self.check_move(state, int(move))
                spent_s[move] += time.perf_counter() - started_s

    def new_state(self, seed: int) -> S:
        return self.start(random_state(seed), at_random=False)

    def fault(self, text: str) -> InputError:
        return InputError(f"{self.source.path}: {text}")

    @contextmanager
    def blaming(self, part: str) -> Iterator[None]:
        """An exception in the block becomes an error that names this part of the user's file."""
        try:
            yield
        except (Exception, SystemExit) as error:
            raise self.failure(part, error) from None

    def failure(self, part: str, error: BaseException) -> InputError:
        return InputError(f"{part} failed: {user_code_error(self.source.path, error)}")

    @staticmethod
    def as_cost(value: Any) -> float:
        """Infinity is allowed, and marks a solution that must never be accepted."""
        try:
            cost = float(value)
        except TypeError:
            cost = math.nan
        if not cost > -math.inf:
            raise ValueError(f"the cost must be a number, but it is {value!s:.60}")
        return cost

    @staticmethod
    def same_cost(one: float, other: float, magnitude: float = 0.0) -> bool:
        """`magnitude` is that of the greatest cost that went into either."""
        return math.isclose(one, other, rel_tol=TOLERANCE, abs_tol=1e-9 * magnitude)
