"""The cost of formulas, measured on the pool's actors."""

from collections.abc import Iterable
from itertools import chain

from cluster import Pool
from sim.terminal.metrics import cost_s
from sim.terminal.model import Instances
from sim.terminal.policies.expressions import Tokens
from sim.terminal.policies.formula import Formula
from sim.terminal.policies.mch import Mch

DECISION_S = 1.5e-6  # roughly, for a formula of the usual size


class Fitness:
    """Mean cost on one set of instances. No formula is simulated twice."""

    def __init__(self, instances: Instances, mch: Mch, makespan_weight: float, pool: Pool) -> None:
        self._shared, self._pool = (instances, mch, makespan_weight), pool
        self._seconds_each = DECISION_S * instances.size * len(instances.terminal.routes)
        self.known: dict[Tokens, float] = {}

    def __call__(self, formulas: Iterable[Tokens]) -> list[float]:
        formulas = list(formulas)
        new = [tokens for tokens in dict.fromkeys(formulas) if tokens not in self.known]
        count = self._pool.parts(len(new), len(new) * self._seconds_each)
        parts = [new[start::count] for start in range(count)]
        costs = self._pool.map(_costs_s, parts, *self._shared)
        self.known.update(zip(chain(*parts), chain(*costs), strict=True))
        return [self.known[tokens] for tokens in formulas]


def _costs_s(formulas: list[Tokens], instances: Instances, mch: Mch, weight: float) -> list[float]:
    runs = (Formula(tokens, mch).run(instances) for tokens in formulas)
    return [float(cost_s(outcomes, instances.terminal, weight).mean()) for outcomes in runs]
