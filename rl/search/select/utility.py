"""Take the move of greatest utility, which improvements raise and anything else lowers."""

import numpy as np

from data.compiled import inner_kernel
from rl.search.select.rule import Selection

LEAST_UTILITY, MOST_UTILITY_PER_MOVE = 1, 10


def _first_utilities(shares: np.ndarray) -> np.ndarray:
    return np.full(len(shares), MOST_UTILITY_PER_MOVE * len(shares) // 2, float)


@inner_kernel
def _greatest(utility: np.ndarray, last: int, change: float, punished: float, chance: float) -> int:
    """A move that changes nothing is punished too, or it would be chosen for ever."""
    if last >= 0:
        learnt = utility[last] + 1 if change < 0 else np.floor(punished + 0.5)
        utility[last] = min(max(learnt, LEAST_UTILITY), MOST_UTILITY_PER_MOVE * len(utility))
    top, ties = 0.0, 0
    for each in utility:
        top, ties = max(top, each), 1 if each > top else ties + (each == top)
    passed = int(chance * ties)
    for move, each in enumerate(utility):
        passed -= each == top
        if passed < 0:
            return move
    return 0


def _subtractive(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, utility[last] - 1, chance)  # Equation 2.


def _divisional(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, utility[last] / 2, chance)  # Equation 3.


def _root(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, np.sqrt(utility[last]), chance)  # Equation 4.


SUBTRACTIVE = Selection(_first_utilities, _subtractive)
DIVISIONAL = Selection(_first_utilities, _divisional)
ROOT = Selection(_first_utilities, _root)
