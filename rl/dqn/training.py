"""Train a Q-network on a problem, and keep its best checkpoint."""

import itertools
from collections.abc import Callable

from cluster import Pool
from data import random_stream
from rl.dqn.replay import Batch
from rl.dqn.rollouts import Collector, Job, Weights, roll_out
from rl.dqn.settings import DqnSettings
from rl.ga.policies import with_planner
from rl.selection import Progress, Selection
from sim.terminal.model import Instances
from sim.terminal.policies.mch import Mch, tune_mch
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

JOBS_PER_ROUND = 2


def train_dqn(
    problem: Problem, settings: DqnSettings, pool: Pool, seed: int, progress: Progress
) -> Selection:
    import torch

    from rl.dqn.algorithm import build_algorithm

    torch.set_num_threads(1)  # batches this small gain nothing from threads, and actors need cores
    mch, cranes = tune_mch(problem, seed), problem.terminal.cranes
    selection: Selection = Selection(
        problem.draw("validation", settings.validation_instances, seed), mch
    )
    collect = collector(problem, mch, settings, pool, seed)
    algorithm = build_algorithm(settings, cranes, collect, seed)
    try:
        for round_ in range(1, settings.rounds + 1):
            algorithm.train()
            if round_ % settings.validate_every == 0 or round_ == settings.rounds:
                network = Network(settings.network, cranes, algorithm.weights(), mch)
                episodes = round_ * JOBS_PER_ROUND * _episodes_per_job(problem, settings)
                selection.offer(with_planner(network), episodes, loss=algorithm.loss)
                progress(round_, selection)
    finally:
        algorithm.stop()
    return selection


def collector(
    problem: Problem, mch: Mch, settings: DqnSettings, pool: Pool, seed: int
) -> Collector:
    """Rollouts are split the same way for any number of workers, so a seed gives one result."""
    count, rng = _episodes_per_job(problem, settings), random_stream(seed, "rollouts")
    firsts, fixed = itertools.count(0, count), settings.instances

    def instances() -> Instances:
        if not fixed:
            return problem.draw("train", count, seed, next(firsts))
        again = problem.draw("train", fixed, seed).part(rng.integers(fixed, size=count))
        return again._replace(seeds=rng.integers(2**62, size=count))  # to explore anew

    def collect(weights: Weights, exploration: float) -> Callable[[], list[Batch]]:
        network = Network(settings.network, problem.terminal.cranes, weights, mch)
        jobs = [Job(instances(), network, settings, exploration) for _ in range(JOBS_PER_ROUND)]
        return pool.start(roll_out, jobs)

    return collect


def _episodes_per_job(problem: Problem, settings: DqnSettings) -> int:
    return max(2, settings.decisions_per_round // JOBS_PER_ROUND // len(problem.task_names))
