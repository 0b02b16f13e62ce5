"""The interface between a problem of many like units, such as a fleet, and a learner of values.

At each step a unit is at one of a fixed set of places, with a stock, such as charge, at one of a
few levels. Its value is what one more unit there would add to the whole. That is split in two: a
price of time, the same everywhere, and a worth relative to the mean over places and levels.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from sim.decisions.problem import Objective, Runnable

HORIZONS = (0, 2, 4, 8, 16)  # in steps; the network looks this far ahead

OPTION = np.dtype(
    [
        ("reward", "f4"),  # minus infinity where there is no such option
        ("steps", "f4"),  # that it takes; at least 1, and perhaps not whole
        ("place", "i4"),  # where it ends
        ("level", "f4"),  # of the stock then, perhaps between two
    ]
)


class Experience(NamedTuple):
    """One episode, with what one more unit could have done at every step, place and level."""

    observations: np.ndarray  # (step, place, feature)
    options: np.ndarray  # (step, place, level, option) of OPTION


class Forecast(NamedTuple):
    """Each has a leading axis of steps if the observations had one."""

    worth: np.ndarray  # (place, horizon, level)
    prices: np.ndarray  # of one step, from each horizon to the next


@dataclass(frozen=True, eq=False)
class ValueNetwork:
    """Two hidden layers, run for each place. The last row of a layer is its bias."""

    layers: Mapping[str, np.ndarray]

    @staticmethod
    def shapes(features: int, places: int, levels: int, hidden: int) -> dict[str, tuple[int, int]]:
        return {
            "first": (features + 1, hidden),
            "places": (places, hidden),
            "second": (hidden + 1, hidden),
            "worth": (hidden + 1, len(HORIZONS) * levels),
            "prices": (hidden + 1, len(HORIZONS) - 1),
        }

    @classmethod
    def new(cls, shapes: Mapping[str, tuple[int, int]], rng: np.random.Generator) -> Self:
        """One that values everything at nothing."""
        layers = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
        for name in ("first", "second"):
            layers[name][:] = rng.normal(0, shapes[name][0] ** -0.5, shapes[name])
        return cls(layers)

    @property
    def levels(self) -> int:
        return self.layers["worth"].shape[1] // len(HORIZONS)

    def __call__(self, observations: np.ndarray) -> Forecast:
        return forward(self.layers, observations)


def forward(layers: Mapping[str, np.ndarray], observations: np.ndarray) -> Forecast:
    """Written with what NumPy and torch have in common, so that training runs this very code."""

    def through(name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ layers[name][:-1] + layers[name][-1]

    first = (through("first", observations) + layers["places"]).clip(min=0)
    second = through("second", first).clip(min=0)
    worth = through("worth", second).reshape(*second.shape[:-1], len(HORIZONS), -1)
    return Forecast(worth, through("prices", second.mean(-2)))


class ValueGuided(Runnable, Protocol):
    """A policy of a value network, and of a few weights that say how the values are used."""

    @property
    def network(self) -> ValueNetwork: ...

    @property
    def weights(self) -> np.ndarray:
        """In units such that a change of 1 in any of them matters a little."""

    def with_parameters(self, network: ValueNetwork, weights: np.ndarray) -> Self: ...


class ValueProblem(ABC):
    objective: ClassVar[Objective]
    CAUTION: ClassVar[np.ndarray]  # a change of the weights that lowers the guard by about 1%

    @property
    @abstractmethod
    def episode_s(self) -> float:
        """About how long an episode takes. The learner sizes its work by it, not by a clock."""

    @abstractmethod
    def new_policy(self, hidden: int, seed: int) -> ValueGuided: ...

    @abstractmethod
    def read_policy(self, path: Path) -> ValueGuided:
        """Refuses one that does not fit."""

    @abstractmethod
    def validation(self, count: int, seed: int, map_: Any) -> tuple[Any, Runnable]:
        """Instances with an OBJECTIVE, which are played through `map_`; and the baseline."""

    @abstractmethod
    def explore(self, policy: Any, number: int, seed: int) -> tuple[np.ndarray, Experience]:
        """The outcome of a training episode, as an array of one record, and its experience."""
