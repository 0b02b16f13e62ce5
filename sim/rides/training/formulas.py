"""Ride-hailing as a decision problem, so that GP can evolve the formula that scores a pair."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from sim.decisions import DecisionProblem, Formula, Instances
from sim.decisions.expressions import Tokens
from sim.decisions.policy import Episode
from sim.decisions.view import NONE, Layout, pick, show_rows
from sim.rides.engine import Pairs
from sim.rides.model import Day, Outcome
from sim.rides.policies import Policy, Priced, Rebalance
from sim.rides.policies.formula import CANDIDATES, FEATURES, FormulaPolicy
from sim.rides.problem import Problem
from sim.rides.training.values import OBJECTIVE, OUTCOME

LAYOUT = Layout(FEATURES, CANDIDATES)
ASKED_EVERY = 10  # batches
MARGIN = 0.5  # kept from each guard in training, so that it holds on other days too


class FormulaProblem(DecisionProblem):
    """Formulas reposition as `rebalance` does, and are measured against it. Tune it first."""

    name = "rides"
    features = FEATURES
    DECISION_S = 5e-3  # that is, ASKED_EVERY batches

    def __init__(
        self, problem: Problem, rebalance: Rebalance, about: dict[str, Any] | None = None
    ) -> None:
        self.problem, self.rebalance, self.about = problem, rebalance, about or {}
        per_km, priced = problem.rules.cost_per_km, Priced()
        self.rules = {
            "soonest": f"busy_s + empty_s - {10 * problem.rules.patience_s}",
            "priced": f"{per_km} * (empty_km + trip_km) - fare - {priced.bonus}"
            f" + ({priced.pickup_price} * empty_s + {priced.busy_price} * busy_s"
            f" + {priced.trip_price} * trip_s) / 60",
        }

    @property
    def baseline(self) -> "_Played":
        return _Played(self.rebalance)

    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> "Days":
        return Days(self, split, seed, np.arange(first, first + count))

    def formula(self, tokens: Tokens) -> Formula:
        return _Scorer(tokens, FEATURES, self)

    def policy(self, formula: Formula) -> FormulaPolicy:
        settings = {name: getattr(self.rebalance, name) for name in Rebalance.model_fields}
        return FormulaPolicy(formula=str(formula), about=self.about, **settings)


@dataclass(frozen=True)
class _Scorer(Formula):
    """Its file is that of the whole policy."""

    source: Any = field(default=None, compare=False)

    def save(self, path: Path) -> None:
        self.source.policy(self).save(path)


@dataclass(frozen=True, eq=False)
class Days(Instances):
    """They are drawn where they are played."""

    OUTCOME: ClassVar[np.dtype] = OUTCOME
    OBJECTIVE = OBJECTIVE

    source: FormulaProblem
    split: Any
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

    def run(self, policy: Any) -> np.ndarray:
        played = policy if isinstance(policy, Policy) else self.source.policy(policy)
        return np.array([Outcome.of(day, played.play(day)) for day in self.days], OUTCOME)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        """The loss, and 1% of the baseline's profit for each percent or point past a guard."""
        base, floor = self._baseline, OBJECTIVE.floor
        assert floor
        longer_pct = 100 * (outcomes["mean_wait_s"] / np.maximum(base["mean_wait_s"], 1) - 1)
        fewer = base["long_served_pct"] - outcomes["long_served_pct"] - floor.slack
        excess = np.maximum(longer_pct + MARGIN, 0) + np.maximum(fewer + MARGIN, 0)
        return excess / 100 * np.abs(base["profit"]) - outcomes["profit"]

    def start(self, index: int, parameters: Any) -> Episode:
        rule = self.source.policy(self.source.rule(next(iter(self.source.rules))))
        return _Sampled(self.days[index], rule, parameters)

    @cached_property
    def _baseline(self) -> np.ndarray:
        return self.run(self.source.rebalance)


@dataclass(frozen=True)
class _Played:
    policy: Policy

    def run(self, days: Days) -> np.ndarray:
        return days.run(self.policy)


class _Sampled(Episode):
    """A rule plays the day, but now and then a policy picks the vehicle of a batch's last request.

    This shows a learner typical decisions, from which it takes the scale of the features.
    """

    def __init__(self, day: Day, rule: FormulaPolicy, parameters: Any) -> None:
        self._day, self._rule, self._parameters = day, rule, parameters
        self._sim, self._decisions = rule.start(day), 0
        self._batches = enumerate(self._with_pairs())

    def _with_pairs(self) -> Any:
        for pairs, features in self._rule.batches(self._sim):
            if len(pairs.request):
                yield pairs, features
            else:
                self._rule.match(self._sim, pairs, features)

    def play(self) -> bool:
        for count, (pairs, features) in self._batches:
            if count % ASKED_EVERY:
                self._rule.match(self._sim, pairs, features)
                continue
            self._batch = pairs, features
            own = features.T[pairs.request == pairs.request[-1]]
            show_rows(self._parameters.decision, own, np.ones(len(own), np.bool_))
            if (candidate := pick(self._parameters)) == NONE:
                return False
            self.take(candidate)
        return True

    def take(self, candidate: int) -> None:
        pairs, features = self._batch
        kept = pairs.request != pairs.request[-1]
        kept[kept.sum() + candidate] = True
        self._rule.match(self._sim, Pairs(*(each[kept] for each in pairs)), features[:, kept])
        self._decisions += 1

    @property
    def cost(self) -> float:
        return -Outcome.of(self._day, self._sim.log()).profit

    @property
    def decisions(self) -> int:
        return self._decisions
