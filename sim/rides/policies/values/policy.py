"""A trained policy and its file. Playing it needs neither Ray nor torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from data import InputError, read_tensors, write_tensors
from sim.decisions.values import ValueNetwork
from sim.rides.engine import Simulation
from sim.rides.model import Day, Log
from sim.rides.policies import Rebalance
from sim.rides.policies.values.charging import LEVELS
from sim.rides.policies.values.coefficients import Coefficients
from sim.rides.policies.values.features import FEATURES
from sim.rides.policies.values.steering import Steering
from sim.rides.policies.values.training_city import TrainingCity
from sim.rides.problem import Problem

FORMAT = ("heuray ride values", 1)


class _Days(Protocol):
    def run(self, policy: "ValuePolicy") -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class ValuePolicy:
    SUFFIX: ClassVar[str] = ".safetensors"

    network: ValueNetwork
    coefficients: Coefficients
    training_city: TrainingCity
    baseline: Rebalance  # the tuned baseline, whose settings repositioning starts from
    about: dict[str, Any] = field(default_factory=dict)  # JSON that says how it was trained

    def play(self, day: Day) -> Log:
        return self.control(Simulation(day)).play()

    def control(self, sim: Simulation) -> Steering:
        if not self.training_city.covers(sim.city):
            raise InputError(f"this policy {self._other_city}")
        return Steering(sim, self.training_city, self.network, self.coefficients, self.baseline)

    def check(self, problem: Problem, name: str | Path = "this policy") -> None:
        """Refuse a problem in another city. The message calls the policy by `name`."""
        city = self.training_city
        if city.is_synthetic != problem.is_synthetic or not city.covers(problem.city):
            raise InputError(f"{name} {self._other_city}")

    def worth_by_hour(self, day: Day) -> np.ndarray:
        """Play the day, and return a charged vehicle's worth by (hour, the city's zone).

        It is in money, and relative to the mean of all zones.
        """
        steering = self.control(Simulation(day))
        steering.play()
        worth = self.network(np.array(steering.observations)).worth[:, :, 0, -1]
        hour_of_step = np.arange(len(worth)) * steering.step_s // 3600
        is_in_hour = hour_of_step == np.arange(24)[:, None]
        means = is_in_hour @ (worth - worth.mean(axis=1, keepdims=True))
        means /= np.maximum(is_in_hour.sum(axis=1, keepdims=True), 1)
        return self.training_city.fare * means[:, steering.observer.network_zones]

    def run(self, instances: _Days) -> np.ndarray:
        return instances.run(self)

    @property
    def weights(self) -> np.ndarray:
        """The coefficients, in the units in which the learner changes them."""
        return self.coefficients.offsets()

    def with_parameters(self, network: ValueNetwork, weights: np.ndarray) -> Self:
        return replace(self, network=network, coefficients=Coefficients.from_offsets(weights))

    def save(self, path: Path) -> None:
        city = self.training_city
        tensors = {
            **self.network.layers,
            **{name: getattr(city, name) for name in _city_shapes(city.zones)},
            "tuning": np.array(self.coefficients),
        }
        metadata = {
            "is_synthetic": city.is_synthetic,
            "about": self.about,
            "baseline": self.baseline.model_dump(),
        }
        write_tensors(path, *FORMAT, tensors, metadata)

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, metadata = read_tensors(path, *FORMAT)
        if not _has_policys_shapes(tensors):
            raise InputError(f"{path}: its arrays do not have the shapes of a policy's")
        if not all(np.isfinite(each).all() for each in tensors.values()):
            raise InputError(f"{path}: its arrays must hold finite numbers")
        zones, hidden = tensors["places"].shape
        layers = {name: tensors[name] for name in ValueNetwork.shapes(FEATURES, zones, 1, hidden)}
        city_arrays = {name: tensors[name] for name in _city_shapes(zones)}
        return cls(
            ValueNetwork(layers),
            Coefficients(*tensors["tuning"].tolist()),
            TrainingCity(bool(metadata.get("is_synthetic")), **city_arrays),
            Rebalance.checked(metadata.get("baseline"), path),
            metadata.get("about", {}),
        )

    @property
    def _other_city(self) -> str:
        if self.training_city.is_synthetic:
            city = "the synthetic one"
        else:
            latitude, longitude = np.median(self.training_city.points, axis=0)
            city = f"around latitude {latitude:.2f}, longitude {longitude:.2f}"
        return f"was trained in another city ({city}); train one on these trips"


def _city_shapes(zones: int) -> dict[str, tuple[int, ...]]:
    """The arrays of a `TrainingCity`, under their names in the file."""
    return {"points": (zones, 2), "drive_s": (zones, zones), "demand": (zones,), "ride": (4,)}


def _has_policys_shapes(tensors: Mapping[str, np.ndarray]) -> bool:
    """Whether these are the arrays of a policy, trained with batteries or without."""
    shapes = {name: each.shape for name, each in tensors.items()}
    if len(shapes.get("places", ())) != 2:
        return False
    zones, hidden = shapes["places"]
    others = {**_city_shapes(zones), "tuning": (len(Coefficients()),)}
    return any(
        shapes == ValueNetwork.shapes(FEATURES, zones, levels, hidden) | others
        for levels in (1, len(LEVELS))
    )
