"""A job shop as a compiled problem, trained on generated instances.

heuray train examples/job_shop.py --out runs/shop
python examples/job_shop.py FOLDER runs/shop/policies/*

FOLDER holds benchmark instances in the standard format, and best_known.csv (instance, best_known).
"""

import csv
import sys
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from rl.policy_files import read_policy
from sim.decisions import CompiledProblem, kernel

SIZES = (
    (15, 15),
    (20, 15),
    (20, 20),
    (30, 15),
    (30, 20),
    (40, 15),
    (40, 20),
    (50, 15),
)  # jobs, machines
LONGEST = 99
WINDOW = 0.9  # a machine may wait for this share of the time until its first possible finish

fast = kernel(allocates=False, boundscheck=False, forceinline=True)


class Shop(NamedTuple):
    """A schedule that grows by one operation at a time. A candidate is a job's next operation."""

    machine: np.ndarray  # (job, operation)
    time: np.ndarray  # (job, operation)
    done: np.ndarray  # by job: its operations that are scheduled
    job_free: np.ndarray
    job_work: np.ndarray  # still to be scheduled
    machine_free: np.ndarray
    machine_work: np.ndarray
    queued: np.ndarray  # by machine: the work of the operations that are next in their jobs
    bound: np.ndarray  # a lower bound on the makespan, which ends as the makespan
    stage: np.ndarray  # by machine: how late in the jobs it comes on average, from 0 to 1
    flow: float  # the spread of those, which is near 0 if routes are random
    unit: float  # times are divided by this, so that their mean is always the same

    @fast
    def observe(self, observation, mask):
        """Offer the operations that compete for the machine that can finish one first."""
        jobs, length = self.time.shape
        soonest, machine, job_bound, most_work = np.inf, -1, 0.0, 0.0
        for job in range(jobs):
            if self.done[job] < length:
                own, start = self.machine[job, self.done[job]], _start(self, job)
                if start + self.time[job, self.done[job]] < soonest:
                    soonest, machine = start + self.time[job, self.done[job]], own
                job_bound = max(job_bound, start + self.job_work[job])
                most_work = max(most_work, self.job_work[job])
        if machine < 0:
            return
        first = np.inf
        for job in range(jobs):
            if self.done[job] < length and self.machine[job, self.done[job]] == machine:
                mask[job], first = True, min(first, _start(self, job))
        offered = 0
        for job in range(jobs):
            if mask[job]:
                mask[job] = _start(self, job) <= first + WINDOW * (soonest - first)
                offered += mask[job]
        if offered == 1:  # no choice, so the features do not matter
            return
        machine_bound, bottleneck = 0.0, 0
        for other in range(len(self.queued)):
            if _finish(self, other, first) > machine_bound:
                machine_bound, bottleneck = _finish(self, other, first), other
        horizon = max(job_bound, machine_bound) - first
        for job in range(jobs):
            if mask[job]:
                _describe(self, job, first, horizon, most_work, observation[job])
                observation[job, -4] = (job_bound - first) / horizon
                observation[job, -3] = (machine_bound - first) / horizon
                observation[job, -2] = self.stage[bottleneck] - self.stage[machine]
                observation[job, -1] = self.flow

    @fast
    def step(self, job):
        """The cost is the rise of the lower bound, so an episode's costs sum to its makespan."""
        machine, time = self.machine[job, self.done[job]], self.time[job, self.done[job]]
        end = _start(self, job) + time
        self.job_free[job] = self.machine_free[machine] = end
        self.job_work[job] -= time
        self.machine_work[machine] -= time
        self.queued[machine] -= time
        self.done[job] += 1
        if self.done[job] < self.time.shape[1]:
            self.queued[self.machine[job, self.done[job]]] += self.time[job, self.done[job]]
        rise = max(0.0, end + max(self.job_work[job], self.machine_work[machine]) - self.bound[0])
        self.bound[0] += rise
        return rise * self.unit


@fast
def _start(shop, job):
    return max(shop.job_free[job], shop.machine_free[shop.machine[job, shop.done[job]]])


@fast
def _finish(shop, machine, now):
    """When the machine would be through, if it never waited again."""
    return max(now, shop.machine_free[machine]) + shop.machine_work[machine]


