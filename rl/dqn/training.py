"""Train a Q-network on a problem, and keep its best checkpoint."""

import itertools
import time
from collections.abc import Callable

from cluster import Pool
from data import random_seed
from rl.dqn.replay import Batch
from rl.dqn.rollouts import Collector, Job, Weights, roll_out
from rl.dqn.settings import DqnSettings
from rl.selection import Progress, Selection
from sim.terminal.policies.mch import Mch, tune_mch
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

JOBS_PER_ROUND = 2


def train_dqn(
    problem: Problem, settings: DqnSettings, pool: Pool, seed: int, progress: Progress
) -> Selection[Network]:
    import torch

    from rl.dqn.algorithm import build_algorithm

    started_s = time.perf_counter()
    torch.set_num_threads(1)  # batches this small gain nothing from threads, and actors need cores
    mch, cranes = tune_mch(problem, seed), problem.terminal.cranes
    validation = problem.draw("validation", settings.validation_instances, seed)
    selection = Selection[Network](mch.run(validation))
    algorithm = build_algorithm(
        settings, cranes, collector(problem, mch, settings, pool, seed), seed
    )
    try:
        for round_ in range(1, settings.rounds + 1):
            algorithm.train()
            if round_ % settings.validate_every == 0 or round_ == settings.rounds:
                policy = Network(settings.network, cranes, algorithm.weights(), mch)
                selection.offer(
                    policy,
                    policy.run(validation),
                    episodes=round_ * JOBS_PER_ROUND * _episodes_per_job(problem, settings),
                    seconds=time.perf_counter() - started_s,
                    loss=algorithm.loss,
                )
                progress(round_, selection)
    finally:
        algorithm.stop()
    return selection


def collector(
    problem: Problem, mch: Mch, settings: DqnSettings, pool: Pool, seed: int
) -> Collector:
    """Rollouts are split the same way for any number of workers, so a seed gives one result."""
    numbers, episodes = itertools.count(), _episodes_per_job(problem, settings)

    def collect(weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        network = Network(settings.network, problem.terminal.cranes, weights, mch)
        seeds = [random_seed(seed, "rollout", next(numbers)) for _ in range(JOBS_PER_ROUND)]
        return pool.start(
            roll_out, [Job(problem, network, settings, exploration, episodes, s) for s in seeds]
        )

    return collect


def _episodes_per_job(problem: Problem, settings: DqnSettings) -> int:
    return max(2, settings.decisions_per_round // JOBS_PER_ROUND // len(problem.task_names))
