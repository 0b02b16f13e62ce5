"""The policies that learn nothing, and the search that fits their settings."""

from sim.rides.policies.base import Greedy, Nearest, Policy
from sim.rides.policies.rebalancing import Priced, Rebalance
from sim.rides.policies.tuning import tune

BASELINES: dict[str, type[Policy]] = {
    "greedy": Greedy,
    "nearest": Nearest,
    "priced": Priced,
    "rebalance": Rebalance,
}

__all__ = ["BASELINES", "Greedy", "Nearest", "Policy", "Priced", "Rebalance", "tune"]
