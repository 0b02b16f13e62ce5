"""Simulated annealing, with a first temperature that is fitted to the instance."""

import math
from functools import partial

import numpy as np

from rl.search.accept.rule import Acceptance, Scale

COLDEST = 0.3  # the smallest change in cost is 1
HOTTEST, TEMPERATURE, COOLED_AT, WARMTH = range(4)  # the cells of its memory


def annealing(heat: float) -> Acceptance:
    return Acceptance(partial(_temperatures, heat), _accept, _warm)


def first_temperature(heat: float, scale: Scale) -> float:
    return max(heat * scale.heavy_move, 2 * COLDEST)


def _temperatures(heat: float, scale: Scale) -> np.ndarray:
    return np.array([first_temperature(heat, scale), 0.0, -1.0, 1.0])


def _warm(memory: np.ndarray, warmth: float) -> None:
    memory[WARMTH], memory[COOLED_AT] = warmth, -1


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    """It lingers where heavy things settle, and hurries through the cold, which wins little."""
    if abs(progress - memory[COOLED_AT]) > 1e-4:
        hottest, memory[COOLED_AT] = memory[HOTTEST], progress
        cooling = (COLDEST / hottest) ** ((progress + progress**6) / 2)
        memory[TEMPERATURE] = memory[WARMTH] * hottest * cooling
    temperature = memory[TEMPERATURE]
    return change <= 0 or (change < 20 * temperature and chance < math.exp(-change / temperature))
