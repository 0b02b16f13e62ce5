"""The few weights that say how a policy uses its values."""

from typing import NamedTuple, Self

import numpy as np

from sim.rides.policies import Rebalance


class Tuning(NamedTuple):
    """Amounts are in typical fares, and prices of time in fares for each typical ride's length."""

    bonus: float = 0.6  # for any match
    time: float = 1.08  # times the learned price of time
    worth: float = 1.0  # times the learned worth of a zone and a charge
    duals: float = 0.8  # times what the day's recent batches have paid in a zone, above the mean
    drive: float = 0.8  # a further price on the drive to a rider
    wait: float = 2.2  # and on the time until the vehicle is free: a better rider may yet ask
    waited: float = -0.2  # and on the time that the rider has waited already
    long: float = 0.03  # for each typical ride's length by which a long ride is long
    pull: float = 0.15  # times the worth of a zone, added to its need for vehicles
    # The logarithms of factors on the settings of `Rebalance` that have these names.
    cover_s: float = 0.0
    drive_price: float = 0.0
    least_gain: float = 0.0
    charge_margin: float = 0.1  # that a visit to a station must gain

    @classmethod
    def of(cls, weights: np.ndarray) -> Self:
        """From the learner's weights, which are offsets from the defaults in SPREADS."""
        return cls(*(np.array(cls()) + weights * SPREADS).tolist())

    def offsets(self) -> np.ndarray:
        return (np.array(self) - np.array(Tuning())) / SPREADS

    def applied_to(self, baseline: Rebalance) -> Rebalance:
        shared = (name for name in self._fields if name in Rebalance.model_fields)
        return baseline.override(
            **{n: getattr(baseline, n) * np.exp(getattr(self, n)) for n in shared}
        )


# For each weight, a change that makes a small but measurable difference.
SPREADS = np.array(Tuning(0.12, 0.04, 0.15, 0.3, 0.2, 0.5, 0.15, 0.03, 0.06, 0.25, 0.25, 0.3, 0.08))

# A dearer drive to the rider, by as much as shortens waits by about 1%.
SHORTER_WAITS = Tuning(drive=Tuning().drive + 0.12).offsets()
