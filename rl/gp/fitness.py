"""The cost of formulas, measured on the pool's actors."""

from collections.abc import Iterable
from itertools import chain

from cluster import Pool
from sim.decisions import Formula, Instances
from sim.decisions.expressions import Tokens


class Fitness:
    """Gives formulas their mean cost on one set of instances. No formula is simulated twice.

    `episode_s` is about how long an episode takes, which decides how finely the work is split.
    """

    def __init__(self, instances: Instances, episode_s: float, pool: Pool) -> None:
        self._instances = instances
        self._pool = pool
        self._seconds_per_formula = episode_s * instances.size
        self.known: dict[Tokens, float] = {}

    def __call__(self, formulas: Iterable[Tokens]) -> list[float]:
        formulas = list(formulas)
        new = [tokens for tokens in dict.fromkeys(formulas) if tokens not in self.known]
        count = self._pool.parts(len(new), len(new) * self._seconds_per_formula)
        parts = [new[start::count] for start in range(count)]
        costs = self._pool.map(_costs, parts, self._instances)
        self.known.update(zip(chain(*parts), chain(*costs), strict=True))
        return [self.known[tokens] for tokens in formulas]


def _costs(formulas: list[Tokens], instances: Instances) -> list[float]:
    return [float(instances.costs(Formula(each).run(instances)).mean()) for each in formulas]
