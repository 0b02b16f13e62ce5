"""Hand out rollouts to the actors."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cluster import Pool
from data import random_stream
from rl.dqn.replay import Batch
from rl.dqn.rollouts import record
from rl.dqn.settings import DqnSettings
from rl.dqn.transitions import transitions
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network
from sim.decisions.q_values import Weights


class Job(NamedTuple):
    network: Network
    instances: Instances
    seeds: np.ndarray  # (instance, play)
    exploration: float
    settings: DqnSettings


def roll_out(job: Job) -> Batch:
    played = record(job.network, job.instances, job.seeds, job.exploration, job.settings.reach)
    return transitions(played, job.network.spec, job.settings)


class Collector:
    """Work is split the same way for any number of workers, so a seed gives one result."""

    def __init__(
        self,
        problem: DecisionProblem,
        survey: Survey,
        network: Network,
        settings: DqnSettings,
        pool: Pool,
        seed: int,
    ) -> None:
        self._problem, self.first_network, self._settings = problem, network, settings
        self._pool, self._seed, self._rng = pool, seed, random_stream(seed, "rollouts")
        decisions = settings.decisions_per_round / settings.jobs_per_round / settings.plays
        self._count = survey.episodes(decisions, least=1 if settings.plays > 1 else 2)
        self.episodes = 0  # whose transitions have been handed over
        self._drawn = 0

    def state(self) -> list[Any]:
        return [self.episodes, self._drawn, self._rng.bit_generator.state]

    def restore(self, state: list[Any]) -> None:
        self.episodes, self._drawn, self._rng.bit_generator.state = state

    def network(self, weights: Weights) -> Network:
        return replace(self.first_network, weights=weights)

    def start(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        """Begin one round of rollouts. The callable that comes back waits for their transitions."""
        network, settings, jobs = self.network(weights), self._settings, []
        for _ in range(settings.jobs_per_round):
            instances = self._draw()
            seeds = self._rng.integers(2**62, size=(instances.size, settings.plays))
            jobs.append(Job(network, instances, seeds, exploration, settings))
        batches = self._pool.start(roll_out, jobs)

        def wait() -> list[Batch]:
            self.episodes += sum(job.seeds.size for job in jobs)
            return batches()

        return wait

    def _draw(self) -> Instances:
        if fixed := self._settings.instances:
            rows = self._rng.integers(fixed, size=self._count)
            return self._problem.draw("train", fixed, self._seed).part(rows)
        instances = self._problem.draw("train", self._count, self._seed, self._drawn)
        self._drawn += instances.size
        return instances
