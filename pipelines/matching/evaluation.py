"""The figures of a comparison of matching methods, worked out from its table of results.

A method is *short* on an instance if its plan is infeasible, or serves or charges fewer than the
optimum does. Such a plan could look cheap by doing less, so it has no cost, and is in no gap.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np

from matching import EXACT_SOLVERS, gap_pct
from matching.gaps import error_measures
from pipelines.numbers import finite_or_none
from pipelines.results import Results
from pipelines.statistics import Difference, paired

QUANTILES = (0.05, 0.5, 0.95, 0.99)  # of the time for one instance

Key = TypeVar("Key")


@dataclass(frozen=True)
class MethodFigures:
    """One method's row in the comparison. A gap is the summed excess over the summed optimum."""

    method: str
    gap_pct: float  # on the instances where this method is not short
    ranking_gap_pct: float  # on the instances where no method is short
    empty_gap_pct: float  # like gap_pct, in the distance driven with no passenger
    short_pct: float  # the share of instances
    infeasible: int  # instances on which it breaks a constraint
    optimal_pct: float  # the share of all instances on which it has the least cost
    us_per_instance: float  # in one batch


@dataclass(frozen=True)
class PairedComparison:
    """A method against a baseline. Costs are compared only where neither is short."""

    instances: int  # on which neither is short
    cost: Difference | None  # None with too few such instances for an interval
    shortfall: Difference  # in percentage points of the instances on which each is short


@dataclass(frozen=True)
class Evaluation:
    table: Results  # whose cost is NaN where a method is short
    left_out: Mapping[str, str] = field(default_factory=dict)  # methods that cannot run, and why

    def __len__(self) -> int:
        """The number of instances."""
        return len(self.table) // len(self.table.methods)

    @cached_property
    def results(self) -> dict[str, MethodFigures]:
        """Best first: by shortfall, then by gap where all can be compared, then by time."""
        results = [self._figures(method) for method in self.table.methods]
        results.sort(key=lambda result: (_quality(result), result.us_per_instance))
        return {result.method: result for result in results}

    @cached_property
    def leaders(self) -> list[str]:
        """The best method, and if that is exact, the exact solvers that tie with it."""
        best, *others = self.results.values()
        tied = [each.method for each in others if _quality(each) == _quality(best)]
        return [best.method, *(method for method in tied if method in EXACT_SOLVERS)]

    @cached_property
    def pgn_against_greedy(self) -> PairedComparison | None:
        if not {"pgn", "greedy"} <= self.table.methods.keys():
            return None
        both = self._complete("pgn", "greedy")
        cost = None
        if both.sum() > 1:
            cost = paired(self.table.values("pgn")[both], self.table.values("greedy")[both])
        return PairedComparison(
            instances=int(both.sum()),
            cost=cost,
            shortfall=paired(100.0 * ~self._complete("pgn"), 100.0 * ~self._complete("greedy")),
        )

    def errors(self, method: str) -> dict[str, float]:
        rows = self.table.methods[method]
        complete = self._complete(method)
        return error_measures(rows["cost"][complete], rows["optimal_cost"][complete])

    def time_quantiles_us(self, method: str) -> dict[str, float]:
        times_us = 1e6 * self.table.methods[method]["seconds_alone"]
        return {f"p{100 * q:.0f}": float(np.nanquantile(times_us, q)) for q in QUANTILES}

    def gap_by_vehicles_pct(self, method: str) -> dict[int, float]:
        return {
            size: gap_pct(rows["cost"], rows["optimal_cost"], ~np.isnan(rows["cost"]))
            for size, rows in sorted(self.table.methods[method].by("vehicles").items())
        }

    def summary(self) -> dict[str, object]:
        results = [
            _without_nan(asdict(result))
            | {
                "errors": _without_nan(self.errors(name)),
                "alone_us": self.time_quantiles_us(name),
                "gap_by_vehicles_pct": _without_nan(self.gap_by_vehicles_pct(name)),
            }
            for name, result in self.results.items()
        ]
        against_greedy = asdict(self.pgn_against_greedy) if self.pgn_against_greedy else None
        return {
            "test_instances": len(self),
            "results": results,
            "pgn_against_greedy": against_greedy,
            "left_out": dict(self.left_out),
        }

    def _complete(self, *methods: str) -> np.ndarray:
        """For each instance, whether none of these methods is short on it."""
        return ~np.isnan(np.sum([self.table.methods[name]["cost"] for name in methods], axis=0))

    def _figures(self, method: str) -> MethodFigures:
        rows = self.table.methods[method]
        complete = self._complete(method)
        costs = rows["cost"], rows["optimal_cost"]
        return MethodFigures(
            method=method,
            gap_pct=gap_pct(*costs, complete),
            ranking_gap_pct=gap_pct(*costs, self._complete(*self.table.methods)),
            empty_gap_pct=gap_pct(rows["empty_km"], rows["optimal_empty_km"], complete),
            short_pct=100 * float((~complete).mean()),
            infeasible=int((~rows["feasible"]).sum()),
            optimal_pct=100 * float(np.isclose(*costs, rtol=1e-9).mean()),
            us_per_instance=1e6 * self.table.seconds(method),
        )


def _quality(result: MethodFigures) -> tuple[float, float, bool]:
    """A key that sorts the better method first."""
    # Rounded, so that exact solvers, which differ only in the last digits, tie.
    gap = round(finite_or_none(result.ranking_gap_pct) or 0, 6)
    # On a few easy instances a heuristic ties too, but it promises nothing about the next one.
    return result.short_pct, gap, result.method not in EXACT_SOLVERS


def _without_nan(figures: Mapping[Key, object]) -> dict[Key, object]:
    """JSON has no NaN, so a figure that could not be worked out becomes None."""
    return {
        key: finite_or_none(value) if isinstance(value, float) else value
        for key, value in figures.items()
    }
