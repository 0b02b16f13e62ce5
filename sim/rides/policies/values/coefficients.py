"""The few numbers that say how a policy uses its values. They are trained beside the network."""

from typing import NamedTuple, Self

import numpy as np

from sim.rides.engine.weights import Weights
from sim.rides.policies import Rebalance
from sim.rides.policies.values.training_city import TypicalRide


class Coefficients(NamedTuple):
    """They are relative to the city's typical ride, so that the defaults suit any city.

    An amount is in typical fares, and a price of time in typical fares for each typical ride's
    duration. A policy's file stores them in this order.
    """

    bonus: float = 0.55  # for any match
    time: float = 1.09  # the factor on the learned price of time
    worth: float = 1.15  # the factor on the learned worth of a zone and a charge
    duals: float = 0.6  # the factor on the correction by recent batches' dual prices
    drive: float = 0.9  # a further price on the drive to a rider
    wait: float = 2.0  # a price on the time until the vehicle is free, as a better rider may ask
    waited: float = -0.15  # a price on the time that the rider has waited already
    long: float = 0.12  # for each typical ride's length by which a ride exceeds a long one
    pull: float = 0.15  # the factor on a zone's worth, where that is added to its need

    # The logarithms of factors on the settings of `Rebalance` that have these names.
    cover_s: float = 0.0
    drive_price: float = 0.0
    least_gain: float = 0.0

    charge_margin: float = 0.1  # the least that a visit to a station must gain

    @classmethod
    def from_offsets(cls, offsets: np.ndarray) -> Self:
        return cls(*(np.array(cls()) + offsets * SCALES).tolist())

    def offsets(self) -> np.ndarray:
        """What the learner works with: the distances from the defaults, in units of SCALES."""
        return (np.array(self) - np.array(Coefficients())) / SCALES

    def applied_to(self, baseline: Rebalance) -> Rebalance:
        """The settings by which the policy repositions."""
        return baseline.override(
            cover_s=baseline.cover_s * np.exp(self.cover_s),
            drive_price=baseline.drive_price * np.exp(self.drive_price),
            least_gain=baseline.least_gain * np.exp(self.least_gain),
        )

    def pair_weights(self, ride: TypicalRide) -> Weights:
        """The engine's weights, in money and seconds."""
        wait, drive = max(self.wait, 0), max(self.drive, 0)
        return Weights(
            bonus=self.bonus * ride.fare,
            fare=1.0,
            cost=1.0,
            wait_s=wait * ride.fare / ride.busy_s,
            drive_s=(drive - wait) * ride.fare / ride.busy_s,  # `wait_s` covers the drive too
            waited_s=self.waited * ride.fare / ride.busy_s,
            long=self.long * ride.fare / ride.km,
            long_km=ride.long_km,
            defers=True,
        )


# For each coefficient, a change that makes a small but measurable difference.
SCALES = np.array(
    Coefficients(
        bonus=0.12,
        time=0.04,
        worth=0.15,
        duals=0.3,
        drive=0.2,
        wait=0.5,
        waited=0.15,
        long=0.03,
        pull=0.06,
        cover_s=0.25,
        drive_price=0.25,
        least_gain=0.3,
        charge_margin=0.08,
    )
)

# The offsets that shorten waits by about 1%, through a dearer drive to the rider.
SHORTER_WAITS = Coefficients(drive=Coefficients().drive + 0.12).offsets()
