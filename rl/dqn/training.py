"""Train a Q-network on a problem, and keep its best checkpoint."""

import itertools
import time
from collections.abc import Callable, Mapping

import numpy as np

from cluster import Pool
from data import random_seed
from rl.dqn.replay import Batch
from rl.dqn.rollouts import Job, roll_out
from rl.dqn.settings import DqnSettings
from rl.selection import Progress, Selection
from sim.terminal.policies.mch import tune_mch
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

JOBS_PER_ROUND = 2


def train_dqn(
    problem: Problem, settings: DqnSettings, pool: Pool, seed: int, progress: Progress
) -> Selection[Network]:
    import torch

    from rl.dqn.algorithm import build_algorithm

    started_s, jobs = time.perf_counter(), itertools.count()
    torch.set_num_threads(1)  # batches this small gain nothing from threads, and actors need cores
    mch, cranes = tune_mch(problem, seed), problem.terminal.cranes
    validation = problem.draw("validation", settings.validation_instances, seed)
    selection = Selection[Network](mch.run(validation))
    episodes = max(2, settings.decisions_per_round // JOBS_PER_ROUND // len(problem.task_names))

    def network(weights: Mapping[str, np.ndarray]) -> Network:
        return Network(settings.network, cranes, weights, mch)

    def collect(weights: Mapping[str, np.ndarray], chance: float) -> Callable[[], list[Batch]]:
        seeds = [random_seed(seed, "rollout", next(jobs)) for _ in range(JOBS_PER_ROUND)]
        work = [Job(problem, network(weights), settings, chance, episodes, s) for s in seeds]
        return pool.start(roll_out, work)

    algorithm = build_algorithm(settings, cranes, collect, seed)
    try:
        for round_ in range(1, settings.rounds + 1):
            algorithm.train()
            if round_ % settings.validate_every == 0 or round_ == settings.rounds:
                policy = network(algorithm.weights())
                figures = selection.offer(
                    policy,
                    policy.run(validation),
                    episodes=round_ * JOBS_PER_ROUND * episodes,
                    seconds=time.perf_counter() - started_s,
                    loss=algorithm.loss,
                )
                progress(round_, figures)
    finally:
        algorithm.stop()
    return selection
