"""Runs the methods side by side on the test split."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from matching import (
    EXACT_SOLVERS,
    SOLVERS,
    Benchmark,
    Dataset,
    Outcomes,
    Solver,
    Trial,
    comparable,
    gap_pct,
    is_short,
    short_pct,
)
from pipelines.console import progress
from pipelines.matching.numbers import finite_or_none
from pipelines.matching.settings import NETWORK_METHODS
from pipelines.statistics import Paired, paired


@dataclass(frozen=True)
class Result:
    method: str
    gap_pct: float  # on the instances where this method is not short
    ranking_gap_pct: float  # on the instances where no method is short
    empty_gap_pct: float  # like gap_pct, in the distance driven with no passenger
    short_pct: float
    infeasible: int
    us_per_instance: float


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

    def summary(self) -> dict[str, Any]:
        results = [
            {k: finite_or_none(v) if isinstance(v, float) else v for k, v in asdict(result).items()}
            for result in self.results.values()
        ]
        duel = asdict(self.pgn_against_greedy) if self.pgn_against_greedy else None
        return {"test_instances": len(self), "results": results, "pgn_against_greedy": duel}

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
            us_per_instance=self.trials[method].us_per_instance,
        )


def evaluate_methods(dataset: Dataset, methods: Sequence[str], model: Path) -> Evaluation:
    """Every method gets the same instances and one thread. Only networks read `model`."""
    with ExitStack() as stack:
        solvers: dict[str, Solver] = dict(SOLVERS)
        if set(methods) & set(NETWORK_METHODS):
            from matching.networks import NetworkSolver, load_network, one_thread

            stack.enter_context(one_thread())
            network = load_network(model)
            solvers["pgn"] = NetworkSolver(network)
            solvers["pgn-top-k"] = NetworkSolver(network, decoding="top-k")
        test = Benchmark(dataset.read("test"), dataset.recipe.rules)
        update = stack.enter_context(progress("Evaluating matchers", len(methods)))
        trials: dict[str, Trial] = {}
        for method in methods:
            update(len(trials), method)
            trials[method] = test.run(solvers[method])
        update(len(trials))
    return Evaluation(trials, test.optimum)


def _rank(result: Result) -> tuple[float, float, bool, float]:
    # Rounded, so that exact solvers, which differ only in the last digits, tie.
    gap = round(finite_or_none(result.ranking_gap_pct) or 0, 6)
    # On a few easy instances a heuristic ties too, but it promises nothing about the next one.
    return result.short_pct, gap, result.method not in EXACT_SOLVERS, result.us_per_instance
