"""Hand out each round's episodes to the actors, and collect their transitions."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from cluster import Pool
from data import random_stream
from rl.dqn.horizon import measured_horizon
from rl.dqn.rollouts import Episodes, Recording, timed_record
from rl.dqn.settings import DqnSettings
from rl.dqn.transitions import Batch, transitions
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network
from sim.decisions.q_values import Weights


class Collector:
    """A round has the same episodes on any number of workers, so a seed gives one result."""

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
        self.candidates = int(survey.sizes.max())  # about the most in a decision
        self._length = int(survey.decisions_per_episode)
        self._episode_s = problem.DECISION_S * self._length  # until it is measured
        if problem.pace:
            self._episode_s = problem.pace.episode_s
        self.horizon = settings.n_step or measured_horizon(problem, survey, settings, pool, seed)

    def state(self) -> list[Any]:
        """After `restore`, the next `start` begins the same episodes as the latest did."""
        return [self.episodes, *self._latest_draws]

    def restore(self, state: list[Any]) -> None:
        self.episodes, self._drawn, self._rng.bit_generator.state = state

    def network(self, weights: Weights) -> Network:
        return replace(self.first_network, weights=weights)

    def start(self, weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        """Begin one round of rollouts. The callable that comes back waits for their transitions."""
        settings, spec = self._settings, self.first_network.spec
        self._latest_draws = self._drawn, self._rng.bit_generator.state
        jobs = [self._draw() for _ in range(settings.jobs_per_round)]
        total = settings.plays * sum(job.size for job in jobs)
        parts_per_job = math.ceil(self._pool.parts(total, total * self._episode_s) / len(jobs))
        tasks = [self._split(job, parts_per_job) for job in jobs]
        started = self._pool.start(
            timed_record,
            chain(*tasks),
            self.network(weights),
            exploration,
            settings.reach,
            self._length,
        )

        def wait() -> list[Batch]:
            recordings, seconds = zip(*started(), strict=True)
            self.episodes += total
            self._episode_s = min(seconds)
            in_order = iter(recordings)
            by_job = (Recording.joined(list(islice(in_order, len(own)))) for own in tasks)
            return [transitions(each, spec, settings, self.horizon) for each in by_job]

        return wait

    def _split(self, instances: Instances, parts: int) -> list[Episodes]:
        plays = self._settings.plays
        seeds = self._rng.integers(2**62, size=instances.size * plays)
        numbers = np.array_split(np.arange(len(seeds)), min(parts, len(seeds)))
        return [Episodes(instances.part(own // plays), seeds[own]) for own in numbers]

    def _draw(self) -> Instances:
        """One job's instances: a sample of the fixed training set if there is one, or new ones."""
        set_size = self._settings.instances
        if set_size:
            rows = self._rng.integers(set_size, size=self._instances_per_job)
            return self._problem.draw("train", set_size, self._seed).part(rows)
        instances = self._problem.draw("train", self._instances_per_job, self._seed, self._drawn)
        self._drawn += instances.size
        return instances
