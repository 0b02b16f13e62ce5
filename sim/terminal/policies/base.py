"""The one interface that every dispatch method has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.candidates import most_candidates
from sim.terminal.engine.metrics import OUTCOME
from sim.terminal.engine.model import ShiftBatch, Terminal
from sim.terminal.engine.state import NONE, State
from sim.terminal.episodes import (
    CompiledRule,
    Episode,
    FinishedShift,
    choose,
    play_all,
    play_one,
    rule,
)

Decider = Callable[[], int]  # picks a candidate for the truck that asks now
# Each policy has its own type of compiled rule, which it makes in `compiled` and gets back later.
OwnCompiledRule = Any


class DispatchPolicy(ABC):
    """Picks a candidate job for each truck that asks. It sees the terminal and its state alone."""

    SCORE: ClassVar[str] = "score"  # the name under which live dispatch reports `scores`

    @property
    def hands_over(self) -> bool:
        """Whether its compiled rule may leave a choice to Python."""
        return False

    @abstractmethod
    def compiled(self, terminal: Terminal) -> CompiledRule:
        """The parameters of its compiled rule, with fresh working memory for this terminal."""

    def run(self, instances: ShiftBatch) -> np.ndarray:
        """One OUTCOME record for each instance."""
        if not self.hands_over:
            return play_all(self.compiled(instances.terminal), instances)
        episodes = (self.play(Episode(instances, index)) for index in range(instances.size))
        return np.array([episode.outcome() for episode in episodes], OUTCOME)

    def played(self, instances: ShiftBatch, index: int) -> FinishedShift:
        """One instance as `run` plays it, with its schedule."""
        if not self.hands_over:
            return play_one(self.compiled(instances.terminal), instances, index)
        return self.play(Episode(instances, index)).played()

    def play(self, episode: Episode) -> Episode:
        """Dispatch one shift to its end."""
        self.finish(episode, self.compiled(episode.terminal))
        return episode

    def finish(self, episode: Episode, parameters: CompiledRule) -> None:
        """Dispatch the rest of a shift with a rule that `compiled` made."""
        episode.play(parameters)

    def choice(self, terminal: Terminal, state: State) -> tuple[int, np.ndarray | None]:
        """Take a single decision. Returns the candidate, and the `scores` behind that choice."""
        parameters = self.compiled(terminal)
        return self._pick(parameters, terminal, state), self.scores(parameters)

    def scores(self, parameters: OwnCompiledRule) -> np.ndarray | None:
        """Each open candidate's score in the latest decision, if there are any. Lowest wins."""
        return None

    def _pick(self, parameters: CompiledRule, terminal: Terminal, state: State) -> int:
        return choose(parameters, terminal, state)


class HandOver(NamedTuple):
    """The rule that leaves every choice to Python."""

    scores: np.ndarray  # by candidate, for the Python side to write its scores into


@rule.register(HandOver)
@inner_kernel
def _hand_over(parameters: HandOver, terminal: Terminal, state: State) -> int:
    return NONE


class PythonPolicy(DispatchPolicy):
    """A policy that makes some or all of its choices in Python."""

    @property
    def hands_over(self) -> bool:
        return True

    @abstractmethod
    def decider(self, parameters: OwnCompiledRule, terminal: Terminal, state: State) -> Decider:
        """The function that picks a candidate in this shift when the compiled rule hands over."""

    def compiled(self, terminal: Terminal) -> CompiledRule:
        return HandOver(np.zeros(most_candidates(terminal)))

    def finish(self, episode: Episode, parameters: CompiledRule) -> None:
        decide = self.decider(parameters, episode.terminal, episode.state)
        while not episode.play(parameters):
            episode.dispatch(decide())

    def scores(self, parameters: OwnCompiledRule) -> np.ndarray | None:
        return parameters.scores if isinstance(parameters, HandOver) else None

    def _pick(self, parameters: CompiledRule, terminal: Terminal, state: State) -> int:
        picked = choose(parameters, terminal, state)
        return self.decider(parameters, terminal, state)() if picked == NONE else picked
