"""How a controller meets a searcher."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from rl.search.control.ledger import Ledger


class Setting(NamedTuple):
    shares: np.ndarray  # of the steps, by move
    warmth: float = 1.0  # times annealing's own temperature; other rules ignore it


Steer = Callable[[Ledger, float], Setting]
"""From the moves' record and the progress to the setting for the next stretch."""


class Controller(Protocol):
    @property
    def stretches(self) -> int:
        """Of equal shares of the budget."""

    def start(self) -> Steer:
        """For one chain."""
