"""Great deluge: accept any improvement, and any move that keeps the cost under a falling level.

The level falls in a straight line, from the first solution's cost to zero at the budget's end.
"""

import numpy as np

from rl.search.accept.rule import Acceptance


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    start_cost = memory[0]
    return change < 0 or cost + change <= start_cost * (1 - progress)


GREAT_DELUGE = Acceptance(lambda scale: np.array([scale.start_cost]), _accept)
