"""Check a tour and measure it by the problem's own distances, with no code of any solver."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from data import InputError, NoResultError
from data.tables.export import Columns, as_frame
from data.words import counted
from matching.instances import Floats, Integers
from sim.tours.graphs import Graphs
from sim.tours.problem import TourProblem

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Tour:
    """The stops in the order of their visits. One that breaks the problem's rules is refused."""

    problem: TourProblem
    nodes: Integers

    def __post_init__(self) -> None:
        self._check_links_are_allowed()
        self._check_ends()
        self._check_fixed_edges()

    def _check_links_are_allowed(self) -> None:
        is_forbidden = np.isinf(self.legs)
        if is_forbidden.any():
            leg = int(is_forbidden.argmax())
            start, end = self.names[leg], self.names[(leg + 1) % len(self.nodes)]
            raise NoResultError(f"the tour needs the forbidden link from {start!r} to {end!r}")

    def _check_ends(self) -> None:
        start, end, names = self.problem.start, self.problem.end, self.problem.names
        if start is not None and self.nodes[0] != start:
            raise NoResultError(f"the tour does not start at {names[start]!r}")
        if end is not None and self.nodes[-1] != end:
            raise NoResultError(f"the tour does not end at {names[end]!r}")

    def _check_fixed_edges(self) -> None:
        problem = self.problem
        nodes = self.nodes.tolist()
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
        """The distance from each stop to the next. The last leads home, or is 0 on a path."""
        following = np.roll(self.nodes, -1)
        if self.problem.is_open:
            following[-1] = self.nodes[-1]
        return np.where(following != self.nodes, self.problem.given[self.nodes, following], 0)

    @property
    def length(self) -> float:
        length = float(self.legs.sum())
        return int(length) if length.is_integer() else length

    @property
    def length_in_words(self) -> str:
        """With its unit, and one decimal or else four digits: "1,234.6 km", or "0.1235"."""
        length = round(self.length, 1) if abs(self.length) >= 100 else float(f"{self.length:.4g}")
        return f"{length:,.15g} {self.problem.unit}".strip()

    @property
    def kind(self) -> str:
        return "path" if self.problem.is_open else "round trip"

    def summary(self) -> dict[str, object]:
        return {
            "tour": self.nodes.tolist(),
            "names": self.names,
            "length": self.length,
            "unit": self.problem.unit or None,
            "open": self.problem.is_open,
        }

    def table(self) -> Columns:
        """A row for each stop, as it is saved."""
        legs = self.legs
        columns: dict[str, Sequence[object] | np.ndarray] = {
            "order": range(len(self.nodes)),
            "node": self.names,
            "to_next": legs,
            "from_start": np.append(0, legs[:-1].cumsum()),
        }
        if self.problem.unit:
            columns["unit"] = [self.problem.unit] * len(legs)
        for axis, values in self.problem.coordinates.items():
            columns[axis] = values[self.nodes]
        return columns

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self.table())

    def verdict(self) -> str:
        stops = counted(len(self.nodes), "stop")
        return f"The {self.kind} visits {stops} in a length of {self.length_in_words}."


def check(problem: TourProblem, names: Sequence[str]) -> Tour:
    """The tour through these names, if it is valid. The list may end on its first name again."""
    if len(names) > 1 and names[0] == names[-1]:
        names = names[:-1]
    visits = Counter(names)
    node_of = {name: node for node, name in enumerate(problem.names)}
    for name in (*names, *node_of):
        if name not in node_of:
            raise InputError(f"the tour visits {name!r}, which the problem does not have")
        if visits[name] != 1:
            raise NoResultError(f"the tour visits {name!r} {visits[name]} times")
    return Tour(problem, np.array([node_of[name] for name in names]))


def checked_lengths(graphs: Graphs, tours: Integers) -> Floats:
    """The length of each graph's tour, or NaN where `check` refuses it."""
    names = [str(node) for node in range(graphs.nodes)]
    lengths = np.full(len(graphs), np.nan)
    for index, (distance, nodes) in enumerate(zip(graphs.distance, tours.tolist(), strict=True)):
        with suppress(InputError, NoResultError):
            lengths[index] = check(TourProblem(names, distance), list(map(str, nodes))).length
    return lengths


def faults(problem: TourProblem, tour: Tour) -> list[str]:
    """What is wrong with the tour, if anything, in the form that all problems' checkers give."""
    try:
        check(problem, tour.names)
    except (InputError, NoResultError) as error:
        return [str(error)]
    return []
