"""Time two workers against one, and estimate the number beyond which more workers gain nothing.

The driver's own work is not shared. So scaling ends once each worker's share of the tasks takes no
longer than that work, or than sending the tasks and results over the driver's network link.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ray import cloudpickle

from cluster import Pool, RaySettings, connect
from pipelines.exams.experiment import ExamExperiment, LoadedMethod
from pipelines.exams.settings import ExamSettings
from pipelines.exams.solving import Method
from pipelines.study.evaluation import evaluate
from pipelines.terminal.catalogue import Catalogue
from pipelines.terminal.description import TerminalExperiment
from pipelines.terminal.learners import learner
from rl.evolution import seeded_deap
from rl.gp.fitness import Fitness
from rl.gp.trees import Breeder
from rl.search import Budget
from rl.survey import Survey
from sim.terminal import dataset

LINK_BYTES_PER_S = 125e6  # a gigabit a second

R = TypeVar("R")
Job = Callable[[Pool], object]


class _CountingPool(Pool):
    """Runs tasks in this process, and counts them and the bytes that a real pool would send."""

    tasks = 0
    sent_bytes = 0

    def stream(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        for item in items:
            result = function(item, *shared)
            self.tasks += 1
            self.sent_bytes += len(cloudpickle.dumps((item, result)))
            yield result


def measure(seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with connect(RaySettings(workers=2)):
        for name, job in _jobs(seed).items():
            counted = _CountingPool(2)
            job(counted)
            one_worker_s, _ = _seconds(job, Pool(1))
            two_workers_s, driver_s = _seconds(job, Pool(2))
            work_s = one_worker_s - driver_s
            serial_s = max(driver_s, counted.sent_bytes / LINK_BYTES_PER_S)
            figures |= {
                f"{name}_speedup": one_worker_s / two_workers_s,
                f"{name}_task_ms": 1000 * work_s / counted.tasks,
                f"{name}_driver_share_pct": 100 * driver_s / one_worker_s,
                f"{name}_bytes_per_task": counted.sent_bytes / counted.tasks,
                f"{name}_estimated_end_workers": work_s / serial_s,
            }
    return figures


def _seconds(job: Job, pool: Pool) -> tuple[float, float]:
    """The wall time and the driver's CPU time, after a first run that loads the kernels."""
    job(pool)
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    job(pool)
    seconds = time.perf_counter() - wall_s, time.process_time() - cpu_s
    pool.release()
    return seconds


def _jobs(seed: int) -> dict[str, Job]:
    problem = dataset("big")
    catalogue = Catalogue(problem, seed)
    instances = problem.draw("bench", 100, seed)
    with seeded_deap(seed):
        formulas = [
            tree.tokens()
            for tree in Breeder(learner("gp"), Survey.of(problem, seed)).first_generation()
        ]
    shifts = TerminalExperiment(problem, ["lookahead"], 16, 0, seed, catalogue)
    [exams] = ExamSettings(instances=("university",)).problems(seed).values()
    episode_s = problem.DECISION_S * len(problem.task_names)
    searches = {"default": LoadedMethod.of(Method())}
    trials = ExamExperiment("university", exams, searches, Budget(steps=5_000_000), 12, seed)
    policies = shifts.methods([])
    return {
        "gp_fitness": lambda pool: Fitness(instances, episode_s, pool)(formulas),
        "evaluation": lambda pool: evaluate(shifts, policies, "test", pool),
        "exam_trials": lambda pool: evaluate(trials, trials.methods([]), "test", pool),
    }
