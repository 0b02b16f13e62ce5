"""The form of a controller."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from rl.search.control.statistics import MoveStatistics


class Adjustment(NamedTuple):
    """How to search in one segment."""

    shares: np.ndarray  # each move's relative share of the steps
    temperature_factor: float = 1.0  # only annealing has a temperature; other rules ignore this


ChooseAdjustment = Callable[[MoveStatistics, float], Adjustment]
"""Given the moves' statistics and the share of the budget spent, adjusts the next segment."""


class Controller(Protocol):
    @property
    def segments(self) -> int:
        """The number of equal parts into which it cuts the budget."""

    def start(self) -> ChooseAdjustment:
        """The function that controls one chain. Each chain gets its own working memory."""
