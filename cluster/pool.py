"""A pool of Ray actors that run plain functions, and outlive the loss of any of them."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cluster.deaths import MOST_DEATHS, Death, Whereabouts, reason_to_give_up
from cluster.resources import capacity, describe_need, free, is_connected
from cluster.shipping import shipped_class
from cluster.waiting import wait_for
from data import NoResultError

R = TypeVar("R")

LOOK_FOR_NODES_EVERY_S = 1.0
PARTS_PER_WORKER = 4  # so that none waits long for another
LEAST_TASK_S = 0.1  # the driver spends about a thousandth of a second on each
MOST_AHEAD = 8  # results per worker that may wait for an earlier one


class Worker:
    """Holds nothing that it cannot fetch again."""

    def __init__(self) -> None:
        self._references: list[Any] = []
        self._shared: list[Any] = []

    def whereabouts(self) -> Whereabouts:
        import ray

        context = ray.get_runtime_context()
        logs = Path(context.get_temp_dir(), context.get_session_name(), "logs")
        error_log = str(logs / f"worker-*-{os.getpid()}.err")
        return Whereabouts(context.get_node_id(), ray.util.get_node_ip_address(), error_log)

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
    deaths: list[Death] = field(default_factory=list)
    outcome: Callable[[], Any] | None = None
    is_abandoned: bool = False  # no one waits for its result any more


@dataclass
class _Actor:
    handle: Any
    whereabouts: Whereabouts | None = None  # unknown until it has started


class _Call(NamedTuple):
    """An actor runs a task, or is checked for life. A check's task runs once the actor answers."""

    actor: _Actor
    task: _Task | None
    is_check: bool


class Pool:
    """`Pool(0)` runs everything in the calling process and needs no Ray.

    Given `cpus_of_others`, the pool grows with the cluster, to all of its CPUs but that many.
    """

    def __init__(self, workers: int = 0, cpus_of_others: int | None = None) -> None:
        self._workers = workers
        self._cpus_of_others = cpus_of_others
        self._next_look_s = 0.0
        self._waiting: deque[_Task] = deque()
        self._idle: list[_Actor] = []
        self._busy: dict[Any, _Call] = {}  # by the reference to the call's result
        self._failed_starts = 0

    @property
    def workers(self) -> int:
        """How many tasks may run at once. In a pool that grows, it may rise at any time."""
        if self._cpus_of_others is not None and time.monotonic() >= self._next_look_s:
            self._next_look_s = time.monotonic() + LOOK_FOR_NODES_EVERY_S
            self._grow(self._cpus_of_others)
        return self._workers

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
                yield self._result(tasks[0])
                tasks.popleft()
        finally:
            for task in tasks:
                task.is_abandoned = True
            self._waiting = deque(task for task in self._waiting if not task.is_abandoned)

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
        actors = self._actors()
        self._idle, self._busy, self._waiting = [], {}, deque()
        if actors and is_connected():
            import ray

            for actor in actors:
                ray.kill(actor.handle)

    def _actors(self) -> list[_Actor]:
        return [*self._idle, *(call.actor for call in self._busy.values())]

    def _grow(self, cpus_of_others: int) -> None:
        """Only into CPUs that are free: for any other, an autoscaler would start one more node."""
        most = int(capacity("CPU")) - cpus_of_others
        if most > self._workers:
            held = sum(actor.whereabouts is not None for actor in self._actors())
            self._workers = max(self._workers, min(most, held + int(free("CPU", 0))))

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
        if not self._waiting:
            return
        for _ in range(self.workers - len(self._idle) - len(self._busy)):
            self._check(_Actor(_actor_class().remote()))
        while self._idle and self._waiting:
            actor, task = self._idle.pop(), self._waiting.popleft()
            if task.deaths:  # so that no actor which is dead already counts against it again
                self._check(actor, task)
            else:
                self._run(actor, task)

    def _check(self, actor: _Actor, next_task: _Task | None = None) -> None:
        self._busy[actor.handle.whereabouts.remote()] = _Call(actor, next_task, is_check=True)

    def _run(self, actor: _Actor, task: _Task) -> None:
        reference = actor.handle.run.remote(task.item, task.references)
        self._busy[reference] = _Call(actor, task, is_check=False)

    def _collect(self) -> None:
        """Deal with one answer, or return after a moment so that new nodes can be put to work."""
        import ray
        from ray.exceptions import (
            NodeDiedError,
            ObjectLostError,
            OutOfMemoryError,
            RayActorError,
            RayTaskError,
        )

        if not any(call.task for call in self._busy.values()):
            wait_for(
                lambda: ray.wait(list(self._busy), timeout=1)[0],
                partial(describe_need, "CPU", 1, "a worker to start"),
            )
        ready, _ = ray.wait(list(self._busy), timeout=LOOK_FOR_NODES_EVERY_S)
        if not ready:
            return
        call = self._busy.pop(ready[0])
        try:
            result = ray.get(ready[0])
        except RayTaskError as error:  # the worker's own, which goes on without Ray's wrapping
            self._answered(call, _raising(error.cause, error))
        except (RayActorError, NodeDiedError, ObjectLostError, OutOfMemoryError) as error:
            self._lost(call, error)
        else:
            self._answered(call, lambda: result)

    def _answered(self, call: _Call, outcome: Callable[[], Any]) -> None:
        actor, task, is_check = call
        self._failed_starts = 0
        if is_check:
            actor.whereabouts = outcome()
            if task and not task.is_abandoned:
                self._run(actor, task)
                return
        elif task:
            task.outcome = outcome
        self._idle.append(actor)

    def _lost(self, call: _Call, error: Exception) -> None:
        import ray
        from ray.exceptions import OutOfMemoryError

        actor, task, is_check = call
        ray.kill(actor.handle)
        if actor.whereabouts is None:
            self._failed_starts += 1
            if self._failed_starts >= MOST_DEATHS * self._workers:
                self._failed_starts = 0
                raise NoResultError(f"workers died as they started, {MOST_DEATHS} times: {error}")
            return
        # Ray reports an idle actor's death only when it is called, and others may have gone too.
        while self._idle:
            self._check(self._idle.pop())
        if task is None or task.is_abandoned:
            return
        if not is_check:
            task.deaths.append(Death(actor.whereabouts, isinstance(error, OutOfMemoryError)))
            if reason := reason_to_give_up(task.deaths):
                task.outcome = _raising(NoResultError(reason), error)
                return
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
