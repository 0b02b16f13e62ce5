"""Fixed instances with their optimum, on which any solver can be run, checked and timed."""

import time
from dataclasses import dataclass

from data.formats.roads import Roads
from matching.checker import Outcomes, validate
from matching.costs import cost_matrices, plans_from_columns
from matching.gaps import gap_pct, is_short, short_pct
from matching.instances import Instances, Integers
from matching.rules import Rules
from matching.solvers import Solver, jvc

WARM_UP_INSTANCES = 2

# A compiled solver is through a test set in a millisecond, which is too short to time once.
LEAST_TIMED_S = 0.2


@dataclass(frozen=True)
class Trial:
    outcomes: Outcomes
    us_per_instance: float


class Benchmark:
    def __init__(self, instances: Instances, rules: Rules, roads: Roads | None = None) -> None:
        self.instances = instances
        self.rules = rules
        self.roads = roads
        self.matrices = cost_matrices(instances, rules, roads)
        self.optimum = self.check(jvc(self.matrices))

    def check(self, columns: Integers) -> Outcomes:
        plans = plans_from_columns(self.instances, columns)
        return validate(self.instances, self.rules, plans, self.roads)

    def score(self, solver: Solver) -> dict[str, float]:
        """A solver's shortfall, and its gap on the instances where it is not short."""
        outcomes = self.check(solver(self.matrices))
        complete = ~is_short(outcomes, self.optimum)
        return {
            "gap_pct": gap_pct(outcomes.cost, self.optimum.cost, complete),
            "short_pct": short_pct(outcomes, self.optimum),
        }

    def run(self, solver: Solver) -> Trial:
        """Time the solver from cost matrices to columns, with compiling and loading left out."""
        solver(self.matrices[:WARM_UP_INSTANCES])
        passes, elapsed_s, start_s = 0, 0.0, time.perf_counter()
        while elapsed_s < LEAST_TIMED_S:
            columns = solver(self.matrices)
            passes, elapsed_s = passes + 1, time.perf_counter() - start_s
        return Trial(self.check(columns), 1e6 * elapsed_s / passes / len(self.matrices))
