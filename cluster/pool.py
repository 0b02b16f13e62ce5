"""A pool of Ray actors that runs plain functions, and survives the loss of any actor.

Tasks wait in a queue, and each idle actor takes one. If an actor dies, its task goes back to the
front of the queue and a new actor is started, until `deaths` says to give the task up. An actor
gets work only after it has answered a *ping*, because a new one may be waiting for a node that
never comes.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

from cluster.deaths import MAX_DEATHS, Death, WorkerLocation, reason_to_give_up
from cluster.resources import capacity, describe_need, free, is_connected
from cluster.shipping import shipped_class
from cluster.waiting import wait_for
from data import NoResultError

if TYPE_CHECKING:
    from ray import ObjectRef
    from ray.actor import ActorHandle

R = TypeVar("R")

LOOK_FOR_NODES_EVERY_S = 1.0
PARTS_PER_WORKER = 4  # with several parts each, the workers finish at about the same time
LEAST_TASK_S = 0.1  # well above the millisecond or so that the driver spends on each task
TASKS_AHEAD_PER_WORKER = 8  # bounds the results that `stream` holds while an earlier one is late


class Worker:
    """The actor. Its only state is a cache of the last call's function and shared arguments."""

    def __init__(self) -> None:
        self._references: list[ObjectRef] = []
        self._shared: list[Any] = []

    def location(self) -> WorkerLocation:
        import ray

        context = ray.get_runtime_context()
        logs = Path(context.get_temp_dir(), context.get_session_name(), "logs")
        error_log = str(logs / f"worker-*-{os.getpid()}.err")
        return WorkerLocation(context.get_node_id(), ray.util.get_node_ip_address(), error_log)

    def run(self, item: object, references: list["ObjectRef"]) -> object:
        import ray

        if references != self._references:
            self._shared = ray.get(references)
            self._references = references
        function, *shared = self._shared
        return function(item, *shared)


@dataclass
class _Task:
    item: object
    references: list["ObjectRef"]  # to the function and its shared arguments
    deaths: list[Death] = field(default_factory=list)
    outcome: Callable[[], Any] | None = None  # once it is done: returns its result, or raises
    is_abandoned: bool = False  # no one waits for its result any more


@dataclass
class _Actor:
    handle: "ActorHandle"
    location: WorkerLocation | None = None  # unknown until it has started


class _Call(NamedTuple):
    """A call that an actor has yet to answer: a task, or a ping to see that it is alive.

    If a ping has a task, the actor runs that task once it has answered.
    """

    actor: _Actor
    task: _Task | None
    is_ping: bool


