"""The figures of a matching comparison, read from its table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from matching import EXACT_SOLVERS, gap_pct
from matching.gaps import error_measures
from pipelines.numbers import finite_or_none
from pipelines.results import Results
from pipelines.statistics import Difference, paired

QUANTILES = (0.05, 0.5, 0.95, 0.99)


@dataclass(frozen=True)
class Result:
    method: str
    gap_pct: float  # on the instances where this method is not short
    ranking_gap_pct: float  # on the instances where no method is short
    empty_gap_pct: float  # like gap_pct, in the distance driven with no passenger
    short_pct: float
    infeasible: int
    optimal_pct: float  # of all instances
    us_per_instance: float  # in one batch


@dataclass(frozen=True)
class Duel:
    """A method against a baseline. Costs are compared only where neither is short."""

    instances: int
    cost: Difference | None  # None with too few such instances for an interval
    shortfall: Difference  # of 100 for an instance that is short, so gains are percentage points


@dataclass(frozen=True)
class Evaluation:
    table: Results  # with no cost where a method is short
    left_out: Mapping[str, str] = field(default_factory=dict)  # methods that cannot run, and why

    def __len__(self) -> int:
        return len(self.table) // len(self.table.methods)

    @cached_property
    def results(self) -> dict[str, Result]:
        """Best first: by shortfall, then by gap where all can be compared, then by time."""
        results = sorted(map(self._result, self.table.methods), key=_rank)
        return {result.method: result for result in results}

    @cached_property
    def leaders(self) -> list[str]:
        """The best method, and if that is exact, the exact solvers that tie with it."""
        best, *others = self.results.values()
        tied = [r for r in others if r.method in EXACT_SOLVERS and _rank(r)[:3] == _rank(best)[:3]]
        return [result.method for result in (best, *tied)]

    @cached_property
    def pgn_against_greedy(self) -> Duel | None:
        if not {"pgn", "greedy"} <= self.table.methods.keys():
            return None
        costs, both = map(self.table.values, ("pgn", "greedy")), self._complete("pgn", "greedy")
        return Duel(
            instances=int(both.sum()),
            cost=paired(*(each[both] for each in costs)) if both.sum() > 1 else None,
            shortfall=paired(100.0 * ~self._complete("pgn"), 100.0 * ~self._complete("greedy")),
        )

    def errors(self, method: str) -> dict[str, float]:
        rows, complete = self.table.methods[method], self._complete(method)
        return error_measures(rows["cost"][complete], rows["optimal_cost"][complete])

    def time_quantiles_us(self, method: str) -> dict[str, float]:
        times_us = 1e6 * self.table.methods[method]["seconds_alone"]
        return {f"p{100 * q:.0f}": float(np.nanquantile(times_us, q)) for q in QUANTILES}

    def gap_by_vehicles_pct(self, method: str) -> dict[int, float]:
        return {
            size: gap_pct(rows["cost"], rows["optimal_cost"], ~np.isnan(rows["cost"]))
            for size, rows in sorted(self.table.methods[method].by("vehicles").items())
        }

    def summary(self) -> dict[str, Any]:
        def for_json(figures: Mapping[Any, Any]) -> dict[Any, Any]:
            return {k: finite_or_none(v) if isinstance(v, float) else v for k, v in figures.items()}

        results = [
            for_json(asdict(result))
            | {
                "errors": for_json(self.errors(name)),
                "alone_us": self.time_quantiles_us(name),
                "gap_by_vehicles_pct": for_json(self.gap_by_vehicles_pct(name)),
            }
            for name, result in self.results.items()
        ]
        duel = asdict(self.pgn_against_greedy) if self.pgn_against_greedy else None
        return {
            "test_instances": len(self),
            "results": results,
            "pgn_against_greedy": duel,
            "left_out": dict(self.left_out),
        }

    def _complete(self, *methods: str) -> np.ndarray:
        """Where none of them is short. Elsewhere a method could look cheap by doing less."""
        return ~np.isnan(np.sum([self.table.methods[name]["cost"] for name in methods], axis=0))

    def _result(self, method: str) -> Result:
        rows, complete = self.table.methods[method], self._complete(method)
        costs = rows["cost"], rows["optimal_cost"]
        return Result(
            method=method,
            gap_pct=gap_pct(*costs, complete),
            ranking_gap_pct=gap_pct(*costs, self._complete(*self.table.methods)),
            empty_gap_pct=gap_pct(rows["empty_km"], rows["optimal_empty_km"], complete),
            short_pct=100 * float((~complete).mean()),
            infeasible=int((~rows["feasible"]).sum()),
            optimal_pct=100 * float(np.isclose(*costs, rtol=1e-9).mean()),
            us_per_instance=1e6 * self.table.seconds(method),
        )


def _rank(result: Result) -> tuple[float, float, bool, float]:
    # Rounded, so that exact solvers, which differ only in the last digits, tie.
    gap = round(finite_or_none(result.ranking_gap_pct) or 0, 6)
    # On a few easy instances a heuristic ties too, but it promises nothing about the next one.
    return result.short_pct, gap, result.method not in EXACT_SOLVERS, result.us_per_instance
