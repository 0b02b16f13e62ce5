"""What a trained policy is judged by.

It should earn the most profit. Profit can be bought by neglecting riders, so its mean wait may be
no longer than the baseline's, and the shares that it serves of long trips and of riders in outer
areas may each be at most 1 point lower.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sim.decisions.problem import Floor, Measure, Objective
from sim.rides.outcome import Outcome
from sim.rides.policies import Rebalance

OBJECTIVE = Objective(
    cost=Measure("profit", "profit", "profit", is_gain=True),
    guard=Measure("mean_wait_s", "wait", "wait"),
    baseline="rebalance",
    floors=(
        Floor(Measure("long_served_pct", "long_served", "share of long trips served"), 1.0),
        Floor(Measure("outer_served_pct", "outer_served", "share served in outer areas"), 1.0),
    ),
)
OUTCOME = np.dtype([(name, "f8") for name in Outcome._fields])  # an `Outcome`, as a record


class _Days(Protocol):
    def run(self, policy: Rebalance) -> np.ndarray: ...


@dataclass(frozen=True)
class RunnableBaseline:
    """The baseline as a `Runnable`, which is how learners measure it on their days."""

    policy: Rebalance

    def run(self, days: _Days) -> np.ndarray:
        return days.run(self.policy)
