"""A pool of Ray actors that runs plain functions, and survives the loss of any actor.

A task may run more than once, even at the same time, so it should do nothing but give its result.
`dispatcher` has the rules by which actors are started, replaced and ended.
"""

import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from cluster.dispatcher import Batch, Dispatcher, Task
from cluster.resources import capacity, describe_need, free
from cluster.usage import Usage
from cluster.waiting import wait_for

R = TypeVar("R")

LOOK_FOR_NODES_EVERY_S = 1.0
PARTS_PER_WORKER = 8  # with several parts each, the workers finish at about the same time
LEAST_TASK_S = 0.05
SHARED_FROM_S = 0.5
DRIVER_S_PER_TASK = 0.001  # about twice the true cost, so that the driver has time to spare
TASKS_AHEAD_PER_WORKER = 16  # bounds the results that `stream` holds while an earlier one is late


class Started(Generic[R]):
    """Work that runs while the caller does something else. Call it to wait for the results.

    The work is abandoned once nothing refers to it.
    """

    def __init__(self, results: Callable[[], list[R]], tasks: Iterable[Task] = ()) -> None:
        self._results = results
        weakref.finalize(self, _abandon, tasks)

    def __call__(self) -> list[R]:
        return self._results()


class Pool:
    """Runs functions on up to `workers` actors of one CPU each, which start when they are needed.

    `Pool(0)` runs everything in the calling process and needs no Ray. If `cpus_of_others` is given,
    the pool grows with the cluster, to all of its CPUs but that many.
    """

    def __init__(self, workers: int = 0, cpus_of_others: int | None = None) -> None:
        self._workers = workers
        self._cpus_of_others = cpus_of_others
        self._next_growth_s = 0.0
        self._dispatcher: Dispatcher | None = None
        self._released_task_s = 0.0  # of earlier dispatchers
        self._widest = 0

    @property
    def workers(self) -> int:
        """How many tasks may run at once. In a pool that grows, it may rise at any time."""
        if self._cpus_of_others is not None and time.monotonic() >= self._next_growth_s:
            self._next_growth_s = time.monotonic() + LOOK_FOR_NODES_EVERY_S
            self._grow(self._cpus_of_others)
        return self._workers

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> list[R]:
        """`function(item, *shared)` for each item, in order."""
        if not self.workers:
            return [function(item, *shared) for item in items]
        return self._results(self._submit(items, _batch(function, *shared), is_urgent=True))

    def start(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Started[R]:
        """Like `map`, but it returns at once, and lets the tasks of any later `map` go first.

        Without workers, nothing runs until it is awaited.
        """
        if not self.workers:
            return Started(partial(self.map, function, items, *shared))
        tasks = self._submit(items, _batch(function, *shared))
        return Started(partial(self._results, tasks), tasks)

    def stream(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """Like `map`, but yields each result as soon as those before it are there."""
        if not self.workers:
            yield from (function(item, *shared) for item in items)
            return
        items, batch = iter(items), _batch(function, *shared)
        tasks: deque[Task] = deque()
        try:
            while True:
                room = TASKS_AHEAD_PER_WORKER * self.workers - len(tasks)
                tasks += self._submit(islice(items, room), batch)
                if not tasks:
                    return
                yield self._result(tasks[0])
                tasks.popleft()
        finally:  # the caller has stopped reading, or a task has failed
            _abandon(tasks)

    def for_work_of(self, seconds: float) -> "Pool":
        """This pool, or the calling process if the work is too short to be worth sending away."""
        return self if seconds >= SHARED_FROM_S else Pool()

    def parts(self, items: int, seconds: float) -> int:
        """Into how many tasks to cut `items` items that take about `seconds` in all.

        Short work gets few tasks, since the driver could not keep up with many tiny ones, and the
        more workers it serves, the longer their tasks must be. Longer work gets the same number of
        tasks for each worker.
        """
        self._widest = max(self._widest, min(items, int(seconds / LEAST_TASK_S)))
        workers = self.workers
        if workers < 2:
            return min(items, 1)
        # With n tasks for n workers, the step takes seconds / n + n * DRIVER_S_PER_TASK.
        worthwhile = int(min(seconds / LEAST_TASK_S, (seconds / DRIVER_S_PER_TASK) ** 0.5))
        if worthwhile < workers:
            return min(items, max(worthwhile, 2))
        least_task_s = max(LEAST_TASK_S, workers * DRIVER_S_PER_TASK)
        return min(items, workers * min(PARTS_PER_WORKER, int(seconds / least_task_s / workers)))

    def watch(self) -> Callable[[], Usage | None]:
        """Gives a function for the workers' use from now on, which is None if they had no task."""
        started_s, task_s, self._widest = time.monotonic(), self._task_s, 0

        def usage() -> Usage | None:
            if self._task_s == task_s:
                return None
            seconds = time.monotonic() - started_s
            return Usage(self.workers, seconds, self._task_s - task_s, self._widest)

        return usage

    def release(self) -> None:
        """Give the CPUs back for other work. The next call starts new actors."""
        if dispatcher := self._dispatcher:
            dispatcher.stop()
            dispatcher.join()
            self._released_task_s, self._dispatcher = self._task_s, None

    @property
    def _task_s(self) -> float:
        return self._released_task_s + (self._dispatcher.task_s if self._dispatcher else 0)

    def _grow(self, cpus_of_others: int) -> None:
        """Allow more workers if nodes have joined the cluster.

        The pool grows only into CPUs that are free. If it asked for a busy one, an autoscaler would
        start yet another node.
        """
        most = int(capacity("CPU")) - cpus_of_others
        if most > self._workers:
            held = self._dispatcher.started_actors if self._dispatcher else 0
            self._workers = max(self._workers, min(most, held + int(free("CPU"))))

    def _submit(self, items: Iterable[object], batch: Batch, is_urgent: bool = False) -> list[Task]:
        if not self._dispatcher:
            # The thread must not keep the pool alive, or a forgotten pool would keep its actors.
            pool = weakref.ref(self)
            self._dispatcher = Dispatcher(lambda: getattr(pool(), "workers", 0))
            weakref.finalize(self, self._dispatcher.stop)
        tasks = [Task(item, batch) for item in items]
        self._widest = max(self._widest, len(tasks))
        self._dispatcher.submit(tasks, is_urgent)
        return tasks

    def _results(self, tasks: list[Task]) -> list[Any]:
        try:
            return [self._result(task) for task in tasks]
        finally:
            _abandon(tasks)

    def _result(self, task: Task) -> Any:
        dispatcher = self._dispatcher
        assert dispatcher, "the pool was released while this work ran"

        def is_done() -> bool:
            dispatcher.check()
            return bool(wait([task.result], timeout=1).done)

        while not task.result.done():
            wait_for(lambda: is_done() or dispatcher.started_actors, _awaited)
        return task.result.result()


def _awaited() -> str:
    if free("CPU") >= 1:
        return "the first worker to start"
    return describe_need("CPU", 1, "a worker to start")


def _batch(*shared: object) -> Batch:
    import ray

    return Batch(ray.put(shared))


def _abandon(tasks: Iterable[Task]) -> None:
    for task in tasks:
        task.result.cancel()
