"""Great deluge between two levels that are fitted to the instance.

A short pilot of annealing shows what the search costs while it is warm, and how low it gets in
haste. The level then falls in a straight line, from the first to a target below the second.
"""

import math
from functools import partial

import numpy as np

from rl.search.accept.annealing import COLDEST, first_temperature
from rl.search.accept.rule import Acceptance, Scale

PILOT = 0.05  # of the budget
WARM_UNTIL = 0.2  # of the pilot
MARGIN = 0.4  # of the way between the two costs; too high a target loses more than too low a one
HOTTEST, WARM_COST, LEAST_COST, PILOT_STARTS = range(4)  # the cells of its memory


def fitted_deluge(heat: float) -> Acceptance:
    return Acceptance(partial(_memory, heat), _accept)


def _memory(heat: float, scale: Scale) -> np.ndarray:
    return np.array(
        [
            first_temperature(heat, scale),
            scale.start_cost,
            scale.start_cost,
            np.inf,
            WARM_UNTIL,
            MARGIN,
        ]
    )


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    starts = memory[PILOT_STARTS] = min(memory[PILOT_STARTS], progress)  # later after a repair
    share = (progress - starts) / max(1 - starts, 1e-9)
    if share < PILOT:
        if share < WARM_UNTIL * PILOT:
            memory[WARM_COST] = memory[LEAST_COST] = cost
        memory[LEAST_COST] = min(memory[LEAST_COST], cost)
        temperature = memory[HOTTEST] * (COLDEST / memory[HOTTEST]) ** (share / PILOT)
        return change <= -temperature * math.log(chance)
    top, least = memory[WARM_COST], memory[LEAST_COST]
    target = least - MARGIN * (top - least)
    return change <= 0 or cost + change <= target + (top - target) * (1 - share) / (1 - PILOT)
