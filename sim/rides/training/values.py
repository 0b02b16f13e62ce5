"""Ride-hailing as a problem for the value learner."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from data import InputError, random_stream
from sim.decisions.problem import Floor, Measure, Objective
from sim.decisions.values import Experience, ValueNetwork, ValueProblem
from sim.rides.model import MAX_VEHICLES, Day, Log, Outcome
from sim.rides.policies import Rebalance
from sim.rides.policies.values.charging import LEVELS
from sim.rides.policies.values.features import FEATURES
from sim.rides.policies.values.policy import ValuePolicy
from sim.rides.policies.values.territory import Territory
from sim.rides.policies.values.tuning import SHORTER_WAITS, Tuning
from sim.rides.problem import Problem
from sim.rides.training.options import options

OBJECTIVE = Objective(
    cost=Measure("profit", "profit", "profit", is_gain=True),
    guard=Measure("mean_wait_s", "wait", "wait"),
    baseline="rebalance",
    floor=Floor(Measure("long_served_pct", "long_served", "share of long trips served"), 5.0),
)
OUTCOME = np.dtype([(name, "f8") for name in Outcome._fields])
FLEET_FACTORS = (1.0, 0.8, 1.0, 1.2, 0.9, 1.0, 1.1)  # in turn, so that other sizes are learnt too
BLIND_EVERY = 5  # training days, one has no forecast, as a file of one day has none
DAY_OVERHEAD_S, REQUEST_S = 0.4, 4e-6


@dataclass(frozen=True, eq=False)
class ValueTask(ValueProblem):
    """The baseline should be tuned for the problem, since candidates are measured against it."""

    CAUTION: ClassVar[np.ndarray] = SHORTER_WAITS
    objective: ClassVar[Objective] = OBJECTIVE

    problem: Problem
    baseline: Rebalance

    @property
    def episode_s(self) -> float:
        return DAY_OVERHEAD_S + REQUEST_S * len(self.problem.day("train", 0).requests)

    def new_policy(self, hidden: int, seed: int) -> ValuePolicy:
        territory = Territory.of(self.problem.day("train", 0, seed), self.problem.is_synthetic)
        shapes = ValueNetwork.shapes(FEATURES, territory.zones, self._levels, hidden)
        network = ValueNetwork.new(shapes, random_stream(seed, "weights"))
        return ValuePolicy(network, Tuning(), territory, self.baseline)

    def read_policy(self, path: Path) -> ValuePolicy:
        (policy := ValuePolicy.load(path)).check(self.problem, path)
        if policy.network.levels != self._levels:
            had = "with" if policy.network.levels > 1 else "without"
            raise InputError(f"{path} was trained {had} stations, and can go on only {had} them")
        return policy

    def validation(self, count: int, seed: int, map_: Any) -> tuple["Validation", "Played"]:
        return Validation(self.problem, count, seed, map_), Played(self.baseline)

    def explore(self, policy: ValuePolicy, number: int, seed: int) -> tuple[np.ndarray, Experience]:
        factor = FLEET_FACTORS[number % len(FLEET_FACTORS)]
        vehicles = int(np.clip(round(factor * self.problem.vehicles), 1, MAX_VEHICLES))
        day = self.problem.with_vehicles(vehicles).day("train", number, seed)
        if number % BLIND_EVERY == 0:
            day = replace(day, expected=None)
        log = (steering := policy.steering(day)).play()
        found = options(day, log, steering, policy.territory, random_stream(seed, "stands", number))
        return _outcome(day, log), Experience(np.array(steering.observations), found)

    @property
    def _levels(self) -> int:
        return len(LEVELS) if self.problem.chargers else 1


@dataclass(frozen=True)
class Validation:
    OBJECTIVE: ClassVar[Objective] = OBJECTIVE

    problem: Problem
    count: int
    seed: int
    map_: Callable[..., list[np.ndarray]]

    def run(self, policy: ValuePolicy | Rebalance) -> np.ndarray:
        days = range(self.count)
        return np.concatenate(self.map_(_validate, days, self.problem, policy, self.seed))


@dataclass(frozen=True)
class Played:
    policy: Rebalance

    def run(self, validation: Validation) -> np.ndarray:
        return validation.run(self.policy)


def _validate(index: int, problem: Problem, policy: ValuePolicy | Rebalance, seed: int) -> Any:
    day = problem.day("validation", index, seed)
    return _outcome(day, policy.play(day))


def _outcome(day: Day, log: Log) -> np.ndarray:
    return np.array([Outcome.of(day, log)], OUTCOME)
