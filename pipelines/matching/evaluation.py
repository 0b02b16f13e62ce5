"""Runs the methods side by side on the test split."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from data.snapshots import Snapshot
from matching import (
    EXACT_SOLVERS,
    SOLVERS,
    CostMatrices,
    Dataset,
    Instances,
    Outcomes,
    Plans,
    Solver,
    Trial,
    comparable,
    gap_pct,
    is_short,
    plans_from_columns,
    short_pct,
)
from matching.gaps import error_measures, is_optimal
from matching.methods import network_of, solver
from matching.solvers.programmes import SolverUnavailableError
from pipelines.console import log, progress
from pipelines.numbers import finite_or_none
from pipelines.statistics import Paired, paired

TIMED_ALONE, TIMED_ALONE_S = 200, 1.0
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
    cost: Paired | None  # None with too few such instances for an interval
    shortfall: Paired  # of 100 for an instance that is short, so gains are percentage points


@dataclass(frozen=True)
class Evaluation:
    trials: Mapping[str, Trial]
    optimum: Outcomes
    alone_us: Mapping[str, np.ndarray]
    instances: Instances
    first_plans: Mapping[str, Plans]  # for the first instance
    left_out: Mapping[str, str] = field(default_factory=dict)  # methods that cannot run, and why

    def __len__(self) -> int:
        return len(self.optimum.cost)

    @cached_property
    def results(self) -> dict[str, Result]:
        """Best first: by shortfall, then by gap where all can be compared, then by time."""
        results = sorted(map(self._result, self.trials), key=_rank)
        return {result.method: result for result in results}

    @cached_property
    def pgn_against_greedy(self) -> Duel | None:
        if not {"pgn", "greedy"} <= self.trials.keys():
            return None
        pgn, greedy = self.trials["pgn"].outcomes, self.trials["greedy"].outcomes
        both = comparable([pgn, greedy], self.optimum)
        return Duel(
            instances=int(both.sum()),
            cost=paired(pgn.cost[both], greedy.cost[both]) if both.sum() > 1 else None,
            shortfall=paired(*(100.0 * is_short(each, self.optimum) for each in (pgn, greedy))),
        )

    def errors(self, method: str) -> dict[str, float]:
        outcomes = self.trials[method].outcomes
        complete = ~is_short(outcomes, self.optimum)
        return error_measures(outcomes.cost[complete], self.optimum.cost[complete])

    def time_quantiles_us(self, method: str) -> dict[str, float]:
        return {f"p{100 * q:.0f}": float(np.quantile(self.alone_us[method], q)) for q in QUANTILES}

    def gap_by_vehicles_pct(self, method: str) -> dict[int, float]:
        outcomes, sizes = self.trials[method].outcomes, self.instances.vehicle_count
        complete = ~is_short(outcomes, self.optimum)
        return {
            size: gap_pct(outcomes.cost, self.optimum.cost, complete & (sizes == size))
            for size in np.unique(sizes).tolist()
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

    def _result(self, method: str) -> Result:
        outcomes, optimum = self.trials[method].outcomes, self.optimum
        complete = ~is_short(outcomes, optimum)
        common = comparable((trial.outcomes for trial in self.trials.values()), optimum)
        return Result(
            method=method,
            gap_pct=gap_pct(outcomes.cost, optimum.cost, complete),
            ranking_gap_pct=gap_pct(outcomes.cost, optimum.cost, common),
            empty_gap_pct=gap_pct(outcomes.empty_km, optimum.empty_km, complete),
            short_pct=short_pct(outcomes, optimum),
            infeasible=int((~outcomes.feasible).sum()),
            optimal_pct=100 * float(is_optimal(outcomes, optimum).mean()),
            us_per_instance=self.trials[method].us_per_instance,
        )


def evaluate_methods(
    dataset: Dataset,
    methods: Sequence[str],
    models: Mapping[str, Path],
    snapshot: Snapshot | None = None,
) -> Evaluation:
    """Every method gets the same instances and one thread. `models` are files by network."""
    solvers = {name: solver(name, models.get(network_of(name) or "")) for name in methods}
    test, trials, alone_us = dataset.benchmark("test"), dict[str, Trial](), {}
    left_out: dict[str, str] = {}
    with ExitStack() as stack:
        if any(map(network_of, methods)):
            from rl.trainer import one_thread

            stack.enter_context(one_thread())
        update = stack.enter_context(progress("Evaluating matchers", len(methods)))

        def measure(done: list[Any]) -> Iterator[Any]:
            for solve in list(solvers.values())[len(done) :]:
                try:
                    trial, times_us = test.run(solve), _times_alone_us(solve, test.matrices)
                except SolverUnavailableError as error:
                    if len(solvers) == 1:
                        raise
                    yield str(error)
                else:
                    yield vars(trial.outcomes), trial.us_per_instance, times_us

        for name, measured in zip(solvers, (snapshot or Snapshot()).results(measure), strict=True):
            if isinstance(measured, str):
                left_out[name] = measured
                log.warning("Left out of the comparison: %s", measured)
            else:
                outcomes, us_per_instance, alone_us[name] = measured
                trials[name] = Trial(Outcomes(**outcomes), us_per_instance)
            update(len(trials) + len(left_out), name)
    shown = {name: solvers[name] for name in ("pgn",) if name in solvers} | {
        "optimum": SOLVERS["jvc"]
    }
    first = test.instances[:1]
    plans = {
        name: plans_from_columns(first, solve(test.matrices[:1])) for name, solve in shown.items()
    }
    return Evaluation(trials, test.optimum, alone_us, test.instances, plans, left_out)


def _times_alone_us(solve: Solver, matrices: CostMatrices) -> np.ndarray:
    """One instance at a time, as a live system would ask, for as many as there is time for."""
    times_s: list[float] = []
    for index in range(min(len(matrices), TIMED_ALONE)):
        one, started_s = matrices[index : index + 1], time.perf_counter()
        solve(one)
        times_s.append(time.perf_counter() - started_s)
        if sum(times_s) > TIMED_ALONE_S:
            break
    return 1e6 * np.array(times_s)


def _rank(result: Result) -> tuple[float, float, bool, float]:
    # Rounded, so that exact solvers, which differ only in the last digits, tie.
    gap = round(finite_or_none(result.ranking_gap_pct) or 0, 6)
    # On a few easy instances a heuristic ties too, but it promises nothing about the next one.
    return result.short_pct, gap, result.method not in EXACT_SOLVERS, result.us_per_instance
