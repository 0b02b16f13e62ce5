"""A pool of Ray actors that run plain functions."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

R = TypeVar("R")

RESTARTS = 5


class Worker:
    """Holds no state but its imports and compiled kernels, so a restart loses nothing."""

    def run(self, function: Callable[..., R], item: Any, *shared: Any) -> R:
        return function(item, *shared)


class Pool:
    """`Pool(0)` runs everything in the calling process and needs no Ray."""

    def __init__(self, workers: int = 0) -> None:
        self.workers = workers

    def map(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> list[R]:
        """`function(item, *shared)` for each item, in order."""
        return list(self.stream(function, items, *shared))

    def stream(self, function: Callable[..., R], items: Iterable[Any], *shared: Any) -> Iterator[R]:
        """Like `map`, but yields each result as soon as those before it are there."""
        if not self.workers:
            yield from (function(item, *shared) for item in items)
            return
        import ray

        references = [ray.put(value) for value in shared]
        waiting = enumerate(items)
        running: dict[Any, tuple[int, Any]] = {}
        finished: dict[int, Any] = {}

        def give_work(actor: Any) -> None:
            for index, item in islice(waiting, 1):
                running[actor.run.remote(function, item, *references)] = index, actor

        for actor in self._actors:
            give_work(actor)
        next_index = 0
        while running:
            [done], _ = ray.wait(list(running))
            index, actor = running.pop(done)
            finished[index] = done
            give_work(actor)
            while next_index in finished:
                yield _fetch(finished.pop(next_index))
                next_index += 1

    def start(self, function: Callable[..., R], items: Iterable[Any]) -> Callable[[], list[R]]:
        """Begin `function(item)` for each item; the callable that comes back waits for them."""
        if not self.workers:
            return lambda: self.map(function, items)
        started = [
            self._actors[index % self.workers].run.remote(function, item)
            for index, item in enumerate(items)
        ]
        return lambda: [_fetch(reference) for reference in started]

    def release(self) -> None:
        """Give the CPUs back for other work. The next call starts new actors."""
        import ray

        for actor in self.__dict__.pop("_actors", ()):
            ray.kill(actor)

    @cached_property
    def _actors(self) -> list[Any]:
        import ray

        actor = ray.remote(num_cpus=1, max_restarts=RESTARTS, max_task_retries=RESTARTS)(Worker)
        return [actor.remote() for _ in range(self.workers)]


def _fetch(reference: Any) -> Any:
    """The result, or the worker's own exception without Ray's wrapping."""
    import ray

    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
