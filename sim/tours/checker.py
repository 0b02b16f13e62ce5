"""A tour that is known to be valid, and its length, from the problem's own distances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from data import InputError, NoResultError
from data.export import as_frame
from matching.instances import Floats, Integers
from sim.tours.problem import TourProblem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Tour:
    problem: TourProblem
    nodes: Integers

    def __post_init__(self) -> None:
        if np.isinf(self.legs).any():
            stop = int(np.isinf(self.legs).argmax())
            start, end = self.names[stop], self.names[(stop + 1) % len(self.nodes)]
            raise NoResultError(f"the tour needs the forbidden link from {start!r} to {end!r}")

    @property
    def names(self) -> list[str]:
        return [self.problem.names[node] for node in self.nodes]

    @property
    def legs(self) -> Floats:
        """From each stop to the next, and from the last to the first."""
        following = np.roll(self.nodes, -1)
        return np.where(following != self.nodes, self.problem.distance[self.nodes, following], 0)

    @property
    def length(self) -> float:
        length = float(self.legs.sum())
        return int(length) if length.is_integer() else length

    def summary(self) -> dict[str, Any]:
        return {"tour": self.nodes.tolist(), "names": self.names, "length": self.length}

    def table(self) -> dict[str, Any]:
        return {"order": range(len(self.nodes)), "node": self.names, "to_next": self.legs}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table())

    def verdict(self) -> str:
        return f"The tour visits {len(self.nodes):,} stops in a length of {self.length:,.10g}."


def check(problem: TourProblem, names: Sequence[str]) -> Tour:
    """The tour through these names, checked. It may end on its first node again."""
    names = names[:-1] if len(names) > 1 and names[0] == names[-1] else names
    visits, node = Counter(names), {name: index for index, name in enumerate(problem.names)}
    for name in (*names, *node):
        if name not in node:
            raise InputError(f"the tour visits {name!r}, which the problem does not have")
        if visits[name] != 1:
            raise NoResultError(f"the tour visits {name!r} {visits[name]} times")
    return Tour(problem, np.array([node[name] for name in names]))


def faults(problem: TourProblem, tour: Tour) -> list[str]:
    try:
        check(problem, tour.names)
    except (InputError, NoResultError) as error:
        return [str(error)]
    return []
