"""The interface between a decision problem and its learners."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from data.user_code.loading import source_of
from sim.decisions.deviations import by_deviation
from sim.decisions.encoding import Encoding
from sim.decisions.expressions import Tokens
from sim.decisions.formula import Formula
from sim.decisions.labels import Labels
from sim.decisions.network import Network
from sim.decisions.policy import Episode, Policy
from sim.decisions.view import Layout


class Measure(NamedTuple):
    field: str  # of an outcome
    key: str  # that starts the names of figures about it, such as `idle_saved_pct`
    words: str
    is_gain: bool = False  # such as a profit, of which more is better

    def as_cost(self, outcomes: np.ndarray | Mapping[str, np.ndarray]) -> np.ndarray:
        return -outcomes[self.field] if self.is_gain else outcomes[self.field]


class Floor(NamedTuple):
    """A measure whose mean may lie below the baseline's by at most `slack`, in its own unit."""

    measure: Measure
    slack: float

    @property
    def key(self) -> str:
        """Names the figure of validation that is the change from the baseline."""
        return f"{self.measure.key}_change"


class Bound(NamedTuple):
    """A limit on the mean of a measure, such as a fill rate of at least 0.95."""

    measure: str
    limit: float
    is_upper: bool

    def __str__(self) -> str:
        return f"{self.measure} of at {'most' if self.is_upper else 'least'} {self.limit:g}"

    @property
    def key(self) -> str:
        """Names a figure of validation, which is above 0 unless the bound is surely kept."""
        return f"{self.measure}_{'excess' if self.is_upper else 'shortfall'}"

    def shortfall(self, value: Any) -> Any:
        """How far a value, or each in an array, is on the wrong side; negative if it has room."""
        return value - self.limit if self.is_upper else self.limit - value


class Objective(NamedTuple):
    """How policies are ranked."""

    cost: Measure = Measure("cost", "cost", "cost")
    guard: Measure | None = None  # its mean may be no higher than the baseline's
    baseline: str = "the baseline"
    floors: tuple[Floor, ...] = ()
    bounds: tuple[Bound, ...] = ()


class Pace(NamedTuple):
    """What a typical episode takes on this machine."""

    episode_s: float
    decisions: float


class Runnable(Protocol):
    """A policy of any kind, the problem's own included."""

    def run(self, instances: Any, /) -> np.ndarray: ...


class Instances(ABC):
    """Drawn instances of one problem. They can be sent to workers, and played again and again."""

    OUTCOME: ClassVar[np.dtype] = np.dtype([("cost", "f8")])
    OBJECTIVE: ClassVar[Objective] = Objective()

    @property
    @abstractmethod
    def size(self) -> int: ...

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def part(self, rows: slice | np.ndarray) -> Self: ...

    def parts(self, count: int) -> list[Self]:
        """In order, as so many parts of about equal size."""
        ends = np.linspace(0, self.size, count + 1).astype(int).tolist()
        return [self.part(slice(*span)) for span in pairwise(ends)]

    @abstractmethod
    def start(self, index: int, parameters: Any) -> Episode:
        """One instance at its beginning, for a compiled policy to play."""

    def run(self, policy: Policy) -> np.ndarray:
        """One OUTCOME for each instance."""
        parameters = policy.compiled(self.layout)
        episodes = (self.start(index, parameters) for index in range(self.size))
        return np.array([policy.finish(e, parameters).outcome() for e in episodes], self.OUTCOME)

    def labelled(self, network: Network, seed: int) -> Labels:
        """For policy iteration. A problem that can imagine its future has a cheaper way."""
        starts = [partial(self.start, index) for index in range(self.size)]
        return by_deviation(network, self.layout, starts, seed)

    def costs(self, outcomes: np.ndarray) -> np.ndarray:
        """What learners minimise. It may add a price for the guard to the objective."""
        return self.OBJECTIVE.cost.as_cost(outcomes)


class DecisionProblem(ABC):
    """It draws instances by split and seed, and names its features, its rules and its baseline."""

    name: str
    features: tuple[str, ...]
    rules: Mapping[str, str]
    """Formulas by name. The lowest score wins, and the first rule is the baseline."""

    DECISION_S: ClassVar[float] = 2e-6
    """About how long a decision takes. Learners size their work by it, and not by a clock."""

    encoding: Encoding | None = None
    """How its rows are made, if it is an ordinary Gymnasium environment."""

    pace: Pace | None = None
    """As measured, for a user's problem. It sizes the work under a budget of time."""

    @abstractmethod
    def draw(self, split: str, count: int, seed: int = 0, first: int = 0) -> Instances:
        """Instances `first` and on of a split. Train, validation and test share none."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A user's file travels ahead of the classes that it defines."""
        return _rebuilt, (source_of(type(self)), type(self), vars(self))

    @property
    def objective(self) -> Objective:
        """That of its instances. If they name no baseline, it is the first rule."""
        objective = self.draw("train", 1).OBJECTIVE
        if objective.baseline == Objective().baseline:
            return objective._replace(baseline=next(iter(self.rules)))
        return objective

    @property
    def baseline(self) -> Runnable:
        return self.rule(next(iter(self.rules)))

    def rule(self, name: str) -> Formula:
        return self.formula(Formula.parse(self.rules[name]).tokens)

    def formula(self, tokens: Tokens) -> Formula:
        """With all that its file must hold to play this problem."""
        return Formula(tokens, self.features, self.encoding)

    def tuned(self, seed: int) -> Self:
        """With its baseline fitted, where that has settings."""
        return self

    def follow(self, history: Sequence[Mapping[str, float]]) -> None:  # noqa: B027
        """Hears the figures of each validation so far, by which it may reprice its `costs`."""

    def validation_sets(self, count: int, seed: int) -> list[tuple[Instances, Runnable]]:
        """What a learner's candidates are measured on, each set with its baseline."""
        return [(self.draw("validation", count, seed), self.baseline)]


def _rebuilt(_source: object, kind: Any, values: dict[str, Any]) -> DecisionProblem:
    problem = kind.__new__(kind)
    vars(problem).update(values)
    return problem
