"""Late acceptance: no worse than now, or than a fixed number of steps ago."""

import math

import numpy as np

from rl.search.accept.rule import Acceptance, Scale

STEPS_PER_THING = 20  # for each cell of history; the search then settles as its budget ends
TURN = -1  # the cell that says whose turn it is; the others are the costs of earlier steps


def _history(scale: Scale) -> np.ndarray:
    length = min(math.ceil(scale.steps / (STEPS_PER_THING * scale.size)), 10**7)
    return np.append(np.full(length, scale.start_cost), 0.0)


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    turn = int(memory[TURN])
    accepted = change <= 0 or cost + change <= memory[turn]
    memory[turn] = cost + change if accepted else cost
    memory[TURN] = (turn + 1) % (len(memory) - 1)
    return accepted


LATE_ACCEPTANCE = Acceptance(_history, _accept)
