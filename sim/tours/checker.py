"""A tour that is known to be valid, and its length, from the problem's own distances."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from data import InputError, NoResultError
from data.tables.export import as_frame
from data.words import counted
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
        problem, nodes = self.problem, self.nodes.tolist()
        for verb, wanted, node in (
            ("start", problem.start, nodes[0]),
            ("end", problem.end, nodes[-1]),
        ):
            if wanted not in (None, node):
                raise NoResultError(f"the tour does not {verb} at {problem.names[wanted or 0]!r}")
        links = set(pairwise(nodes if problem.is_open else [*nodes, nodes[0]]))
        for a, b in problem.fixed:
            if (a, b) not in links and (problem.is_directed or (b, a) not in links):
                start, end = problem.names[a], problem.names[b]
                raise NoResultError(f"the tour lacks the fixed edge from {start!r} to {end!r}")

    @property
    def names(self) -> list[str]:
        return [self.problem.names[node] for node in self.nodes]

    @property
    def legs(self) -> Floats:
        """From each stop to the next, and from the last to the first unless the tour is open."""
        following = np.roll(self.nodes, -1)
        following[-1] = self.nodes[-1] if self.problem.is_open else self.nodes[0]
        return np.where(following != self.nodes, self.problem.given[self.nodes, following], 0)

    @property
    def length(self) -> float:
        length = float(self.legs.sum())
        return int(length) if length.is_integer() else length

    @property
    def length_in_words(self) -> str:
        length = round(self.length, 1) if abs(self.length) >= 100 else float(f"{self.length:.4g}")
        return f"{length:,.15g} {self.problem.unit}".strip()

    @property
    def kind(self) -> str:
        return "path" if self.problem.is_open else "round trip"

    def summary(self) -> dict[str, Any]:
        return {
            "tour": self.nodes.tolist(),
            "names": self.names,
            "length": self.length,
            "unit": self.problem.unit or None,
            "open": self.problem.is_open,
        }

    def table(self) -> dict[str, Any]:
        legs, unit = self.legs, self.problem.unit
        return {
            "order": range(len(self.nodes)),
            "node": self.names,
            "to_next": legs,
            "from_start": np.append(0, legs[:-1].cumsum()),
            **({"unit": [unit] * len(legs)} if unit else {}),
            **{axis: values[self.nodes] for axis, values in self.problem.coordinates.items()},
        }

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table())

    def verdict(self) -> str:
        stops = counted(len(self.nodes), "stop")
        return f"The {self.kind} visits {stops} in a length of {self.length_in_words}."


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
