"""The one interface that every dispatch method has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.episodes import Episode, play_all, rule
from sim.terminal.metrics import OUTCOME
from sim.terminal.model import Instances, Terminal
from sim.terminal.state import NONE, State

Decider = Callable[[Terminal, State], int]


class Policy(ABC):
    """Picks a work queue for each truck that asks. It sees the terminal and its state alone."""

    @abstractmethod
    def compiled(self, terminal: Terminal) -> Any:
        """The parameters of its compiled rule, with fresh working memory for this terminal."""

    def run(self, instances: Instances) -> np.ndarray:
        """One OUTCOME record for each instance."""
        return play_all(self.compiled(instances.terminal), instances)

    def play(self, episode: Episode) -> Episode:
        """Dispatch one shift to its end."""
        self.finish(episode, self.compiled(episode.terminal))
        return episode

    def finish(self, episode: Episode, parameters: Any) -> None:
        episode.play(parameters)


class HandOver(NamedTuple):
    """The rule that leaves every choice to Python."""

    to: int = NONE


@rule.register(HandOver)
@inner_kernel
def _hand_over(parameters: HandOver, terminal: Terminal, state: State) -> int:
    return parameters.to


class PythonPolicy(Policy):
    """A policy that makes some or all of its choices in Python."""

    @abstractmethod
    def decider(self, parameters: Any, state: State) -> Decider:
        """For one shift, what picks the queue whenever the compiled rule hands over."""

    def compiled(self, terminal: Terminal) -> Any:
        return HandOver()

    def run(self, instances: Instances) -> np.ndarray:
        episodes = (self.play(Episode(instances, index)) for index in range(instances.size))
        return np.array([episode.outcome() for episode in episodes], OUTCOME)

    def finish(self, episode: Episode, parameters: Any) -> None:
        decide = self.decider(parameters, episode.state)
        while not episode.play(parameters):
            episode.dispatch(decide(episode.terminal, episode.state))
