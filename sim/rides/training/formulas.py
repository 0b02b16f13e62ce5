"""Ride-hailing as a decision problem, so that GP can evolve the formula that scores a pair."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, cast

import numpy as np

from sim.decisions import DecisionProblem, Formula, Instances
from sim.decisions.expressions import Tokens
from sim.decisions.policy import Episode, Policy
from sim.decisions.view import NONE, Layout, pick, show_rows
from sim.rides.days.demand import Split
from sim.rides.engine import Pairs, Simulation
from sim.rides.model import Day
from sim.rides.outcome import Outcome
from sim.rides.policies import BatchPolicy, Priced, Rebalance
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.policies.scoring import CANDIDATES, FEATURES
from sim.rides.problem import Problem
from sim.rides.training.objective import OBJECTIVE, OUTCOME, RunnableBaseline

LAYOUT = Layout(FEATURES, CANDIDATES)
ASKED_EVERY = 10  # one batch in so many is shown to the learner as a decision

# In training, waits must be this many percent shorter than the objective asks, and the shares
# served this many points more. The limits then hold on other days too.
MARGIN = 0.5


class FormulaProblem(DecisionProblem):
    """Every formula repositions as `rebalance` does, and is measured against it.

    So pass a tuned `rebalance`. `about` is written into each policy's file.
    """

    name = "rides"
    features = FEATURES
    DECISION_S = 5e-3  # that is, ASKED_EVERY batches

    def __init__(
        self, problem: Problem, rebalance: Rebalance, about: dict[str, Any] | None = None
    ) -> None:
        self.problem = problem
        self.rebalance = rebalance
        self.about = about or {}
        per_km = problem.rules.cost_per_km
        priced = Priced()
        # Evolution starts from the formulas that match as `Nearest` and `Priced` do.
        self.rules = {
            "soonest": f"busy_s + empty_s - {10 * problem.rules.patience_s}",
            "priced": f"{per_km} * (empty_km + trip_km) - fare - {priced.bonus}"
            f" + ({priced.pickup_price} * empty_s + {priced.busy_price} * busy_s"
            f" + {priced.trip_price} * trip_s) / 60",
        }

    @property
    def baseline(self) -> RunnableBaseline:
        return RunnableBaseline(self.rebalance)

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "DrawnDays":
        return DrawnDays(self, cast(Split, split), seed, np.arange(first, first + count))

    def formula(self, tokens: Tokens) -> Formula:
        return _PairFormula(tokens, FEATURES, source=self)

    def policy(self, formula: Formula) -> FormulaPolicy:
        return FormulaPolicy(formula=str(formula), about=self.about).rebalancing_as(self.rebalance)


@dataclass(frozen=True)
class _PairFormula(Formula):
    """A formula that saves the whole policy, with its settings for repositioning."""

    source: FormulaProblem = field(kw_only=True, compare=False)

    def save(self, path: Path) -> None:
        self.source.policy(self).save(path)


@dataclass(frozen=True, eq=False)
class DrawnDays(Instances):
    """Some days of a split. Only their numbers travel to a worker, which draws them itself."""

    OUTCOME: ClassVar[np.dtype] = OUTCOME
    OBJECTIVE = OBJECTIVE

    source: FormulaProblem
    split: Split
    seed: int
    numbers: np.ndarray

    @property
    def size(self) -> int:
        return len(self.numbers)

    @property
    def layout(self) -> Layout:
        return LAYOUT

    @cached_property
    def days(self) -> list[Day]:
        return [self.source.problem.day(self.split, int(each), self.seed) for each in self.numbers]

    def part(self, rows: slice | np.ndarray) -> Self:
        return replace(self, numbers=self.numbers[rows])

    def run(self, policy: Policy | BatchPolicy) -> np.ndarray:
        """Play a learner's formula, or the baseline."""
        if not isinstance(policy, BatchPolicy):
            policy = self.source.policy(cast(Formula, policy))
        return np.array([Outcome.of(day, policy.play(day)) for day in self.days], OUTCOME)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        """The profit negated, plus a penalty for neglecting riders.

        Each percent of wait, or point of a share served, past its limit costs 1% of the
        baseline's profit.
        """
        base = self._baseline
        longer_pct = 100 * (outcomes["mean_wait_s"] / np.maximum(base["mean_wait_s"], 1) - 1)
        excess = np.maximum(longer_pct + MARGIN, 0)
        for measure, slack in OBJECTIVE.floors:
            fewer_points = base[measure.field] - outcomes[measure.field] - slack
            excess += np.maximum(fewer_points + MARGIN, 0)
        return excess / 100 * np.abs(base["profit"]) - outcomes["profit"]

    def start(self, index: int, parameters: Any) -> Episode:
        first_rule = next(iter(self.source.rules))
        rule = self.source.policy(self.source.rule(first_rule))
        return _SampledDecisions(self.days[index], rule, parameters)

    @cached_property
    def _baseline(self) -> np.ndarray:
        return self.run(self.source.rebalance)


class _SampledDecisions(Episode):
    """A day that shows a learner some typical decisions, from which it takes the features' scale.

    A fixed rule plays the day. In every ASKED_EVERY-th batch that has pairs, the learner's policy,
    which has these compiled `parameters`, picks the vehicle of the last request.
    """

    def __init__(self, day: Day, rule: FormulaPolicy, parameters: Any) -> None:
        self._day = day
        self._parameters = parameters
        self._scorer = rule.control(Simulation(day))
        self._decisions = 0
        self._batches = enumerate(self._batches_with_pairs())

    def _batches_with_pairs(self) -> Iterator[tuple[Pairs, np.ndarray]]:
        while not self._scorer.sim.is_over:
            self._scorer.steer_if_due()
            pairs, features = self._scorer.open_batch()
            if len(pairs.request):
                yield pairs, features
            else:
                self._scorer.close_batch(pairs, features)

    def play(self) -> bool:
        for count, (pairs, features) in self._batches:
            if count % ASKED_EVERY:
                self._scorer.close_batch(pairs, features)
                continue
            self._batch = pairs, features
            rows = features.T[pairs.request == pairs.request[-1]]
            show_rows(self._parameters.decision, rows, np.ones(len(rows), np.bool_))
            candidate = pick(self._parameters)
            if candidate == NONE:
                return False
            self.take(candidate)
        return True

    def take(self, candidate: int) -> None:
        """Leave the last request only the chosen pair, and let the rule match the batch."""
        pairs, features = self._batch
        kept = pairs.request != pairs.request[-1]
        kept[kept.sum() + candidate] = True
        self._scorer.close_batch(Pairs(*(each[kept] for each in pairs)), features[:, kept])
        self._decisions += 1

    @property
    def cost(self) -> float:
        return -Outcome.of(self._day, self._scorer.sim.log()).profit

    @property
    def decisions(self) -> int:
        return self._decisions
