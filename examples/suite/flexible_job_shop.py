"""A flexible job shop, in which each operation may run on any of several machines.

heuray train examples/suite/flexible_job_shop.py

The cost is the makespan in percent of a lower bound, so that all instances weigh alike.
"""

from typing import ClassVar, NamedTuple

import numpy as np

from sim.decisions import CompiledProblem, kernel

MOST_CANDIDATES = 256  # any beyond these are not offered
WINDOW = 0.9  # a machine may wait for this share of the time until the first possible finish
AHEAD = 3  # the operations of a job that the features look at

fast = kernel(allocates=False, boundscheck=False, forceinline=True)


class Shop(NamedTuple):
    """Times are in units of a mean operation. A candidate is a job's next one, on one machine."""

    machine: np.ndarray  # (job, operation, choice), the fastest first
    time: np.ndarray  # likewise
    expected: np.ndarray  # likewise: the time, times a guess at the chance of that choice
    choices: np.ndarray  # (job, operation): their number, which is 0 past a job's end
    done: np.ndarray
    job_free: np.ndarray
    job_work: np.ndarray  # still to be scheduled, on the fastest machines
    job_needs: np.ndarray  # (job, machine): its expected work that is still to be scheduled
    machine_free: np.ndarray
    machine_work: np.ndarray  # the same, of all jobs
    queued: np.ndarray  # by machine: the expected work of the operations that are next
    loads: np.ndarray  # by machine: its time to go, over the shop's
    offered: np.ndarray  # the job and the choice of each candidate
    bound: float
    unit: float

    @fast
    def observe(self, observation, mask):
        """Offer the pairs that can start soon after the earliest start of all."""
        first, soonest_end, most_work = np.inf, np.inf, 0.0
        for job, step in enumerate(self.done):
            most_work = max(most_work, self.job_work[job])
            for choice in range(self.choices[job, step]):
                start, time = _start(self, job, choice), self.time[job, step, choice]
                if start < soonest_end and _is_worth_trying(self, job, choice):
                    first, soonest_end = min(first, start), min(soonest_end, start + time)
        horizon = most_work
        for machine, work in enumerate(self.machine_work):
            self.loads[machine] = max(0.0, self.machine_free[machine] - first) + work
            horizon = max(horizon, self.loads[machine])
        for machine in range(len(self.loads)):
            self.loads[machine] /= horizon
        row, latest = 0, first + WINDOW * (soonest_end - first)
        for job, step in enumerate(self.done):
            for choice in range(self.choices[job, step] if self.job_free[job] <= latest else 0):
                is_soon = _start(self, job, choice) <= latest
                if is_soon and row < len(mask) and _is_worth_trying(self, job, choice):
                    mask[row], self.offered[row, 0], self.offered[row, 1] = True, job, choice
                    _describe(self, job, choice, first, horizon, most_work, observation[row])
                    row += 1

    @fast
    def step(self, row):
        job, choice = self.offered[row]
        step, makespan = self.done[job], 0.0
        for free in self.job_free:
            makespan = max(makespan, free)
        end = _start(self, job, choice) + self.time[job, step, choice]
        self.job_free[job] = self.machine_free[self.machine[job, step, choice]] = end
        self.job_work[job] -= self.time[job, step, 0]
        for other in range(self.choices[job, step]):
            machine, work = self.machine[job, step, other], self.expected[job, step, other]
            self.job_needs[job, machine] -= work
            self.machine_work[machine] -= work
            self.queued[machine] -= work
        for other in range(self.choices[job, step + 1]):
            self.queued[self.machine[job, step + 1, other]] += self.expected[job, step + 1, other]
        self.done[job] += 1
        return 100 * max(0.0, end - makespan) / self.bound


@fast
def _start(shop, job, choice):
    return max(shop.job_free[job], shop.machine_free[shop.machine[job, shop.done[job], choice]])


@fast
def _is_worth_trying(shop, job, choice):
    """Not if the fastest machine would be through before this one had done half of the work."""
    fastest, time = shop.time[job, shop.done[job], 0], shop.time[job, shop.done[job], choice]
    if time <= 2 * fastest:
        return True
    return _start(shop, job, choice) + time / 2 < _start(shop, job, 0) + fastest


