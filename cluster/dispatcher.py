"""The thread that hands a pool's tasks to its actors, while the caller does other work.

Tasks wait in a queue, and each idle actor takes one.

- **Starting and stopping.** An actor is started only for a task that would otherwise wait. It gets
  work once it has answered a *ping*, because it may be waiting for a node that never comes. One
  that stays idle is ended, so that an autoscaler can remove its node.
- **Deaths.** If an actor dies, its task goes back to the front of the queue, until `deaths` says to
  give the task up.
- **Stragglers.** A task that takes far longer than the others of its batch may be on a slow node.
  An idle actor then runs a *backup* copy, as in MapReduce, and the first answer counts.

Only this thread touches the actors and the queue. Other threads send it events.
"""

import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any

from cluster.deaths import MAX_DEATHS, Death, WorkerLocation, reason_to_give_up
from cluster.resources import is_connected
from cluster.shipping import shipped_class
from cluster.worker import Worker
from data import NoResultError

if TYPE_CHECKING:
    from ray import ObjectRef
    from ray.actor import ActorHandle

REVIEW_EVERY_S = 0.1  # how often it looks for stragglers, idle actors and new nodes
IDLE_S = 60.0  # after which an actor is ended; that is long beside the time to start another
LATE_FACTOR, LEAST_LATE_S = 2.0, 0.25  # a straggler takes this many times its batch's median
NEEDLESS_BACKUP_S = 5.0  # a backup that runs on for so long after the answer has come is ended


@dataclass(eq=False)
class Batch:
    """The tasks of one call."""

    shared: "ObjectRef"  # to the function, and the arguments that its tasks share
    size: int = 0
    durations_s: list[float] = field(default_factory=list)  # of those that are done, in order


@dataclass(eq=False)
class Task:
    item: object
    batch: Batch
    result: Future[Any] = field(default_factory=Future)  # cancel it to abandon the task
    deaths: list[Death] = field(default_factory=list)
    copies: int = 0  # that actors hold now


@dataclass(eq=False)
class _Actor:
    handle: "ActorHandle"
    location: WorkerLocation | None = None  # unknown until it has started
    batch: Batch | None = None  # whose shared arguments it has
    task: Task | None = None
    is_backup: bool = False
    since_s: float = field(default_factory=time.monotonic)  # when it last began to work or to idle


