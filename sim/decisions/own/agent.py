"""A Python function as a policy for a user's problem, such as an agent trained elsewhere."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, cast

from data import InputError
from sim.decisions.agent import HandOver, RowActions, hand_over
from sim.decisions.own.problem import OwnEpisode
from sim.decisions.policy import Episode, Policy
from sim.decisions.view import Layout


@dataclass(frozen=True)
class OwnAgent(Policy):
    """`act` gets what the simulator gave, as the function from `rl.load_policy` does."""

    HANDS_OVER: ClassVar[bool] = True

    act: Callable[..., Any]

    def compiled(self, layout: Layout) -> HandOver:
        return hand_over(RowActions(layout))

    def finish(self, episode: Episode, parameters: Any) -> Episode:
        own = cast(OwnEpisode, episode)
        while not own.play():
            action = self.act(*own.shown())
            try:
                number = operator.index(action)
            except TypeError:
                raise InputError(f"act must return a whole number, not {action!r}") from None
            own.take_action(number)
        return own
