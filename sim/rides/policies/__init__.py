"""The policies that run a fleet. The baselines, which learn nothing, are imported from here.

| module | holds |
| --- | --- |
| `base` | what a policy is, and `Nearest` and `Greedy`, which only match |
| `rebalancing` | `Rebalance` and `Priced`, which also reposition spare vehicles |
| `tuning` | the search that fits a baseline's settings to a city and a fleet |
| `scoring` | the base of the policies that give each pair a score |
| `formula`, `own` | two such policies: an evolved formula, and a user's Python file |
| `values` | a policy that is steered by learned values of vehicles |
| `pgn` | `Nearest`, with a neural network as its matcher |
"""

from sim.rides.policies.base import BatchPolicy, Greedy, Nearest, RidePolicy
from sim.rides.policies.rebalancing import Priced, Rebalance
from sim.rides.policies.tuning import tune

BASELINES: dict[str, type[BatchPolicy]] = {
    "greedy": Greedy,
    "nearest": Nearest,
    "priced": Priced,
    "rebalance": Rebalance,
}

__all__ = [
    "BASELINES",
    "BatchPolicy",
    "Greedy",
    "Nearest",
    "Priced",
    "Rebalance",
    "RidePolicy",
    "tune",
]
