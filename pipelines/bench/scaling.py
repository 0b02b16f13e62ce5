"""Two workers against one, and from the driver's costs an estimate of where scaling ends.

The driver does its part alone. Once the workers' CPU time, divided among them, is no more than
the driver's, more workers gain nothing. Its network link sets a second such limit.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ray import cloudpickle

from cluster import Pool, RaySettings, connect
from pipelines.exams.experiment import ExamExperiment, ReadMethod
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

LINK_BYTES_PER_S = 125e6  # a gigabit

Job = Callable[[Pool], object]


class _Scales(Pool):
    """Works in this process, and weighs what would travel for each task."""

    tasks = travelling_bytes = 0

    def stream(
        self, function: Callable[..., Any], items: Iterable[Any], *shared: Any
    ) -> Iterator[Any]:
        for item in items:
            result = function(item, *shared)
            self.tasks += 1
            self.travelling_bytes += len(cloudpickle.dumps((item, result)))
            yield result


def measure(seed: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with connect(RaySettings(workers=2)):
        for name, job in _jobs(seed).items():
            job(scales := _Scales(2))
            (one_s, _), (two_s, driver_s) = (_seconds(job, Pool(workers)) for workers in (1, 2))
            work_s = one_s - driver_s
            figures |= {
                f"{name}_speedup": one_s / two_s,
                f"{name}_task_ms": 1000 * work_s / scales.tasks,
                f"{name}_driver_share_pct": 100 * driver_s / one_s,
                f"{name}_bytes_per_task": scales.travelling_bytes / scales.tasks,
                f"{name}_estimated_end_workers": work_s
                / max(driver_s, scales.travelling_bytes / LINK_BYTES_PER_S),
            }
    return figures


def _seconds(job: Job, pool: Pool) -> tuple[float, float]:
    """On the clock, and of the driver's CPU, once the workers have loaded their kernels."""
    job(pool)
    clock_s, cpu_s = time.perf_counter(), time.process_time()
    job(pool)
    seconds = time.perf_counter() - clock_s, time.process_time() - cpu_s
    pool.release()
    return seconds


def _jobs(seed: int) -> dict[str, Job]:
    problem = dataset("big")
    catalogue, instances = Catalogue(problem, seed), problem.draw("bench", 100, seed)
    with seeded_deap(seed):
        formulas = [
            tree.tokens()
            for tree in Breeder(learner("gp"), Survey.of(problem, seed)).first_generation()
        ]
    shifts = TerminalExperiment(problem, ["lookahead"], 16, 0, seed, catalogue)
    [exams] = ExamSettings(instances=("university",)).problems(seed).values()
    episode_s = problem.DECISION_S * len(problem.task_names)
    searches = {"default": ReadMethod.of(Method())}
    trials = ExamExperiment("university", exams, searches, Budget(steps=5_000_000), 12, seed)
    policies = shifts.methods([])
    return {
        "gp_fitness": lambda pool: Fitness(instances, episode_s, pool)(formulas),
        "evaluation": lambda pool: evaluate(shifts, policies, "test", pool),
        "exam_trials": lambda pool: evaluate(trials, trials.methods([]), "test", pool),
    }
