"""Find annealing's temperatures from a short descent, which is called the pilot.

The pilot accepts no move that raises the cost, and records the changes that it meets. Its last
improvements show how large the steps are that separate a good solution from a better one. The
temperatures are multiples of that size. Unlike the mean rise of a random move, which textbooks use,
it depends little on the size of the instance, on penalties, or on moves that never help.
"""

import numpy as np

from rl.search.accept import Acceptance

SHARE = 0.03  # of the budget, at most
STALLED_STEPS = 20  # for each variable; the pilot ends after so many without an improvement
FIRST_TEMPERATURE = 0.6  # these two are multiples of the typical improvement
LAST_TEMPERATURE = 0.1

KEPT_GAINS = 30  # the latest are kept
KEPT_RISES = 2000
FEWEST_GAINS = 5
SMALL_RISES = 0.02  # this quantile of the rises stands in, if there were too few improvements

# The cells of the rule's memory. Each count is followed by a ring of the latest such changes.
GAINS = 0
RISES = GAINS + 1 + KEPT_GAINS
SINCE_GAIN = RISES + 1 + KEPT_RISES
NEGLIGIBLE = 1e-9  # a change below this share of the cost is a rounding error


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    memory[SINCE_GAIN] += 1
    if abs(change) > NEGLIGIBLE * abs(cost):
        count, ring = (GAINS, KEPT_GAINS) if change < 0 else (RISES, KEPT_RISES)
        memory[count + 1 + int(memory[count]) % ring] = abs(change)
        memory[count] += 1
        if change < 0:
            memory[SINCE_GAIN] = 0
    return change <= 0


DESCENT = Acceptance(lambda scale: np.zeros(SINCE_GAIN + 1), _accept)


def has_stalled(memory: np.ndarray, size: int) -> bool:
    return bool(memory[SINCE_GAIN] >= max(STALLED_STEPS * size, KEPT_RISES))


def typical_improvement(memory: np.ndarray) -> float | None:
    """None if no move has changed the cost yet."""
    gains = memory[GAINS + 1 : RISES][: int(memory[GAINS])]
    rises = memory[RISES + 1 : SINCE_GAIN][: int(memory[RISES])]
    if len(gains) >= FEWEST_GAINS or (len(gains) and not len(rises)):
        return float(np.median(gains))
    return float(np.quantile(rises, SMALL_RISES)) if len(rises) else None
