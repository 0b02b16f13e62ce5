"""Late acceptance hill climbing.

A move is accepted if the new cost is no worse than the current cost, or than the cost a fixed
number of steps ago. The rule's memory is a ring of those earlier costs.
"""

import math

import numpy as np

from rl.search.accept.rule import Acceptance, Scale

# A longer history converges more slowly. It is sized so that the budget makes this many passes
# over it for each variable, with which the search converges at about the budget's end.
PASSES_PER_VARIABLE = 20
MAX_HISTORY = 10**7
POSITION = -1  # the memory's last cell holds the index of the oldest cost in the ring


def _history(scale: Scale) -> np.ndarray:
    length = min(math.ceil(scale.steps / (PASSES_PER_VARIABLE * scale.size)), MAX_HISTORY)
    return np.append(np.full(length, scale.start_cost), 0.0)


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    oldest = int(memory[POSITION])
    accepted = change <= 0 or cost + change <= memory[oldest]
    memory[oldest] = cost + change if accepted else cost
    memory[POSITION] = (oldest + 1) % (len(memory) - 1)
    return accepted


LATE_ACCEPTANCE = Acceptance(_history, _accept)
