"""Great deluge: accept any improvement, and any move that keeps the cost under a falling level.

The level falls in a straight line, from the first solution's cost to zero at the budget's end.
Where costs are negative it falls to the scale's `least_cost` instead.
"""

import numpy as np

from rl.search.accept.rule import Acceptance


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    start_cost, least_cost = memory[0], memory[1]
    return change < 0 or cost + change <= start_cost * (1 - progress) + least_cost * progress


GREAT_DELUGE = Acceptance(lambda scale: np.array([scale.start_cost, scale.least_cost]), _accept)