class Pool:
    """Runs functions on up to `workers` actors of one CPU each, which start when first needed.

    `Pool(0)` runs everything in the calling process and needs no Ray. If `cpus_of_others` is given,
    the pool grows with the cluster, to all of its CPUs but that many.
    """

    def __init__(self, workers: int = 0, cpus_of_others: int | None = None) -> None:
        self._workers = workers
        self._cpus_of_others = cpus_of_others
        self._next_growth_s = 0.0
        self._waiting: deque[_Task] = deque()
        self._idle: list[_Actor] = []
        self._busy: dict[ObjectRef, _Call] = {}  # by the reference to the call's result
        self._failed_starts = 0

    @property
    def workers(self) -> int:
        """How many tasks may run at once. In a pool that grows, it may rise at any time."""
        if self._cpus_of_others is not None and time.monotonic() >= self._next_growth_s:
            self._next_growth_s = time.monotonic() + LOOK_FOR_NODES_EVERY_S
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
        items = iter(items)
        references = _put(function, *shared)
        tasks: deque[_Task] = deque()
        try:
            while True:
                room = TASKS_AHEAD_PER_WORKER * self.workers - len(tasks)
                tasks += self._submit(islice(items, room), references)
                if not tasks:
                    return
                yield self._wait_for_result(tasks[0])
                tasks.popleft()
        finally:  # the caller has stopped reading, or a task has failed
            for task in tasks:
                task.is_abandoned = True
            self._waiting = deque(task for task in self._waiting if not task.is_abandoned)

    def start(self, function: Callable[..., R], items: Iterable[Any]) -> Callable[[], list[R]]:
        """Start `function(item)` for each item, and return a function that awaits the results."""
        if not self.workers:
            return lambda: self.map(function, items)
        tasks = self._submit(items, _put(function))
        return lambda: [self._wait_for_result(task) for task in tasks]

    def parts(self, items: int, seconds: float) -> int:
        """Into how many tasks to cut `items` items that take about `seconds` in all.

        Short work gets few tasks, since the driver could not keep up with many tiny ones. Longer
        work gets the same number of tasks for each worker.
        """
        workers = max(1, self.workers)
        worthwhile = int(seconds / LEAST_TASK_S)
        if worthwhile < workers:
            return min(items, max(worthwhile, min(workers, 2)))
        return min(items, workers * min(PARTS_PER_WORKER, worthwhile // workers))

    def release(self) -> None:
        """Give the CPUs back for other work. The next call starts new actors."""
        actors = self._actors()
        self._idle = []
        self._busy = {}
        self._waiting = deque()
        if actors and is_connected():
            import ray

            for actor in actors:
                ray.kill(actor.handle)

    def _actors(self) -> list[_Actor]:
        return [*self._idle, *(call.actor for call in self._busy.values())]

    def _grow(self, cpus_of_others: int) -> None:
        """Allow more workers if nodes have joined the cluster.

        The pool grows only into CPUs that are free. If it asked for a busy one, an autoscaler would
        start yet another node.
        """
        most = int(capacity("CPU")) - cpus_of_others
        if most > self._workers:
            held = sum(actor.location is not None for actor in self._actors())
            self._workers = max(self._workers, min(most, held + int(free("CPU"))))

    def _submit(self, items: Iterable[object], references: list["ObjectRef"]) -> list[_Task]:
        tasks = [_Task(item, references) for item in items]
        self._waiting += tasks
        self._dispatch()
        return tasks

    def _wait_for_result(self, task: _Task) -> Any:
        while task.outcome is None:
            self._collect()
            self._dispatch()
        return task.outcome()

    def _dispatch(self) -> None:
        """Start any actors that are missing, and give the waiting tasks to the idle ones."""
        if not self._waiting:
            return
        for _ in range(self.workers - len(self._idle) - len(self._busy)):
            self._ping(_Actor(_actor_class().remote()))
        while self._idle and self._waiting:
            actor, task = self._idle.pop(), self._waiting.popleft()
            if task.deaths:
                # This actor may have died at the same time as the task's last one. Without the
                # ping, that would count against the task a second time.
                self._ping(actor, task)
            else:
                self._run(actor, task)

    def _ping(self, actor: _Actor, next_task: _Task | None = None) -> None:
        self._busy[actor.handle.location.remote()] = _Call(actor, next_task, is_ping=True)

    def _run(self, actor: _Actor, task: _Task) -> None:
        reference: ObjectRef = actor.handle.run.remote(task.item, task.references)
        self._busy[reference] = _Call(actor, task, is_ping=False)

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

        if not any(call.task for call in self._busy.values()):  # no actor has started yet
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
        except RayTaskError as error:
            # The task raised an error. The caller gets that error itself, not Ray's wrapper.
            self._on_answer(call, _raising(error.cause, error))
        except (RayActorError, NodeDiedError, ObjectLostError, OutOfMemoryError) as error:
            self._on_death(call, error)
        else:
            self._on_answer(call, lambda: result)

    def _on_answer(self, call: _Call, outcome: Callable[[], Any]) -> None:
        actor, task, is_ping = call
        self._failed_starts = 0
        if is_ping:
            actor.location = outcome()
            if task and not task.is_abandoned:
                self._run(actor, task)
                return
        elif task:
            task.outcome = outcome
        self._idle.append(actor)

    def _on_death(self, call: _Call, error: Exception) -> None:
        """Forget a dead actor, and queue its task again unless the task is to be given up."""
        import ray
        from ray.exceptions import OutOfMemoryError

        actor, task, is_ping = call
        ray.kill(actor.handle)
        if actor.location is None:
            self._failed_starts += 1
            if self._failed_starts >= MAX_DEATHS * self._workers:
                self._failed_starts = 0
                raise NoResultError(f"workers died as they started, {MAX_DEATHS} times: {error}")
            return
        # Ray reports an idle actor's death only when it is called, and others may have gone too.
        while self._idle:
            self._ping(self._idle.pop())
        if task is None or task.is_abandoned:
            return
        if not is_ping:
            task.deaths.append(Death(actor.location, isinstance(error, OutOfMemoryError)))
            reason = reason_to_give_up(task.deaths)
            if reason:
                task.outcome = _raising(NoResultError(reason), error)
                return
        self._waiting.appendleft(task)


@cache
def _actor_class() -> Any:
    import ray

    return ray.remote(num_cpus=1)(shipped_class(Worker))


def _put(*values: object) -> list["ObjectRef"]:
    import ray

    return [ray.put(value) for value in values]


def _raising(cause: BaseException, wrapped: Exception) -> Callable[[], NoReturn]:
    """The outcome of a task that has failed."""

    def outcome() -> NoReturn:
        raise cause from wrapped

    return outcome