@fast
def _describe(shop, job, choice, now, horizon, most_work, row):
    step, start, work = shop.done[job], _start(shop, job, choice), shop.job_work[job]
    machine, time = shop.machine[job, step, choice], shop.time[job, step, choice]
    other_end, other_load = start + time + 2, 1.5  # as these stay, if it has no other machine
    for other in range(shop.choices[job, step]):
        if other != choice:
            other_end = min(other_end, _start(shop, job, other) + shop.time[job, step, other])
            other_load = min(other_load, shop.loads[shop.machine[job, step, other]])
    arrives, weight, next_gap, feeds, starved, queueing = start + time, 1.0, 0.0, 0.0, 0.0, 0.0
    for later in range(step + 1, step + 1 + AHEAD):
        if not shop.choices[job, later]:
            break
        free, urgency = np.inf, 0.0
        for other in range(shop.choices[job, later]):
            own = shop.machine[job, later, other]
            free = min(free, max(now, shop.machine_free[own]) + shop.queued[own])
            urgency += shop.expected[job, later, other] * shop.loads[own] ** 4
        if later == step + 1:
            next_gap = arrives - free
        feeds += weight * urgency
        starved += weight * urgency * min(max(arrives - free, -2.0), 2.0)
        queueing += weight * max(0.0, free - arrives)
        arrives, weight = arrives + shop.time[job, later, 0], 0.6 * weight
    loaded_work, mean_load = 0.0, 0.0
    for other, load in enumerate(shop.loads):
        loaded_work += shop.job_needs[job, other] * load**4
        mean_load += load / len(shop.loads)
    values = (
        time,
        time - shop.time[job, step, 0],
        other_end - start - time,
        start - now,
        start - max(now, shop.machine_free[machine]),
        work / most_work,
        horizon - (start - now + work),
        (start - now + work) / horizon,
        1 / shop.choices[job, step],
        shop.loads[machine],
        (shop.loads[machine] - other_load) * horizon if shop.choices[job, step] > 1 else 0.0,
        shop.queued[machine] - shop.expected[job, step, choice],
        shop.time[job, step + 1, 0],
        next_gap,
        feeds,
        starved,
        queueing,
        loaded_work / horizon,
        mean_load,
        horizon / (now + horizon),
    )
    for index, value in enumerate(values):
        row[index] = value


def shop(times):
    """From a time for each job, operation and machine, which is 0 where that is not possible."""
    jobs, _, machines = times.shape
    times = np.concatenate([times, np.zeros((jobs, 1, machines))], axis=1)
    choices = np.count_nonzero(times, axis=2)
    order = np.where(times, times, np.inf).argsort(kind="stable")[:, :, : choices.max()].copy()
    unit = np.take_along_axis(times, order, 2)[:, :, 0].sum() / np.count_nonzero(choices)
    chances = (times > 0) / np.maximum(times, 1e-9) ** 2  # faster machines are much the likelier
    expected = times / unit * chances / np.maximum(chances.sum(axis=2, keepdims=True), 1e-30)
    time = np.take_along_axis(times / unit, order, 2)
    job_work = time[:, :, 0].sum(axis=1)
    return Shop(
        order,
        time,
        np.take_along_axis(expected, order, 2),
        choices,
        done=np.zeros(jobs, np.int64),
        job_free=np.zeros(jobs),
        job_work=job_work,
        job_needs=expected.sum(axis=1),
        machine_free=np.zeros(machines),
        machine_work=expected.sum(axis=(0, 1)),
        queued=expected[:, 0].sum(axis=0),
        loads=np.zeros(machines),
        offered=np.zeros((MOST_CANDIDATES, 2), np.int64),
        bound=max(job_work.max(), job_work.sum() / machines),
        unit=unit,
    )


class FlexibleJobShop(CompiledProblem):
    features = (
        "time",
        "extra_time",  # over that on the operation's fastest machine
        "lead",  # how much later it would end on its best other machine
        "delay",  # how much later it starts than the first of the candidates
        "idle",  # how long the machine would wait for it
        "work_share",  # its job's work left, over the most of any job
        "slack",  # the time that the shop needs at best, less its job's
        "job_load",  # the ratio of those two
        "rigidity",  # one over the number of machines that can do it
        "machine_load",  # the machine's time to go, over the shop's
        "machine_excess",  # its time to go, less that of the least loaded other choice
        "machine_queue",  # the other work that waits for the machine
        "next_time",
        "next_gap",  # how long the next machine would wait for it; negative if it would queue
        "feeds",  # work that it soon brings to loaded machines
        "starved",  # how long those would wait for it
        "queueing",  # how long it would wait on its way
        "loaded_work",  # its job's work on loaded machines
        "mean_load",
        "to_go",  # the share of the schedule that is still ahead
    )
    rules: ClassVar = {
        "mwkr": "1e3 * delay + slack + 4 * extra_time",
        "earliest-end": "1e3 * max(0, -lead) + delay + slack / 10",
    }
    most_candidates = MOST_CANDIDATES
    known_in_advance = True

    def reset(self, rng):
        """After Hurink's recipe, in which machines are alike, or else after Brandimarte's."""
        jobs = rng.choice([10, 15, 20, 30], p=[0.35, 0.35, 0.2, 0.1])
        machines = rng.choice([5, 10, 15], p=[0.3, 0.5, 0.2])
        if rng.random() < 0.75:
            shape = (jobs, machines, machines)
            can_do = rng.random(shape) < rng.choice([0.15, 1, machines / 2 - 1]) / (machines - 1)
            routes = rng.random((jobs, machines, 1)).argsort(axis=1)
            times = rng.integers(5, 100, (jobs, machines, 1))
        else:
            shape = (jobs, rng.integers(5, 13), machines)
            demand = rng.dirichlet(np.full(machines, 3.0))
            can_do = rng.random(shape) < rng.uniform(0.5, 3) * demand
            routes = rng.choice(machines, (*shape[:2], 1), p=demand)
            times = rng.integers(*[(1, 8), (1, 20), (5, 20)][rng.integers(3)], shape)
        np.put_along_axis(can_do, routes, True, axis=2)
        return shop(can_do * times.astype(float))

    def read(self, path):
        """The usual .fjs format, in which machines count from 1."""
        text = path.read_text("utf-8-sig")
        head, *lines = (line.split() for line in text.splitlines() if line.strip())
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
