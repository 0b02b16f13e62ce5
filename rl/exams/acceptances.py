"""Whether to make a proposed move."""

import math
from functools import partial

import numpy as np

from rl.exams.parts import Acceptance, Scale

COLDEST = 0.3  # the smallest change in cost is 1
LATE_STEPS_PER_EXAM = 20  # for each cell of history; the search then settles as its budget ends


def _temperatures(heat: float, scale: Scale) -> np.ndarray:
    return np.array([max(heat * scale.heavy_move, 2 * COLDEST), 0.0, -1.0])


def _anneal(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    """It lingers where heavy exams settle, and hurries through the cold, which wins little."""
    hottest, temperature, cooled_at = memory
    if abs(progress - cooled_at) > 1e-4:
        temperature = hottest * (COLDEST / hottest) ** ((progress + progress**6) / 2)
        memory[1], memory[2] = temperature, progress
    return change <= 0 or (change < 20 * temperature and chance < math.exp(-change / temperature))


def _deluge(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    """The level falls in a straight line, from the first cost to zero."""
    return change < 0 or cost + change <= memory[0] * (1 - progress)


def _history(scale: Scale) -> np.ndarray:
    """The costs of earlier steps; the last cell says whose turn it is."""
    length = min(math.ceil(scale.steps / (LATE_STEPS_PER_EXAM * scale.exams)), 10**7)
    return np.append(np.full(length, scale.start_cost), 0.0)


def _late(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    turn = int(memory[-1])
    accepted = change <= 0 or cost + change <= memory[turn]
    memory[turn] = cost + change if accepted else cost
    memory[-1] = (turn + 1) % (len(memory) - 1)
    return accepted


def annealing(heat: float) -> Acceptance:
    return Acceptance(partial(_temperatures, heat), _anneal)


GREAT_DELUGE = Acceptance(lambda scale: np.array([scale.start_cost]), _deluge)
LATE_ACCEPTANCE = Acceptance(_history, _late)
