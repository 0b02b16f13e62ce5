"""Simulated annealing, with a first temperature that is fitted to the instance.

A move that raises the cost by d is accepted with probability exp(-d / T), which is the Metropolis
criterion. When a share p of the budget is spent, the temperature is

    T = T_first * (T_last / T_first) ** ((p + p ** 6) / 2)

Plain geometric cooling would have the exponent p. This schedule stays longer at high temperatures,
where the most influential variables are decided, and hurries through low ones, which gain little.
"""

import math
from functools import partial

import numpy as np

from rl.search.accept.rule import Acceptance, Scale

COOLING_INTERVAL = 1e-4  # of progress; a power is too slow to compute at every step
MAX_RISE = 20  # in temperatures; a greater rise has a chance of 2e-9, so it is refused unseen

# The cells of the rule's memory.
FIRST_TEMPERATURE = 0
TEMPERATURE = 1
COMPUTED_AT = 2  # the progress for which TEMPERATURE was computed, or -1 to have it recomputed
FACTOR = 3  # by which a controller multiplies the temperature
LAST_TEMPERATURE = 4


def annealing(heat: float) -> Acceptance:
    return Acceptance(partial(_new_memory, heat), _accept, _scale_temperature)


def first_temperature(heat: float, scale: Scale) -> float:
    return max(heat * scale.heavy_move, 2 * scale.last_temperature)


def _new_memory(heat: float, scale: Scale) -> np.ndarray:
    return np.array([first_temperature(heat, scale), 0.0, -1.0, 1.0, scale.last_temperature])


def _scale_temperature(memory: np.ndarray, factor: float) -> None:
    memory[FACTOR] = factor
    memory[COMPUTED_AT] = -1


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    if abs(progress - memory[COMPUTED_AT]) > COOLING_INTERVAL:
        first = memory[FIRST_TEMPERATURE]
        memory[COMPUTED_AT] = progress
        cooling = (memory[LAST_TEMPERATURE] / first) ** ((progress + progress**6) / 2)
        memory[TEMPERATURE] = memory[FACTOR] * first * cooling
    temperature = memory[TEMPERATURE]
    return change <= 0 or (
        change < MAX_RISE * temperature and chance < math.exp(-change / temperature)
    )
