"""A flexible job shop, in which each operation may run on any of several machines.

heuray train examples/suite/flexible_job_shop.py --seconds 60

The cost is the makespan in percent of a lower bound, so that all instances weigh alike.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from sim.decisions import CompiledProblem, kernel

MOST_JOBS, MOST_MACHINES = 30, 15
WINDOW = 0.5  # a machine may wait for this share of the time until its first possible finish


class Shop(NamedTuple):
    """Times are in units of a mean operation. A candidate is a job's next one, on one machine."""

    time: np.ndarray  # (job, operation, machine); 0 where the machine cannot do it
    least: np.ndarray  # (job, operation): on its fastest machine
    choices: np.ndarray  # (job, operation): the number of machines that can do it
    lengths: np.ndarray  # by job: its number of operations
    done: np.ndarray
    job_free: np.ndarray
    job_work: np.ndarray  # still to be scheduled, on the fastest machines
    machine_free: np.ndarray
    machine_work: np.ndarray  # its share of all that is still to be scheduled
    bound: float
    unit: float

    @kernel
    def observe(self, observation, mask):
        """Offer the pairs that can start soon after the earliest start of all."""
        jobs, _, machines = self.time.shape
        first, soonest_end, most_work, waiting = np.inf, np.inf, 0.0, np.zeros(machines)
        ends = np.full(jobs, np.inf)  # the earliest of each job's next operation
        for job in range(jobs):
            step = self.done[job]
            if step < self.lengths[job]:
                most_work = max(most_work, self.job_work[job])
                for machine in range(machines):
                    time = self.time[job, step, machine]
                    if time:
                        start = max(self.job_free[job], self.machine_free[machine])
                        ends[job] = min(ends[job], start + time)
                        waiting[machine] += time / self.choices[job, step]
                        if _is_worth_trying(self, job, machine):
                            first, soonest_end = min(first, start), min(soonest_end, start + time)
        if not most_work:
            return
        loads = np.maximum(self.machine_free, first) + self.machine_work - first
        horizon, mean_load = max(most_work, loads.max()), loads.mean()
        for job in range(jobs):
            step = self.done[job]
            if step == self.lengths[job]:
                continue
            for machine in range(machines):
                time = self.time[job, step, machine]
                start = max(self.job_free[job], self.machine_free[machine])
                is_soon = start <= first + WINDOW * (soonest_end - first)
                if time and is_soon and _is_worth_trying(self, job, machine):
                    mask[job * machines + machine] = True
                    next_load, next_gap = _next_operation(self, job, start + time, loads)
                    values = (
                        time,
                        time - self.least[job, step],
                        start + time - ends[job],
                        start - first,
                        start - max(first, self.machine_free[machine]),
                        self.job_work[job] / most_work,
                        most_work - self.job_work[job],
                        self.job_work[job] / horizon,
                        float(self.lengths[job] - step),
                        1 / self.choices[job, step],
                        loads[machine] / horizon,
                        loads[machine] - mean_load,
                        waiting[machine] - time / self.choices[job, step],
                        next_load / horizon,
                        next_gap,
                        mean_load / horizon,
                    )
                    for index, value in enumerate(values):
                        observation[job * machines + machine, index] = value

    @kernel
    def step(self, row):
        job, machine = divmod(row, self.time.shape[2])
        step, makespan = self.done[job], self.job_free.max()
        end = max(self.job_free[job], self.machine_free[machine]) + self.time[job, step, machine]
        self.job_free[job] = self.machine_free[machine] = end
        self.job_work[job] -= self.least[job, step]
        self.machine_work[:] -= _shares(self.time[job, step])
        self.done[job] += 1
        return 100 * max(0.0, end - makespan) / self.bound


@kernel(allocates=False)
def _is_worth_trying(shop, job, machine):
    """Not if the fastest machine would be through before this one had done half of the work."""
    times = shop.time[job, shop.done[job]]
    start = max(shop.job_free[job], shop.machine_free[machine])
    if times[machine] > 2 * shop.least[job, shop.done[job]]:
        for other, time in enumerate(times):
            end = max(shop.job_free[job], shop.machine_free[other]) + time
            if time and end < start + times[machine] / 2:
                return False
    return True


