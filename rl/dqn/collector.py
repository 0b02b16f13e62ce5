"""Hand out each round's episodes to the actors, and collect their transitions."""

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


class RolloutJob(NamedTuple):
    """What one actor plays in one go."""

    network: Network
    instances: Instances
    seeds: np.ndarray  # (instance, play): each decides the random actions of one episode
    exploration: float
    settings: DqnSettings


def roll_out(job: RolloutJob) -> Batch:
    recording = record(job.network, job.instances, job.seeds, job.exploration, job.settings.reach)
    return transitions(recording, job.network.spec, job.settings)


class Collector:
    """A round has the same jobs for any number of workers, so a seed always gives one result."""

    def __init__(
        self,
        problem: DecisionProblem,
        survey: Survey,
        network: Network,
        settings: DqnSettings,
        pool: Pool,
        seed: int,
    ) -> None:
        self._problem = problem
        self.first_network = network
        self._settings = settings
        self._pool = pool
        self._seed = seed
        self._rng = random_stream(seed, "rollouts")
        decisions = settings.decisions_per_round / settings.jobs_per_round / settings.plays
        # Every job has at least two episodes, since `centred` takes a mean over them.
        self._instances_per_job = survey.episodes(decisions, least=1 if settings.plays > 1 else 2)
        self.episodes = 0  # that have been played and collected
        self._drawn = 0  # training instances

    def state(self) -> list[Any]:
        return [self.episodes, self._drawn, self._rng.bit_generator.state]

    def restore(self, state: list[Any]) -> None:
        self.episodes, self._drawn, self._rng.bit_generator.state = state

    def network(self, weights: Weights) -> Network:
        return replace(self.first_network, weights=weights)

    def start(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        """Begin one round of rollouts. The callable that comes back waits for their transitions."""
        network = self.network(weights)
        jobs = []
        for _ in range(self._settings.jobs_per_round):
            instances = self._draw()
            seeds = self._rng.integers(2**62, size=(instances.size, self._settings.plays))
            jobs.append(RolloutJob(network, instances, seeds, exploration, self._settings))
        batches = self._pool.start(roll_out, jobs)

        def wait() -> list[Batch]:
            self.episodes += sum(job.seeds.size for job in jobs)
            return batches()

        return wait

    def _draw(self) -> Instances:
        """One job's instances: a sample of the fixed training set if there is one, or new ones."""
        set_size = self._settings.instances
        if set_size:
            rows = self._rng.integers(set_size, size=self._instances_per_job)
            return self._problem.draw("train", set_size, self._seed).part(rows)
        instances = self._problem.draw("train", self._instances_per_job, self._seed, self._drawn)
        self._drawn += instances.size
        return instances
