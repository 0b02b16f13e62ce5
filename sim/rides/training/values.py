"""Ride-hailing as a problem for the learner of values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from data import InputError, random_stream
from sim.decisions.problem import Objective
from sim.decisions.values import Experience, ValueNetwork, ValueProblem
from sim.rides.engine import Simulation
from sim.rides.model import MAX_VEHICLES
from sim.rides.outcome import Outcome
from sim.rides.policies import Rebalance, RidePolicy
from sim.rides.policies.values.charging import LEVELS
from sim.rides.policies.values.coefficients import SHORTER_WAITS, Coefficients
from sim.rides.policies.values.features import FEATURES
from sim.rides.policies.values.policy import ValuePolicy
from sim.rides.policies.values.training_city import TrainingCity
from sim.rides.problem import Problem
from sim.rides.training.extra_vehicle import options_of_extra_vehicle
from sim.rides.training.objective import OBJECTIVE, OUTCOME, RunnableBaseline

# Training days take these multiples of the fleet in turn, so that the policy suits other sizes too.
FLEET_FACTORS = (1.0, 0.8, 1.0, 1.2, 0.9, 1.0, 1.1)

# One training day in so many has no forecast, since a file with a single day has none either.
NO_FORECAST_EVERY = 5

# About how long it takes to play a day, and each of its requests.
DAY_OVERHEAD_S = 0.4
REQUEST_S = 4e-6

PoolMap = Callable[..., list[Outcome]]  # as `cluster.Pool.map`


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
        city = TrainingCity.of(self.problem.day("train", 0, seed), self.problem.is_synthetic)
        shapes = ValueNetwork.shapes(FEATURES, city.zones, self._levels, hidden)
        network = ValueNetwork.new(shapes, random_stream(seed, "weights"))
        return ValuePolicy(network, Coefficients(), city, self.baseline)

    def read_policy(self, path: Path) -> ValuePolicy:
        policy = ValuePolicy.load(path)
        policy.check(self.problem, path)
        if policy.network.levels != self._levels:
            had = "with" if policy.network.levels > 1 else "without"
            raise InputError(f"{path} was trained {had} stations, and can go on only {had} them")
        return policy

    def validation(
        self, count: int, seed: int, map_: PoolMap
    ) -> tuple["ValidationDays", RunnableBaseline]:
        return ValidationDays(self.problem, count, seed, map_), RunnableBaseline(self.baseline)

    def explore(self, policy: ValuePolicy, number: int, seed: int) -> tuple[np.ndarray, Experience]:
        factor = FLEET_FACTORS[number % len(FLEET_FACTORS)]
        vehicles = int(np.clip(round(factor * self.problem.vehicles), 1, MAX_VEHICLES))
        day = self.problem.with_vehicles(vehicles).day("train", number, seed)
        if number % NO_FORECAST_EVERY == 0:
            day = replace(day, expected=None)
        steering = policy.control(Simulation(day))
        log = steering.play()
        random = random_stream(seed, "stands", number)
        options = options_of_extra_vehicle(day, log, steering, policy.training_city, random)
        outcome = np.array([Outcome.of(day, log)], OUTCOME)
        return outcome, Experience(np.array(steering.observations), options)

    @property
    def _levels(self) -> int:
        return len(LEVELS) if self.problem.chargers else 1


@dataclass(frozen=True)
class ValidationDays:
    """The first `count` days of the validation split, which are played in parallel."""

    OBJECTIVE: ClassVar[Objective] = OBJECTIVE

    problem: Problem
    count: int
    seed: int
    map_: PoolMap

    def run(self, policy: RidePolicy) -> np.ndarray:
        outcomes = self.map_(_validate, range(self.count), self.problem, policy, self.seed)
        return np.array(outcomes, OUTCOME)


def _validate(index: int, problem: Problem, policy: RidePolicy, seed: int) -> Outcome:
    day = problem.day("validation", index, seed)
    return Outcome.of(day, policy.play(day))
