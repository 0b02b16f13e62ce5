"""Time real trainings on up to 64 workers, on several nodes, with a simulator that sleeps.

It also measures what a worker costs to start, and what the driver spends on each task.
"""

import time
from pathlib import Path

import psutil

from cluster import Pool
from cluster.local_nodes import local_nodes
from data.snapshots import Snapshot
from pipelines.study.pace import learner_changes
from rl import learner
from sim.decisions import DecisionProblem
from sim.decisions.own.reading import read_problem

NODES, CPUS = 4, 16
SECONDS = 40.0  # of each training
METHODS = ("auto", "gp", "es", "policy-iteration", "drl", "drl-hh")
METHODS_BY_WORKERS = {4: ("es",), 8: ("es",), 16: METHODS, 32: METHODS, 64: ("es", "gp")}
EMPTY_TASKS = 5000


def measure(seed: int) -> dict[str, float]:
    problem = read_problem(Path(__file__).with_name("sleeper.py"))
    with local_nodes(NODES, CPUS):
        figures = _of_one_worker(problem)
        for workers, methods in METHODS_BY_WORKERS.items():
            figures |= _of_pool(workers, methods, problem, seed)
    return figures


def _of_one_worker(problem: DecisionProblem) -> dict[str, float]:
    """After it has played an episode. The memory is what it shares with no other process."""
    pool = Pool(1)
    [(cpu_s, megabytes)] = pool.map(_play_once, [0], problem)
    pool.release()
    return {"worker_start_cpu_s": cpu_s, "worker_mb": megabytes}


def _of_pool(
    workers: int, methods: tuple[str, ...], problem: DecisionProblem, seed: int
) -> dict[str, float]:
    import rl.dqn.algorithm  # noqa: F401 (so that no training's budget pays for loading RLlib)

    pool, figures = Pool(workers), {}
    while len(set(pool.map(_warmed_process, range(2 * workers), problem))) < workers:
        pass
    for method in methods:
        settings = learner(method, seconds=SECONDS)
        settings = settings.override(**learner_changes(settings, problem, workers))
        watched = pool.watch()
        settings.train(problem, pool, seed, lambda *_: None, Snapshot())
        usage = watched()
        assert usage
        figures[f"{method}_{workers}_busy_pct"] = 100 * usage.busy_share
    started_s = time.process_time()
    pool.map(abs, range(EMPTY_TASKS))
    figures[f"driver_{workers}_ms_per_task"] = (
        1000 * (time.process_time() - started_s) / EMPTY_TASKS
    )
    pool.release()
    return figures


def _play_once(_: int, problem: DecisionProblem) -> tuple[float, float]:
    problem.baseline.run(problem.draw("train", 1))
    return time.process_time(), psutil.Process().memory_full_info().uss / 1e6


def _warmed_process(_: int, problem: DecisionProblem) -> int:
    problem.baseline.run(problem.draw("train", 4))
    return psutil.Process().pid
