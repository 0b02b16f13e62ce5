"""The cost of formulas, measured on the pool's actors."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from cluster import Pool
from sim.decisions import Formula, Instances
from sim.decisions.expressions import Tokens

_Share = tuple[Tokens, slice]  # a formula, and which instances it plays


class Fitness:
    """Gives formulas their mean cost on one set of instances. No formula is simulated twice.

    `episode_s` is about how long an episode takes, which decides how finely the work is split.
    """

    def __init__(self, instances: Instances, episode_s: float, pool: Pool) -> None:
        self._instances = instances
        self._pool = pool
        self._episode_s = episode_s
        self.known: dict[Tokens, float] = {}

    def __call__(self, formulas: Iterable[Tokens]) -> list[float]:
        return self.start(formulas)()

    def start(self, formulas: Iterable[Tokens]) -> Callable[[], list[float]]:
        """Sets the workers to play. The function that it gives waits for the costs."""
        formulas, size = list(formulas), self._instances.size
        new = [tokens for tokens in dict.fromkeys(formulas) if tokens not in self.known]
        episodes = len(new) * size
        count = self._pool.parts(episodes, episodes * self._episode_s)
        ends = np.linspace(0, episodes, count + 1).astype(int).tolist()
        parts = [_shares(new, size, start, end) for start, end in pairwise(ends)]
        playing = self._pool.start(_costs, parts, self._instances)

        def costs() -> list[float]:
            if new:
                means = np.concatenate(playing()).reshape(-1, size).mean(axis=1)
                self.known.update(zip(new, means.tolist(), strict=True))
            return [self.known[tokens] for tokens in formulas]

        return costs


def _shares(formulas: list[Tokens], size: int, start: int, end: int) -> list[_Share]:
    """The episodes from `start` up to `end`, where each formula has `size` of them in turn."""
    return [
        (formulas[index], slice(max(0, start - index * size), end - index * size))
        for index in range(start // size, math.ceil(end / size))
    ]


def _costs(shares: list[_Share], instances: Instances) -> np.ndarray:
    outcomes = [Formula(tokens).run(instances.part(rows)) for tokens, rows in shares]
    return instances.costs(np.concatenate(outcomes))
