"""Find annealing's temperatures from a short descent, which is called the pilot.

The pilot accepts no move that raises the cost, and records the changes that it meets. Its last
improvements show how large the steps are that separate a good solution from a better one. The
temperatures are multiples of that size. Unlike the mean rise of a random move, which textbooks use,
it depends little on the size of the instance, on penalties, or on moves that never help.
"""

import numpy as np

from rl.search.accept import Acceptance

# At each of these shares of the budget, the pilot ends if its improvements have become rare.
LOOKS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32)
RARE = 0.12  # the share of all improvements that came since the look before
# If they never do, a descent alone needs most of the budget, so the search should run cooler.
UNFINISHED = 0.3
FIRST_TEMPERATURE = 0.6  # these two are multiples of the typical improvement
LAST_TEMPERATURE = 0.1
# The sooner the descent ends, the more time there is to leave its valley, so the first temperature
# grows with this power of the ratio of the last look to the pilot's share of the budget.
HEAT_BY_TIME = 1 / 3

KEPT_GAINS = 30  # the latest are kept
KEPT_RISES = 2000
FEWEST_GAINS = 5
FEWEST_RISES = 300  # before that, a lack of improvements may be chance
SMALL_RISES = 0.02  # this quantile of the rises stands in, if there were too few improvements

# The cells of the rule's memory. Each count is followed by a ring of the latest such changes.
GAINS = 0
RISES = GAINS + 1 + KEPT_GAINS
NEGLIGIBLE = 1e-9  # a change below this share of the cost is a rounding error


def _accept(memory: np.ndarray, cost: float, change: float, progress: float, chance: float) -> bool:
    if abs(change) > NEGLIGIBLE * abs(cost):
        count, ring = (GAINS, KEPT_GAINS) if change < 0 else (RISES, KEPT_RISES)
        memory[count + 1 + int(memory[count]) % ring] = abs(change)
        memory[count] += 1
    return change <= 0


DESCENT = Acceptance(lambda scale: np.zeros(RISES + 1 + KEPT_RISES), _accept)


class Pilot:
    """Decides when the descent has gone far enough."""

    def __init__(self) -> None:
        self._looks = 0
        self._earlier_gains = 0.0

    @property
    def next_look(self) -> float:
        return LOOKS[self._looks] if self._looks < len(LOOKS) else 1.0

    def first_temperature(self, improvement: float) -> float:
        """Once the descent has ended."""
        spare_time = LOOKS[-1] / LOOKS[self._looks - 1]
        return float(FIRST_TEMPERATURE * improvement * spare_time**HEAT_BY_TIME)

    def typical_improvement(self, memory: np.ndarray, progress: float) -> float | None:
        """None while the descent should go on."""
        if self._looks < len(LOOKS):
            if progress < self.next_look:
                return None
            gains, earlier = memory[GAINS], self._earlier_gains
            self._looks, self._earlier_gains = self._looks + 1, gains
            if memory[RISES] >= FEWEST_RISES and gains - earlier <= RARE * gains:
                return _typical_change(memory)
            if self._looks < len(LOOKS):
                return None
        change = _typical_change(memory)
        return change and UNFINISHED * change


def _typical_change(memory: np.ndarray) -> float | None:
    """None if no move has changed the cost yet."""
    gains = memory[GAINS + 1 : RISES][: int(memory[GAINS])]
    rises = memory[RISES + 1 :][: int(memory[RISES])]
    if len(gains) >= FEWEST_GAINS or (len(gains) and not len(rises)):
        return float(np.median(gains))
    return float(np.quantile(rises, SMALL_RISES)) if len(rises) else None
