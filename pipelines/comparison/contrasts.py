"""Any methods of any runs, tested against each other."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from textwrap import fill
from typing import Any

import numpy as np

from pipelines.numbers import cost_format, finite_or_none, listed, probability
from pipelines.report import Chart, Palette, Table, new_figure, ranking_chart
from pipelines.results import SAME_AS, Results
from pipelines.statistics import Difference, Interval, interval, paired, unpaired

PAIRED, BY_NAME, UNPAIRED = "paired", "paired by name", "unpaired"
CAVEATS = {
    BY_NAME: "A table does not say how its instances were drawn, so those of one name are paired.",
    UNPAIRED: "Some methods did not meet the same instances and draws, so their test is unpaired, "
    "and a difference may come from the instances.",
}


@dataclass(frozen=True)
class Contrast:
    """A method, and how much lower its measure is than another's."""

    method: str
    samples: int
    feasible_pct: float
    mean: Interval | None
    seconds: float
    against: str | None = None
    test: str | None = None
    difference: Difference | None = None


@dataclass(frozen=True)
class Contrasts:
    """On one data set: each method against the baseline, and any more pairs."""

    dataset: str
    results: Results
    measure: str
    baseline: str
    more_pairs: Sequence[tuple[str, str]] = ()

    @cached_property
    def rows(self) -> list[Contrast]:
        pairs = [(method, self.baseline) for method in self.results.ranking(self.measure)]
        pairs += [pair for pair in self.more_pairs if self.baseline not in pair]
        return [self._contrast(*pair) for pair in pairs]

    def records(self) -> list[dict[str, Any]]:
        def ends(name: str, each: Interval | None) -> dict[str, float | None]:
            values = map(finite_or_none, asdict(each).values()) if each else [None] * 3
            return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))

        return [
            {
                "dataset": self.dataset,
                "method": row.method,
                "samples": row.samples,
                "feasible_pct": row.feasible_pct,
                "seconds": finite_or_none(row.seconds),
                **ends(self.measure, row.mean),
                "against": row.against,
                "test": row.test,
                **ends("saved", row.difference.gain if row.difference else None),
                **ends("saved_pct", row.difference.gain_pct if row.difference else None),
                "p_value": row.difference and finite_or_none(row.difference.p_value),
            }
            for row in self.rows
        ]

    def verdict(self) -> str:
        best, *others = ranking = self.results.ranking(self.measure)
        where = f"On {self.dataset}, " if self.dataset else ""
        if not others:
            return f"{where}{best} has nothing to be compared with."
        standings = {method: self.results.standing(method, self.measure) for method in ranking}
        tied = [best, *(method for method in others if self._ties(method, best))]
        lead = f"{where}{listed(tied)} {'tie for' if tied[1:] else 'has'} the lowest {self.measure}"
        if len({missing for missing, _ in standings.values()}) > 1:
            lead += ", among those that most often have one"
        missing, mean = standings[best]
        sentences = [
            f"{lead}: {mean:{cost_format(mean)}} on average." if missing < 1 else f"{lead}."
        ]
        if rivals := [method for method in (self.baseline, *others) if method not in tied]:
            difference = self._contrast(best, rivals[0]).difference
            sentences.append(
                f"{'They are' if tied[1:] else 'It is'} {difference.words(rivals[0])}."
                if difference
                else f"There are too few results to test that against {rivals[0]}."
            )
        caveats = [words for test, words in CAVEATS.items() if test in {r.test for r in self.rows}]
        return " ".join([*sentences, *caveats])

    def table(self) -> Table:
        def cells(row: Contrast) -> list[str]:
            difference = row.difference
            return [
                row.method,
                f"{row.samples:,}",
                f"{row.feasible_pct:.4g}",
                format(row.mean, cost_format(row.mean.mean)) if row.mean else "n/a",
                "" if np.isnan(row.seconds) else f"{row.seconds:.3g}",
                row.against or "",
                f"{-difference.gain:+z,.4g}" if difference else "",
                f"{difference.change_pct:+z.2f}" if difference else "",
                probability(difference.p_value) if difference else "",
                row.test or "",
            ]

        titles = f"{self.results.unit}s", "feasible (%)", self.measure, "seconds", "against"
        return Table(
            f"Methods on {self.dataset}" if self.dataset else "Methods",
            ["method", *titles, "change", "change (%)", "p", "test"],
            list(map(cells, self.rows)),
            "Means with 95% intervals. p is Wilcoxon's where paired, else Mann and Whitney's, and "
            "is not adjusted for the number of tests.",
        )

    def means_chart(self, colours: Palette) -> Chart:
        means = {row.method: row.mean.mean if row.mean else np.nan for row in self.rows}
        title = f"Mean {self.measure}" + f" on {self.dataset}" * bool(self.dataset)
        spec = cost_format(next(iter(means.values())))
        return ranking_chart(title, means, colours, None, spec, "Best first. Less is better.")

    def changes_chart(self, colours: Palette) -> Chart:
        differences = [(row, row.difference) for row in self.rows if row.difference]
        in_percent = all(each.has_percentage for _, each in differences)
        tested = [(row, each.change_pct if in_percent else -each.gain) for row, each in differences]
        names = [fill(f"{row.method} against {row.against}", 45) for row, _ in tested]
        lines = 1 + max((name.count("\n") for name in names), default=0)
        figure, axes = new_figure(height=1 + (0.1 + 0.2 * lines) * len(tested))
        for place, (row, change) in enumerate(tested):
            reach = change.high - change.mean
            axes.errorbar(change.mean, -place, xerr=reach, fmt="o", color=colours[row.method])
        axes.set_yticks(-np.arange(len(tested)), names, parse_math=False)
        axes.set_ymargin(0.5 / max(1, len(tested) - 1))
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel(f"change in {self.measure}{' (%)' if in_percent else ''}", parse_math=False)
        return Chart("Differences", figure, "With 95% intervals. Further left is better.")

    def _ties(self, method: str, other: str) -> bool:
        """On every sample, as exact solvers do but for their last digits."""
        (labels, values), (their_labels, theirs) = self._samples(method), self._samples(other)
        return np.array_equal(labels, their_labels) and np.allclose(values, theirs, 1e-9, 0)

    def _samples(self, method: str) -> tuple[np.ndarray, np.ndarray]:
        labels, values = self.results.methods[method].means(self.measure, self.results.unit)
        return labels[~np.isnan(values)], values[~np.isnan(values)]

    def _groups(self, method: str) -> np.ndarray | None:
        """For each of `_samples`, the label that repeats of one instance share, if it is known."""
        rows, unit = self.results.methods[method], self.results.unit
        groups = rows.means(SAME_AS, unit)[1][~np.isnan(rows.means(self.measure, unit)[1])]
        return None if np.isnan(groups).any() else groups

    def _contrast(self, method: str, other: str) -> Contrast:
        rows, values = self.results.methods[method], self._samples(method)[1]
        figures = len(values), 100 * float(rows["feasible"].mean())
        mean = interval(values, self._groups(method)) if len(values) else None
        seconds = self.results.seconds(method)
        test = () if method == other else (other, *self._test(method, other))
        return Contrast(method, *figures, mean, seconds, *test)

    def _test(self, method: str, other: str) -> tuple[str | None, Difference | None]:
        (labels, values), (their_labels, theirs) = self._samples(method), self._samples(other)
        origins = {self.results.methods[name]["origin"][0] for name in (method, other)}
        one_source = len({self.results.methods[name]["source"][0] for name in (method, other)}) == 1
        _, own_rows, their_rows = np.intersect1d(labels, their_labels, return_indices=True)
        if len(own_rows) > 1 and len(origins - {""}) <= 1:
            test = PAIRED if one_source or "" not in origins else BY_NAME
            groups = self._groups(method)
            groups = None if groups is None else groups[own_rows]
            return test, paired(values[own_rows], theirs[their_rows], groups)
        if min(len(values), len(theirs)) > 1:
            return UNPAIRED, unpaired(values, theirs)
        return None, None
