"""Roulette-wheel selection: draw a move at random, by given shares or with all equally likely."""

import numpy as np

from rl.search.select.rule import MoveSelection

WHEEL_SLOTS = 1000
MAX_WHEEL_SLOTS = 100_000  # a move whose share is tiny gets one slot, so the wheel grows for it


def _wheel(shares: np.ndarray) -> np.ndarray:
    """A table in which each move fills its share of the slots, so that a draw is one look-up."""
    size = np.clip(shares.sum() / shares.min(), WHEEL_SLOTS, MAX_WHEEL_SLOTS)
    slots = np.ceil(size * shares / shares.sum()).astype(int)
    return np.repeat(np.arange(len(shares), dtype=float), slots)


def _spin(wheel: np.ndarray, last: int, change: float, chance: float) -> int:
    return int(wheel[int(chance * len(wheel))])


WEIGHTED = MoveSelection(_wheel, _spin)
SIMPLE_RANDOM = MoveSelection(lambda shares: np.arange(len(shares), dtype=float), _spin)
