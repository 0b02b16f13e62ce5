"""The one interface that every dispatch method has."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.episodes import Episode, play_all, rule
from sim.terminal.metrics import OUTCOME
from sim.terminal.model import Instances, Terminal
from sim.terminal.state import NONE, State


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
        episode.play(self.compiled(episode.terminal))
        return episode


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
    def decide(self, parameters: Any, terminal: Terminal, state: State) -> int:
        """The queue, at a decision that the compiled rule with these parameters handed over."""

    def compiled(self, terminal: Terminal) -> Any:
        return HandOver()

    def run(self, instances: Instances) -> np.ndarray:
        episodes = (self.play(Episode(instances, index)) for index in range(instances.size))
        return np.array([episode.outcome() for episode in episodes], OUTCOME)

    def play(self, episode: Episode) -> Episode:
        parameters = self.compiled(episode.terminal)
        while not episode.play(parameters):
            episode.dispatch(self.decide(parameters, episode.terminal, episode.state))
        return episode