@fast
def _describe(shop, job, now, horizon, most_work, row):
    step, length, start = shop.done[job], shop.time.shape[1], _start(shop, job)
    machine, time, work = shop.machine[job, step], shop.time[job, step], shop.job_work[job]
    arrives, wait, next_time, next_gap, next_load = start + time, 0.0, 0.0, 0.0, 0.0
    feeds, starved, weight, loaded_work, early_work = 0.0, 0.0, 1.0, 0.0, 0.0
    for later in range(step + 1, length):
        other, needed = shop.machine[job, later], shop.time[job, later]
        load = (_finish(shop, other, now) - now) / horizon
        gap = arrives - max(now, shop.machine_free[other]) - shop.queued[other]
        if later == step + 1:
            next_time, next_gap, next_load = needed, gap, load
        urgency = load * load * load * load
        feeds += weight * urgency * needed
        starved += weight * urgency * min(max(gap, -LONGEST), LONGEST)
        wait += weight * max(0.0, -gap)
        loaded_work += urgency * needed
        early_work += needed if 2 * later < length else 0.0
        arrives, weight = arrives + needed, 0.6 * weight
    values = (
        time,
        start - now,
        work,
        shop.time[job, : step + 1].sum(),
        (length - step) / length,
        work / most_work,
        (start + work - now) / horizon,
        horizon - (start + work - now),
        next_time,
        next_gap,
        next_load,
        feeds,
        starved,
        wait,
        loaded_work / horizon,
        (_finish(shop, machine, now) - now) / horizon,
        shop.queued[machine] - time,
        horizon / (now + horizon),
        early_work,
    )
    for index, value in enumerate(values):
        row[index] = value


def shop(machine, time):
    (jobs, _), machines = time.shape, machine.max() + 1
    unit = time.mean() / (LONGEST / 2)
    time = time / unit
    places = np.tile(np.linspace(0, 1, time.shape[1]), jobs)
    stage = np.bincount(machine.ravel(), places, machines) / jobs
    return Shop(
        machine,
        time,
        done=np.zeros(jobs, np.int64),
        job_free=np.zeros(jobs),
        job_work=time.sum(axis=1),
        machine_free=np.zeros(machines),
        machine_work=np.bincount(machine.ravel(), time.ravel(), machines),
        queued=np.bincount(machine[:, 0], time[:, 0], machines),
        bound=np.zeros(1),
        stage=stage,
        flow=stage.std(),
        unit=unit,
    )


class JobShop(CompiledProblem):
    features = (
        "time",  # of the operation
        "delay",  # how much later it can start than the first of the candidates
        "work_left",  # of its job
        "flow_due",  # its job's work up to and with it
        "steps_left",  # as a share of its job's
        "work_share",  # its job's work left, over the most of any job
        "job_load",  # its job's time to go, over that of the whole shop at best
        "slack",  # the difference of those two times
        "next_time",
        "next_gap",  # how long the next machine would wait for it; negative if it would queue
        "next_load",  # that machine's time to go, over the shop's
        "feeds",  # work that it brings to loaded machines, the nearer the more
        "starved",  # how long those would wait for it
        "queueing",  # how long it would wait on its way
        "loaded_work",  # its job's work on loaded machines
        "machine_load",
        "machine_queue",  # the other work that waits for its machine
        "to_go",  # the share of the schedule that is still ahead
        "early_work",  # what its job has left of the first half of its operations
        "job_bound",  # the longest job's time to go, over the shop's
        "machine_bound",  # and the most loaded machine's
        "to_bottleneck",  # how much later in the jobs that machine comes than its own
        "flow",  # how alike the jobs' routes are
    )
    rules: ClassVar = {  # all non-delay: no machine waits while it could start something
        "fdd/mwkr": "1e6 * delay + flow_due / work_left",
        "mwkr": "1e6 * delay - work_left",
        "spt": "1e6 * delay + time",
    }
    most_candidates = 100
    known_in_advance = True  # so POLICY+search may try out whole schedules

    def reset(self, rng):
        """Routes are random, as Taillard's, or visit one half of the machines first, as in DMU."""
        jobs, machines = SIZES[rng.integers(len(SIZES))]
        is_later = (rng.random() < 0.35) * (np.arange(machines) >= machines // 2)
        order = (rng.random((jobs, machines)) + is_later).argsort(axis=1)
        return shop(order, rng.integers(1, LONGEST + 1, (jobs, machines)).astype(float))

    def read(self, path):
        """A line for each job, with the machine and the time of each operation."""
        operations = np.loadtxt(path, np.int64, skiprows=1)
        return shop(operations[:, ::2].copy(), operations[:, 1::2].astype(float))


def gaps_pct(folder, policy_files):
    """Each rule's and policy's gap to the best known makespan, by instance."""
    with (folder / "best_known.csv").open() as file:
        best = {row["instance"]: float(row["best_known"]) for row in csv.DictReader(file)}
    problem = JobShop()
    instances = problem.given([problem.read(folder / f"{name}.txt") for name in best])
    policies = {name: problem.rule(name) for name in problem.rules}
    policies |= {str(path): read_policy(path, instances.layout) for path in policy_files}
    known = np.array(list(best.values()))
    return {
        name: 100 * (each.run(instances)["cost"] / known - 1) for name, each in policies.items()
    }


if __name__ == "__main__":
    for name, gaps in gaps_pct(Path(sys.argv[1]), map(Path, sys.argv[2:])).items():
        print(f"{gaps.mean():5.1f}% above the best known: {name}")
