"""Simulated annealing, with a first temperature that is fitted to the instance."""

import math
from functools import partial

import numpy as np

from rl.search.accept.rule import Acceptance, Scale

COLDEST = 0.3  # the smallest change in cost is 1
HOTTEST, TEMPERATURE, COOLED_AT = range(3)  # the cells of its memory


def annealing(heat: float) -> Acceptance:
    return Acceptance(partial(_temperatures, heat), _accept)


def _temperatures(heat: float, scale: Scale) -> np.ndarray:
    return np.array([max(heat * scale.heavy_move, 2 * COLDEST), 0.0, -1.0])


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    """It lingers where heavy things settle, and hurries through the cold, which wins little."""
    if abs(progress - memory[COOLED_AT]) > 1e-4:
        hottest, memory[COOLED_AT] = memory[HOTTEST], progress
        memory[TEMPERATURE] = hottest * (COLDEST / hottest) ** ((progress + progress**6) / 2)
    temperature = memory[TEMPERATURE]
    return change <= 0 or (change < 20 * temperature and chance < math.exp(-change / temperature))
