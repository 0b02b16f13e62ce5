"""What a policy is, and what it needs of the episodes that it plays."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np

from data import InputError
from sim.decisions.view import Layout

Decider = Callable[[], int]


class Foresight(Protocol):
    """A problem's guess at its own future, from one decision on. A plan is a list of candidates."""

    def base_plan(self, vision: int) -> list[int]:
        """What a good rule is expected to do in that many decisions, or in those that are left."""

    def costs(self, plans: np.ndarray) -> np.ndarray:
        """One cost for each row."""


Foresee = Callable[[int], Foresight]  # given the decisions to imagine after each plan


class Episode(ABC):
    """One instance being played by one compiled policy."""

    @abstractmethod
    def play(self) -> bool:
        """Go on. True once the episode is over; False if the policy hands a choice to Python."""

    @abstractmethod
    def take(self, candidate: int) -> None:
        """Make the choice that was handed over."""

    @property
    @abstractmethod
    def cost(self) -> float:
        """Accrued so far."""

    @property
    @abstractmethod
    def decisions(self) -> int:
        """Made so far."""

    def outcome(self) -> Any:
        """The measures of the finished episode."""
        return (self.cost,)

    def step_costs(self, accrued: np.ndarray) -> np.ndarray:
        """What each decision is charged, given the cost that had accrued before each."""
        return np.diff(accrued, append=self.cost)

    def foresee(self, tail: int) -> Foresight:
        raise InputError("a GA plans on a model of the future, which this problem does not give")


class Playable(Protocol):
    def run(self, policy: "Policy") -> np.ndarray: ...


class Policy(ABC):
    """Picks a candidate at each decision of any problem that has the features which it reads."""

    SUFFIX: ClassVar[str] = ""  # of its file
    HANDS_OVER: ClassVar[bool] = False  # whether it makes any choice in Python

    @abstractmethod
    def compiled(self, layout: Layout) -> Any:
        """The parameters of its kernel, with fresh working memory."""

    def reads(self, name: str) -> bool:
        """Whether it may need that variable or rule, which the problem could otherwise skip."""
        return True

    def decider(self, parameters: Any, foresee: Foresee) -> Decider:
        """For one episode, what picks the candidate whenever the kernel hands over."""
        raise NotImplementedError

    def scores(self, parameters: Any) -> np.ndarray | None:
        """By candidate, for the latest decision. The lowest was chosen."""
        return None

    def run(self, instances: Playable) -> np.ndarray:
        """One record of measures for each instance."""
        return instances.run(self)

    def finish(self, episode: Episode, parameters: Any) -> Episode:
        decide = None
        while not episode.play():
            decide = decide or self.decider(parameters, episode.foresee)
            episode.take(decide())
        return episode

    def save(self, path: Path) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no file of its own")