@kernel(allocates=False)
def _next_operation(shop, job, arrives, loads):
    """The least load among the machines that can do it, and how long the first free would wait."""
    if shop.done[job] + 1 == shop.lengths[job]:
        return 0.0, 0.0
    load, free = np.inf, np.inf
    for machine, time in enumerate(shop.time[job, shop.done[job] + 1]):
        if time:
            load, free = min(load, loads[machine]), min(free, shop.machine_free[machine])
    return load, arrives - free


@kernel
def _shares(times):
    """An operation's work by machine, if faster machines are much the likelier to get it."""
    weights = (times > 0) / np.maximum(times, 1e-9) ** 2
    return times * weights / max(weights.sum(), 1e-9)


def shop(time):
    choices = (time > 0).sum(axis=2)
    least = np.where(time > 0, time, np.inf).min(axis=2)
    least[choices == 0] = 0
    unit = least[choices > 0].mean()
    time, least = time / unit, least / unit
    jobs, _, machines = time.shape
    return Shop(
        time,
        least,
        choices,
        lengths=(choices > 0).sum(axis=1),
        done=np.zeros(jobs, np.int64),
        job_free=np.zeros(jobs),
        job_work=least.sum(axis=1),
        machine_free=np.zeros(machines),
        machine_work=sum(_shares(each) for each in time[choices > 0]),
        bound=max(least.sum(axis=1).max(), least.sum() / machines),
        unit=unit,
    )


class FlexibleJobShop(CompiledProblem):
    features = (
        "time",
        "extra_time",  # over that on the operation's fastest machine
        "extra_end",  # how much later it ends than it could on any machine
        "delay",  # how much later it starts than the first of the candidates
        "idle",  # how long the machine would wait for it
        "work_share",  # its job's work left, over the most of any job
        "work_behind",  # the difference of those two
        "job_load",  # its job's work left, over the time that the shop needs at best
        "steps_left",
        "rigidity",  # one over the number of machines that can do it
        "machine_load",  # the machine's time to go, over the shop's
        "machine_excess",  # the same, less the mean of all machines
        "machine_queue",  # the other work that waits for the machine
        "next_load",  # of the machine for the job's next operation
        "next_gap",  # how long that machine would wait for it; negative if it would queue
        "mean_load",
    )
    rules: ClassVar = {
        "mwkr": "1e3 * delay + work_behind + 4 * extra_time",
        "earliest-end": "1e3 * extra_end + delay + work_behind / 10",
    }
    most_candidates = MOST_JOBS * MOST_MACHINES
    known_in_advance = True

    def reset(self, rng):
        jobs, machines = rng.choice([10, 15, 20, MOST_JOBS]), rng.choice([5, 10, MOST_MACHINES])
        shape = (jobs, min(machines, 10), machines)
        can_do = rng.random(shape) < rng.choice([0.02, 0.1, 0.25, 0.5])
        routes = rng.random((jobs, machines)).argsort(axis=1)[:, : shape[1], None]
        np.put_along_axis(can_do, routes, True, axis=2)
        has_like_machines = rng.random() < 0.6
        times = (
            rng.integers(5, 100, (*shape[:2], 1))
            if has_like_machines
            else rng.integers(1, 20, shape)
        )
        return shop(can_do * times.astype(float))

    def read(self, path):
        """The usual .fjs format, in which machines count from 1."""
        head, *lines = (line.split() for line in path.read_text().splitlines() if line.strip())
        time = np.zeros((len(lines), max(int(line[0]) for line in lines), int(head[1])))
        for job, line in enumerate(lines):
            numbers = map(int, line)
            for step in range(next(numbers)):
                for _ in range(next(numbers)):
                    machine = next(numbers) - 1
                    time[job, step, machine] = next(numbers)
        return shop(time)

    def measure(self, state):
        return {"makespan": round(state.job_free.max() * state.unit)}
