"""Hand out rollouts to the actors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cluster import Pool
from data import random_stream
from rl.dqn.replay import Batch
from rl.dqn.rollouts import Job, roll_out
from rl.dqn.settings import DqnSettings
from sim.terminal import Network, Problem
from sim.terminal.generator import varied_terminal
from sim.terminal.model import Instances
from sim.terminal.policies.mch import Mch

Weights = dict[str, np.ndarray]


class Collector:
    """Work is split the same way for any number of workers, so a seed gives one result."""

    def __init__(
        self, problem: Problem, mch: Mch, settings: DqnSettings, pool: Pool, seed: int
    ) -> None:
        self._problem, self._mch, self._settings = problem, mch, settings
        self._pool, self._seed, self._rng = pool, seed, random_stream(seed, "rollouts")
        self.cranes = max(problem.terminal.cranes, settings.spread)
        self.episodes = 0  # whose transitions have been handed over
        self._drawn = 0

    def state(self) -> list[Any]:
        return [self.episodes, self._drawn, self._rng.bit_generator.state]

    def restore(self, state: list[Any]) -> None:
        self.episodes, self._drawn, self._rng.bit_generator.state = state

    def network(self, weights: Weights) -> Network:
        mch = None if self._settings.spread else self._mch
        return Network(self._settings.network, self.cranes, weights, mch)

    def start(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        """Begin one round of rollouts. The callable that comes back waits for their transitions."""
        network, settings = self.network(weights), self._settings
        jobs = [
            Job(self._draw(), network, settings, exploration)
            for _ in range(settings.jobs_per_round)
        ]
        batches = self._pool.start(roll_out, jobs)

        def wait() -> list[Batch]:
            self.episodes += sum(job.instances.size for job in jobs)
            return batches()

        return wait

    def _draw(self) -> Instances:
        problem, settings, first = self._problem, self._settings, self._drawn
        if settings.spread:
            problem = varied_terminal(self._seed, "train", first, settings.spread)
        decisions = settings.decisions_per_round // settings.jobs_per_round
        count = max(2, decisions // len(problem.task_names))
        self._drawn += count
        if not settings.instances:
            return problem.draw("train", count, self._seed, first)
        fixed = problem.draw("train", settings.instances, self._seed)
        again = fixed.part(self._rng.integers(settings.instances, size=count))
        return again._replace(seeds=self._rng.integers(2**62, size=count))  # to explore anew
