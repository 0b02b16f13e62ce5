"""A pool of Ray actors that run plain functions, and outlive the loss of any of them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from typing import Any, TypeVar

from cluster.resources import describe_need, is_connected
from cluster.shipping import shipped_class
from cluster.waiting import wait_for
from data import NoResultError

R = TypeVar("R")

ATTEMPTS = 6
PARTS_PER_WORKER = 4  # so that none waits long for another
LEAST_TASK_S = 0.1  # the driver spends about a thousandth of a second on each
MOST_AHEAD = 8  # results per worker that may wait for an earlier one


class Worker:
    """Holds nothing that it cannot fetch again."""

    def __init__(self) -> None:
        self._references: list[Any] = []
        self._shared: list[Any] = []

    def run(self, item: Any, references: list[Any]) -> Any:
        import ray

        if references != self._references:
            self._shared, self._references = ray.get(references), references
        function, *shared = self._shared
        return function(item, *shared)


@dataclass
class _Task:
    item: Any
    references: list[Any]  # to the function and its shared arguments
    attempts: int = 0
    outcome: Callable[[], Any] | None = None


class Pool:
    """`Pool(0)` runs everything in the calling process and needs no Ray."""

    def __init__(self, workers: int = 0) -> None:
        self.workers = workers
        self._waiting: deque[_Task] = deque()
        self._idle: list[Any] = []
        self._failed_starts = 0
        self._busy: dict[Any, tuple[Any, _Task | None]] = {}  # no task: it is still starting

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> list[R]:
        """`function(item, *shared)` for each item, in order."""
        return list(self.stream(function, items, *shared))

    def stream(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """Like `map`, but yields each result as soon as those before it are there."""
        if not self.workers:
            yield from (function(item, *shared) for item in items)
            return
        items, references, tasks = iter(items), _put(function, *shared), deque[_Task]()
        try:
            while True:
                tasks += self._submit(
                    islice(items, MOST_AHEAD * self.workers - len(tasks)), references
                )
                if not tasks:
                    return
                yield self._result(tasks.popleft())
        finally:
            self._waiting = deque(t for t in self._waiting if t.references is not references)

    def start(self, function: Callable[..., R], items: Iterable[Any]) -> Callable[[], list[R]]:
        """Begin `function(item)` for each item; the callable that comes back waits for them."""
        if not self.workers:
            return lambda: self.map(function, items)
        tasks = self._submit(items, _put(function))
        return lambda: [self._result(task) for task in tasks]

    def parts(self, items: int, seconds: float) -> int:
        """Into how many tasks to cut work of about this length, so that the driver keeps up."""
        workers, worthwhile = max(1, self.workers), int(seconds / LEAST_TASK_S)
        if worthwhile < workers:
            return min(items, max(worthwhile, min(workers, 2)))
        return min(items, workers * min(PARTS_PER_WORKER, worthwhile // workers))

    def release(self) -> None:
        """Give the CPUs back for other work. The next call starts new actors."""
        actors = [*self._idle, *(actor for actor, _ in self._busy.values())]
        self._idle, self._busy, self._waiting = [], {}, deque()
        if actors and is_connected():
            import ray

            for actor in actors:
                ray.kill(actor)

    def _submit(self, items: Iterable[Any], references: list[Any]) -> list[_Task]:
        tasks = [_Task(item, references) for item in items]
        self._waiting += tasks
        self._hand_out()
        return tasks

    def _result(self, task: _Task) -> Any:
        while task.outcome is None:
            self._collect()
            self._hand_out()
        return task.outcome()

    def _hand_out(self) -> None:
        """Only to actors that have answered: one may wait for a node that never comes back."""
        for _ in range(self.workers - len(self._idle) - len(self._busy) if self._waiting else 0):
            actor = _actor_class().remote()
            self._busy[actor.__ray_ready__.remote()] = actor, None
        while self._idle and self._waiting:
            actor, task = self._idle.pop(), self._waiting.popleft()
            task.attempts += 1
            self._busy[actor.run.remote(task.item, task.references)] = actor, task

    def _collect(self) -> None:
        import ray
        from ray.exceptions import ObjectLostError, OutOfMemoryError, RayActorError, RayTaskError

        if not any(task for _, task in self._busy.values()):
            wait_for(
                lambda: ray.wait(list(self._busy), timeout=1)[0],
                partial(describe_need, "CPU", 1, "a worker to start"),
            )
        [reference], _ = ray.wait(list(self._busy))
        actor, task = self._busy.pop(reference)
        try:
            result = ray.get(reference)
            outcome = lambda: result  # noqa: E731
        except RayTaskError as error:
            outcome = _raising(error.cause, error)  # the worker's own, without Ray's wrapping
        except (RayActorError, ObjectLostError, OutOfMemoryError) as error:
            ray.kill(actor)
            self._retry(task, error)
            return
        self._idle.append(actor)
        self._failed_starts = 0
        if task:
            task.outcome = outcome

    def _retry(self, task: _Task | None, error: Exception) -> None:
        self._failed_starts += task is None
        if (task.attempts if task else self._failed_starts // self.workers) >= ATTEMPTS:
            raise NoResultError(f"workers died {ATTEMPTS} times in a row: {error}")
        if task:
            self._waiting.appendleft(task)


@cache
def _actor_class() -> Any:
    import ray

    return ray.remote(num_cpus=1)(shipped_class(Worker))


def _put(*values: Any) -> list[Any]:
    import ray

    return [ray.put(value) for value in values]


def _raising(cause: BaseException, wrapped: Exception) -> Callable[[], Any]:
    def outcome() -> Any:
        raise cause from wrapped

    return outcome
