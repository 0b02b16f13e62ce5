"""A trained policy and its file. Nothing here needs Ray or torch."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from data import InputError, read_tensors, write_tensors
from sim.decisions.values import ValueNetwork
from sim.rides.model import Day, Log
from sim.rides.policies import Rebalance
from sim.rides.policies.values.charging import LEVELS
from sim.rides.policies.values.features import FEATURES
from sim.rides.policies.values.steering import Steering
from sim.rides.policies.values.territory import Territory
from sim.rides.policies.values.tuning import Tuning
from sim.rides.problem import Problem

FORMAT = ("heuray ride values", 1)


@dataclass(frozen=True, eq=False)
class ValuePolicy:
    SUFFIX: ClassVar[str] = ".safetensors"

    network: ValueNetwork
    tuning: Tuning
    territory: Territory
    baseline: Rebalance  # as it was tuned; repositioning starts from its settings
    about: dict[str, Any] = field(default_factory=dict)  # anything that JSON can hold

    def play(self, day: Day) -> Log:
        return self.steering(day).play()

    def steering(self, day: Day) -> Steering:
        if not self.territory.covers(day.city):
            raise InputError(f"this policy {self._other_city}")
        return Steering(day, self.territory, self.network, self.tuning, self.baseline)

    def check(self, problem: Problem, name: object = "this policy") -> None:
        """Refuse a problem in another city."""
        territory = self.territory
        if territory.is_synthetic != problem.is_synthetic or not territory.covers(problem.city):
            raise InputError(f"{name} {self._other_city}")

    def worth_by_hour(self, day: Day) -> np.ndarray:
        """Play the day. By hour and the city's zone: a vehicle's worth over the mean, in money."""
        (steering := self.steering(day)).play()
        worth = self.network(np.array(steering.observations)).worth[:, :, 0, -1]
        hours = np.arange(len(worth)) * steering.step_s // 3600 == np.arange(24)[:, None]
        means = hours @ (worth - worth.mean(axis=1, keepdims=True))
        means /= np.maximum(hours.sum(axis=1, keepdims=True), 1)
        return self.territory.fare * means[:, steering.observer.own]

    def run(self, instances: Any) -> np.ndarray:
        return instances.run(self)

    @property
    def weights(self) -> np.ndarray:
        return self.tuning.offsets()

    def with_parameters(self, network: ValueNetwork, weights: np.ndarray) -> Self:
        return replace(self, network=network, tuning=Tuning.of(weights))

    def save(self, path: Path) -> None:
        territory = vars(self.territory).copy()
        about = {"is_synthetic": territory.pop("is_synthetic"), "about": self.about}
        tensors = {**self.network.layers, **territory, "tuning": np.array(self.tuning)}
        write_tensors(path, *FORMAT, tensors, about | {"baseline": self.baseline.model_dump()})

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, about = read_tensors(path, *FORMAT)
        shapes = {name: each.shape for name, each in tensors.items()}
        zones, hidden = (*shapes.get("places", ()), 0, 0)[:2]
        kinds = [ValueNetwork.shapes(FEATURES, zones, n, hidden) for n in (1, len(LEVELS))]
        territory = {
            "points": (zones, 2),
            "drive_s": (zones, zones),
            "demand": (zones,),
            "ride": (4,),
        }
        if not any(shapes == each | territory | {"tuning": (len(Tuning()),)} for each in kinds):
            raise InputError(f"{path}: its arrays do not have the shapes of a policy's")
        if not all(np.isfinite(each).all() for each in tensors.values()):
            raise InputError(f"{path}: its arrays must hold finite numbers")
        return cls(
            ValueNetwork({name: tensors[name] for name in kinds[0]}),
            Tuning(*tensors["tuning"].tolist()),
            Territory(bool(about.get("is_synthetic")), *(tensors[name] for name in territory)),
            Rebalance.checked(about.get("baseline"), path),
            about.get("about", {}),
        )

    @property
    def _other_city(self) -> str:
        latitude, longitude = np.median(self.territory.points, axis=0)
        city = f"around latitude {latitude:.2f}, longitude {longitude:.2f}"
        city = "the synthetic one" if self.territory.is_synthetic else city
        return f"was trained in another city ({city}); train one on these trips"
