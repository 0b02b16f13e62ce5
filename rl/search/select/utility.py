"""MoveSelection by reinforcement: take the move of greatest utility, and break ties at random.

A move's utility rises by 1 when it proposes an improvement, and otherwise falls. The three rules
differ in how it falls: by 1 (`rl1`), to its half (`rl2`), or to its square root (`rl3`). They are
equations 2 to 4 of the exam paper in docs/sources.md.
"""

import numpy as np

from data.compiled import inner_kernel
from rl.search.select.rule import MoveSelection

MIN_UTILITY = 1
MAX_UTILITY_PER_MOVE = 10  # the upper bound is this times the number of moves


def _first_utilities(shares: np.ndarray) -> np.ndarray:
    return np.full(len(shares), MAX_UTILITY_PER_MOVE * len(shares) // 2, float)


@inner_kernel
def _greatest(utility: np.ndarray, last: int, change: float, punished: float, chance: float) -> int:
    """Update the last move's utility, and return a move whose utility is greatest.

    `punished` is the last move's new utility if it did not improve. That includes a move that
    changes nothing, which would otherwise be chosen for ever.
    """
    if last >= 0:
        learnt = utility[last] + 1 if change < 0 else np.floor(punished + 0.5)
        utility[last] = min(max(learnt, MIN_UTILITY), MAX_UTILITY_PER_MOVE * len(utility))
    top = 0.0
    ties = 0
    for each in utility:
        ties = 1 if each > top else ties + (each == top)
        top = max(top, each)
    ties_to_skip = int(chance * ties)
    for move, each in enumerate(utility):
        ties_to_skip -= each == top
        if ties_to_skip < 0:
            return move
    return 0


def _subtractive(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, utility[last] - 1, chance)  # Equation 2.


def _divisional(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, utility[last] / 2, chance)  # Equation 3.


def _root(utility: np.ndarray, last: int, change: float, chance: float) -> int:
    return _greatest(utility, last, change, np.sqrt(utility[last]), chance)  # Equation 4.


SUBTRACTIVE = MoveSelection(_first_utilities, _subtractive)
DIVISIONAL = MoveSelection(_first_utilities, _divisional)
ROOT = MoveSelection(_first_utilities, _root)
