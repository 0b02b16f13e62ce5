"""A search problem in plain Python: `start(rng)`, `cost(solution)` and `moves`.

A move is a function of `(solution, rng)` that returns a new solution, or None if it finds none.
It must leave its argument as it was. So a solution never changes, and need not be copied.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sim.search.own.problem import OwnSearch
from sim.search.problem import Effort, cost, violations

Move = Callable[[Any, np.random.Generator], Any]


@dataclass(frozen=True, eq=False)
class Costed:
    solution: Any
    cost: float


class PlainState(NamedTuple):
    solution: np.ndarray  # of one object, a `Costed`
    random: np.ndarray
    rng: np.random.Generator


cost.register(PlainState)(lambda state: state.solution[0].cost)
violations.register(PlainState)(lambda state: 0)


class PlainSearch(OwnSearch[PlainState]):
    @property
    def functions(self) -> list[Move]:
        return list(self.source.module.moves.values())

    def effort(self, move: str) -> Effort:
        return Effort(tried=50_000, evaluated=0, made=0)

    def start(self, random: np.ndarray, at_random: bool) -> PlainState:
        rng = np.random.default_rng(int(random[0]))
        solution = self.first_solution(rng)
        return PlainState(np.array([Costed(solution, self.first_cost(solution))]), random, rng)

    def restore(self, state: PlainState, solution: np.ndarray) -> None:
        state.solution[:] = solution

    def unpacked(self, solution: np.ndarray) -> Any:
        return solution[0].solution

    def recosted(self, solution: np.ndarray) -> np.ndarray:
        with self.blaming("copying a solution"):
            copy = deepcopy(self.unpacked(solution))
        return np.array([Costed(copy, self.cost_of(copy))])

    def keep(self, place: np.ndarray, solution: Any, cost: float) -> None:
        """Put a solution into an array such as a state's."""
        place[0] = Costed(solution, cost)

    def check_move(self, state: PlainState, move: int) -> None:
        name, before = self.MOVES[move], state.solution[0]
        with self.blaming(f"move {name!r}"):
            after = self.functions[move](before.solution, state.rng)
        if not self.same_cost(self.cost_of(before.solution), before.cost):
            raise self.fault(
                f"move {name!r} alters the solution that it is given. It must change a copy, and "
                "return that. If the solution holds lists or arrays, copy those that change too"
            )
        if after is not None:
            with self.blaming(f"the cost of a solution from move {name!r}"):
                cost_after = self.as_cost(self.source.module.cost(after))
            if np.isfinite(cost_after):
                self.keep(state.solution, after, cost_after)
