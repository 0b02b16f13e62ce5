"""Great deluge between two levels that are fitted to the instance.

Plain great deluge lowers its level from the first cost to zero. It wastes the time in which the
level is far above, or far below, the costs that the search can reach. So this rule begins with a
short pilot run of annealing, which measures two costs: the warm cost, early in the pilot, and the
least cost after that. The level then falls in a straight line, from the warm cost to a target
somewhat below the least.
"""

import math
from functools import partial

import numpy as np

from rl.search.accept.annealing import first_temperature
from rl.search.accept.rule import Acceptance, Scale

PILOT_SHARE = 0.05  # of the budget
WARM_SHARE = 0.2  # the warm cost is read after this share of the pilot
# The target lies below the least cost by this share of the gap between the two costs. It is
# generous, because too high a target loses more than too low a one.
MARGIN = 0.4

# The cells of the rule's memory.
FIRST_TEMPERATURE = 0
WARM_COST = 1
LEAST_COST = 2
PILOT_START = 3  # the progress at the first call, which is above 0 if a repair came first
LAST_TEMPERATURE = 4


def fitted_deluge(heat: float) -> Acceptance:
    return Acceptance(partial(_new_memory, heat), _accept)


def _new_memory(heat: float, scale: Scale) -> np.ndarray:
    first, cost = first_temperature(heat, scale), scale.start_cost
    return np.array([first, cost, cost, np.inf, scale.last_temperature])


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    start = min(memory[PILOT_START], progress)
    memory[PILOT_START] = start
    spent = (progress - start) / max(1 - start, 1e-9)  # of the budget that was left at the start
    if spent < PILOT_SHARE:
        if spent < WARM_SHARE * PILOT_SHARE:
            memory[WARM_COST] = memory[LEAST_COST] = cost
        memory[LEAST_COST] = min(memory[LEAST_COST], cost)
        first = memory[FIRST_TEMPERATURE]
        temperature = first * (memory[LAST_TEMPERATURE] / first) ** (spent / PILOT_SHARE)
        return change <= -temperature * math.log(chance)  # the Metropolis criterion
    warm, least = memory[WARM_COST], memory[LEAST_COST]
    target = least - MARGIN * (warm - least)
    return change <= 0 or (
        cost + change <= target + (warm - target) * (1 - spent) / (1 - PILOT_SHARE)
    )
