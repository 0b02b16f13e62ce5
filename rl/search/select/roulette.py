"""Draw a move, by fixed shares or with all alike."""

import numpy as np

from rl.search.select.rule import Selection

WHEEL_SLOTS = 1000


def _wheel(shares: np.ndarray) -> np.ndarray:
    slots = np.ceil(WHEEL_SLOTS * shares / shares.sum()).astype(int)
    return np.repeat(np.arange(len(shares), dtype=float), slots)


def _spin(wheel: np.ndarray, last: int, change: float, chance: float) -> int:
    return int(wheel[int(chance * len(wheel))])


WEIGHTED = Selection(_wheel, _spin)
SIMPLE_RANDOM = Selection(lambda shares: np.arange(len(shares), dtype=float), _spin)