class Dispatcher:
    """`most_actors` is asked again and again, since a cluster may grow."""

    def __init__(self, most_actors: Callable[[], int]) -> None:
        self.task_s = 0.0  # that the tasks have taken so far
        self._most_actors = most_actors
        self._events: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._waiting: deque[Task] = deque()
        self._actors: set[_Actor] = set()
        self._starting: set[_Actor] = set()
        self._idle: list[_Actor] = []  # by node, so that the spare ones are on the same nodes
        self._failed_starts = 0
        self._fault: BaseException | None = None
        self._thread = Thread(target=self._serve, name="heuray-pool", daemon=True)
        self._thread.start()

    @property
    def started_actors(self) -> int:
        return len(self._actors) - len(self._starting)

    def submit(self, tasks: Sequence[Task], is_urgent: bool) -> None:
        self._events.put(partial(self._enqueue, tasks, is_urgent))

    def check(self) -> None:
        """Raise an error if no further result can come."""
        if not self._thread.is_alive():
            raise self._fault or NoResultError("the workers were released, or Ray was shut down")

    def stop(self) -> None:
        self._events.put(None)

    def join(self) -> None:
        self._thread.join()

    def _serve(self) -> None:
        next_review_s = 0.0
        try:
            while event := self._next_event():
                if not is_connected():  # any call of Ray's would now start a new one
                    return
                event()
                if time.monotonic() >= next_review_s:
                    next_review_s = time.monotonic() + REVIEW_EVERY_S
                    self._review()
                self._dispatch()
        except Exception as error:  # `check` raises it in the caller's thread
            self._fault = error
        while self._actors and is_connected():
            self._end(next(iter(self._actors)))

    def _next_event(self) -> Callable[[], None] | None:
        try:
            return self._events.get(timeout=REVIEW_EVERY_S)
        except Empty:
            return lambda: None

    def _enqueue(self, tasks: Sequence[Task], is_urgent: bool) -> None:
        for task in tasks:
            task.batch.size += 1
        if is_urgent:
            self._waiting.extendleft(reversed(tasks))
        else:
            self._waiting += tasks

    def _dispatch(self) -> None:
        """Give the waiting tasks to the idle actors, and start actors for those that are left."""
        while self._waiting and (self._idle or self._waiting[0].result.done()):
            task = self._waiting.popleft()
            if not task.result.done():
                self._assign(self._idle.pop(), task, is_backup=False)
        if (wanted := len(self._waiting) - len(self._starting)) > 0:
            for _ in range(min(wanted, self._most_actors() - len(self._actors))):
                actor = _Actor(_actor_class().remote())
                self._actors.add(actor)
                self._starting.add(actor)
                self._ping(actor)

    def _review(self) -> None:
        """Back up the stragglers, and end the actors that are not needed."""
        if self._waiting:
            return
        now_s = time.monotonic()
        for actor in list(self._actors):
            task, elapsed_s = actor.task, now_s - actor.since_s
            if task is None:
                if elapsed_s > IDLE_S:
                    self._end(actor)
            elif not task.result.done():
                if self._idle and task.copies == 1 and elapsed_s > _late_after_s(task.batch):
                    self._assign(self._idle_away_from(actor), task, is_backup=True)
                elif actor.is_backup:
                    actor.since_s = now_s
            elif actor.is_backup and elapsed_s > NEEDLESS_BACKUP_S:
                self._end(actor)

    def _idle_away_from(self, slow: _Actor) -> _Actor:
        """Take an idle actor, from another node if possible."""
        actor = max(reversed(self._idle), key=lambda each: _node_of(each) != _node_of(slow))
        self._idle.remove(actor)
        return actor

    def _assign(self, actor: _Actor, task: Task, is_backup: bool) -> None:
        actor.task, actor.is_backup, actor.since_s = task, is_backup, time.monotonic()
        task.copies += 1
        if task.deaths:
            # This actor may have died at the same time as the task's last one. Without the ping,
            # that would count against the task a second time.
            self._ping(actor)
        else:
            self._run(actor, task)

    def _ping(self, actor: _Actor) -> None:
        self._await(actor, actor.handle.location.remote(), is_ping=True)

    def _run(self, actor: _Actor, task: Task) -> None:
        shared = None if actor.batch is task.batch else task.batch.shared
        actor.batch = task.batch
        try:
            reference: ObjectRef = actor.handle.run.remote(task.item, shared)
        except Exception as error:  # the item cannot be pickled
            self._on_error(actor, error)
        else:
            self._await(actor, reference, is_ping=False)

    def _await(self, actor: _Actor, reference: "ObjectRef", is_ping: bool) -> None:
        def on_done(answer: Future[Any]) -> None:  # in a thread of Ray's
            self._events.put(partial(self._on_answer, actor, answer, is_ping))

        reference.future().add_done_callback(on_done)

    def _on_answer(self, actor: _Actor, answer: Future[Any], is_ping: bool) -> None:
        from ray.exceptions import (
            NodeDiedError,
            ObjectLostError,
            OutOfMemoryError,
            RayActorError,
            RayTaskError,
        )

        if actor not in self._actors:  # it was ended on purpose
            return
        error, task = answer.exception(), actor.task
        if isinstance(error, RayTaskError) and not is_ping:
            error.cause.__cause__ = error  # the caller gets the task's own error, not Ray's wrapper
            self._on_error(actor, error.cause)
        elif isinstance(error, RayActorError | NodeDiedError | ObjectLostError | OutOfMemoryError):
            self._on_death(actor, error, is_ping)
        elif error and not is_ping:
            self._on_error(actor, error)
        elif is_ping:
            actor.location, self._failed_starts = answer.result(), 0
            self._starting.discard(actor)
            if task and not task.result.done():
                self._run(actor, task)
            else:
                self._rest(actor)
        elif task:
            result, seconds = answer.result()
            if not task.result.done():
                self.task_s += seconds
                insort(task.batch.durations_s, seconds)
                with suppress(InvalidStateError):  # it was abandoned just now
                    task.result.set_result(result)
            self._rest(actor)

    def _on_error(self, actor: _Actor, error: BaseException) -> None:
        actor.batch = None  # it may have failed to read the shared arguments
        if actor.task:
            _fail(actor.task, error)
        self._rest(actor)

    def _on_death(self, actor: _Actor, error: Exception, is_ping: bool) -> None:
        """Forget a dead actor, and queue its task again unless the task is to be given up."""
        from ray.exceptions import OutOfMemoryError

        task = actor.task
        self._end(actor)
        if actor.location is None:
            self._failed_starts += 1
            if self._failed_starts >= MAX_DEATHS * (len(self._starting) + 1):
                self._failed_starts = 0
                reason = f"workers died as they started, {MAX_DEATHS} times: {error}"
                while self._waiting:
                    _fail(self._waiting.pop(), NoResultError(reason))
            return
        # Ray reports an idle actor's death only when it is called, and others may have gone too.
        while self._idle:
            self._ping(self._idle.pop())
        if task is None or task.result.done():
            return
        if not is_ping:
            task.deaths.append(Death(actor.location, isinstance(error, OutOfMemoryError)))
        if cause := reason_to_give_up(task.deaths):
            _fail(task, NoResultError(cause))
        elif not task.copies:
            self._waiting.appendleft(task)

    def _rest(self, actor: _Actor) -> None:
        _unassign(actor)
        insort(self._idle, actor, key=_node_of)

    def _end(self, actor: _Actor) -> None:
        import ray

        _unassign(actor)
        self._actors.remove(actor)
        self._starting.discard(actor)
        with suppress(ValueError):
            self._idle.remove(actor)
        ray.kill(actor.handle)


def _late_after_s(batch: Batch) -> float:
    """No task is late until half of its batch is done."""
    durations_s = batch.durations_s
    if 2 * len(durations_s) < batch.size:
        return float("inf")
    return max(LEAST_LATE_S, LATE_FACTOR * durations_s[len(durations_s) // 2])


def _node_of(actor: _Actor) -> str:
    return actor.location.node_id if actor.location else ""


def _unassign(actor: _Actor) -> None:
    if actor.task:
        actor.task.copies -= 1
    actor.task, actor.since_s = None, time.monotonic()


def _fail(task: Task, error: BaseException) -> None:
    with suppress(InvalidStateError):  # it has its answer, or was abandoned
        task.result.set_exception(error)


@cache
def _actor_class() -> Any:
    import ray

    return ray.remote(num_cpus=1)(shipped_class(Worker))
