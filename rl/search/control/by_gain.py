"""Selection by gain for each unit of work: probability matching, over stretches."""

import numpy as np

from rl.search.chain import GAIN
from rl.search.control.controller import Setting, Steer
from rl.search.control.ledger import Ledger

KEPT = 0.25  # of the work goes by the fixed shares, so that a move can show that it pays again


class ByGain:
    stretches = 50

    def start(self) -> Steer:
        return lambda ledger, progress: Setting(shares_by_gain(ledger))


def shares_by_gain(ledger: Ledger) -> np.ndarray:
    """Each move gets work in proportion to the improvements that its work has brought."""
    rates = ledger.per_work(GAIN)
    if not rates.any():
        return ledger.fixed_shares
    work = KEPT * ledger.work_shares(ledger.fixed_shares) + (1 - KEPT) * rates / rates.sum()
    return work / ledger.work_per_try
