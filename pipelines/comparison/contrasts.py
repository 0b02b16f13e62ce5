"""Tests the methods of one data set against each other, whichever runs they come from.

A contrast is the difference between two methods. Its test is paired if both met the same instances,
and unpaired otherwise. Three columns of the results decide that. `source` is the run or table that
a row came from. `origin` identifies the settings and seed that made the instances, and is empty for
a user's table. `instance` names an instance within its origin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pipelines.numbers import cost_format, finite_or_none, listed
from pipelines.results import SAME_AS, Results
from pipelines.statistics import Difference, Interval, interval, paired, unpaired

PAIRED = "paired"
BY_NAME = "paired by name"
UNPAIRED = "unpaired"
CAVEATS = {
    BY_NAME: "A table does not say how its instances were drawn, so those of one name are paired.",
    UNPAIRED: "Some methods did not meet the same instances and draws, so their test is unpaired, "
    "and a difference may come from the instances.",
}

Record = dict[str, str | float | None]  # a contrast as a row of a file, or as JSON


@dataclass(frozen=True)
class Contrast:
    """A method's own figures, and how much lower its measure is than another method's."""

    method: str
    samples: int
    feasible_pct: float
    mean: Interval | None  # None if no sample has a value
    seconds: float
    against: str | None = None  # None for the baseline itself
    test: str | None = None  # None if there are too few samples for one
    difference: Difference | None = None


class _Samples(NamedTuple):
    """The samples on which a method has a value of the measure."""

    labels: np.ndarray  # their instances, or their seeds if there is only one instance
    values: np.ndarray
    groups: np.ndarray | None  # equal for repeats of one instance; None if that is unknown


@dataclass(frozen=True)
class Contrasts:
    """Each method of one data set against the baseline, and also the pairs in `more_pairs`."""

    dataset: str
    results: Results
    measure: str
    baseline: str
    more_pairs: Sequence[tuple[str, str]] = ()

    @cached_property
    def rows(self) -> list[Contrast]:
        """The methods from best to worst, and then the further pairs."""
        pairs = [(method, self.baseline) for method in self.results.ranking(self.measure)]
        pairs += [pair for pair in self.more_pairs if self.baseline not in pair]
        return [self._contrast(method, other) for method, other in pairs]

    def records(self) -> list[Record]:
        return [self._record(row) for row in self.rows]

    def verdict(self) -> str:
        """Which method is best, how it stands against a rival, and what weakens the tests.

        The rival is the baseline or, if that is among the best, the first method that is not.
        """
        best, *others = self.results.ranking(self.measure)
        where = f"On {self.dataset}, " if self.dataset else ""
        if not others:
            return f"{where}{best} has nothing to be compared with."
        winners = [best, *(method for method in others if self._ties(method, best))]
        sentences = [where + self._lowest_sentence(winners)]
        rivals = [method for method in (self.baseline, *others) if method not in winners]
        if rivals:
            sentences.append(self._rival_sentence(winners, rivals[0]))
        tests = {row.test for row in self.rows}
        sentences += [caveat for test, caveat in CAVEATS.items() if test in tests]
        return " ".join(sentences)

    def _lowest_sentence(self, winners: list[str]) -> str:
        verb = "tie for" if len(winners) > 1 else "has"
        sentence = f"{listed(winners)} {verb} the lowest {self.measure}"
        standings = {
            method: self.results.standing(method, self.measure) for method in self.results.methods
        }
        if len({missing_share for missing_share, _ in standings.values()}) > 1:
            sentence += ", among those that most often have one"
        missing_share, mean = standings[winners[0]]
        if missing_share < 1:
            sentence += f": {mean:{cost_format(mean)}} on average"
        return f"{sentence}."

    def _rival_sentence(self, winners: list[str], rival: str) -> str:
        _, difference = self._test(winners[0], rival)
        if not difference:
            return f"There are too few results to test that against {rival}."
        subject = "They are" if len(winners) > 1 else "It is"
        return f"{subject} {difference.words(rival)}."

    def _record(self, row: Contrast) -> Record:
        difference = row.difference
        return {
            "dataset": self.dataset,
            "method": row.method,
            "samples": row.samples,
            "feasible_pct": row.feasible_pct,
            "seconds": finite_or_none(row.seconds),
            **_interval_fields(self.measure, row.mean),
            "against": row.against,
            "test": row.test,
            **_interval_fields("saved", difference.gain if difference else None),
            **_interval_fields("saved_pct", difference.gain_pct if difference else None),
            "p_value": finite_or_none(difference.p_value) if difference else None,
        }

    def _ties(self, method: str, other: str) -> bool:
        """Whether the two agree on every sample but for rounding, as exact solvers do."""
        own = self._samples(method)
        theirs = self._samples(other)
        if not np.array_equal(own.labels, theirs.labels):
            return False
        return np.allclose(own.values, theirs.values, rtol=1e-9, atol=0)

    def _samples(self, method: str) -> _Samples:
        rows = self.results.methods[method]
        labels, values = rows.means(self.measure, by=self.results.unit)
        _, groups = rows.means(SAME_AS, by=self.results.unit)
        has_value = ~np.isnan(values)
        groups = groups[has_value]
        return _Samples(
            labels[has_value], values[has_value], None if np.isnan(groups).any() else groups
        )

    def _contrast(self, method: str, other: str) -> Contrast:
        own = self._samples(method)
        is_baseline = method == other
        test, difference = (None, None) if is_baseline else self._test(method, other)
        return Contrast(
            method=method,
            samples=len(own.values),
            feasible_pct=100 * float(self.results.methods[method]["feasible"].mean()),
            mean=interval(own.values, own.groups) if len(own.values) else None,
            seconds=self.results.seconds(method),
            against=None if is_baseline else other,
            test=test,
            difference=difference,
        )

    def _test(self, method: str, other: str) -> tuple[str | None, Difference | None]:
        """The kind of test that the two methods allow, and its result."""
        own = self._samples(method)
        theirs = self._samples(other)
        origins = {self.results.methods[name]["origin"][0] for name in (method, other)}
        sources = {self.results.methods[name]["source"][0] for name in (method, other)}
        shared, own_rows, their_rows = np.intersect1d(
            own.labels, theirs.labels, return_indices=True
        )
        are_known_to_differ = len(origins - {""}) > 1
        if len(shared) > 1 and not are_known_to_differ:
            are_known_to_match = len(sources) == 1 or "" not in origins
            groups = None if own.groups is None else own.groups[own_rows]
            difference = paired(own.values[own_rows], theirs.values[their_rows], groups)
            return PAIRED if are_known_to_match else BY_NAME, difference
        if len(own.values) > 1 and len(theirs.values) > 1:
            return UNPAIRED, unpaired(own.values, theirs.values)
        return None, None


def _interval_fields(name: str, figure: Interval | None) -> Record:
    """The keys `name`, `name_low` and `name_high`, with None where a figure is not defined."""
    if figure is None:
        return {name: None, f"{name}_low": None, f"{name}_high": None}
    return {
        name: finite_or_none(figure.mean),
        f"{name}_low": finite_or_none(figure.low),
        f"{name}_high": finite_or_none(figure.high),
    }
