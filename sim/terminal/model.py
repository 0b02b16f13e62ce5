"""The problem as arrays, in two halves: what a dispatcher may know, and what it may not."""

import copy
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from data.compiled import ByType, inner_kernel

SOURCE, DESTINATION = 0, 1  # the two legs of a task
MEAN_SERVICE_S = 120.0
SERVICE_DEVIATIONS_S = (5.0, 10.0, 15.0, 20.0)
SERVICE_SPREAD = float(np.sqrt(np.mean(np.square(SERVICE_DEVIATIONS_S)))) / MEAN_SERVICE_S
CONGESTION_STEP_S = 60.0

# `service_s` is the expected service time and `spread` its deviation over its mean.
NODE = np.dtype([("ready_s", "f8"), ("service_s", "f8"), ("spread", "f8")])


class Terminal(NamedTuple):
    """All that is known before the shift. Quay cranes are the first nodes.

    Tasks are sorted by work queue: crane c has those from `queue_start[c]` to `queue_start[c + 1]`.
    """

    travel_s: np.ndarray  # (from node, to node)
    nodes: np.ndarray  # of NODE
    depot: int
    trucks: int
    queue_start: np.ndarray
    routes: np.ndarray  # (task, leg) -> node

    @property
    def cranes(self) -> int:
        return len(self.queue_start) - 1

    def with_routes(self, routes: np.ndarray) -> tuple["Terminal", np.ndarray]:
        """The terminal with these tasks sorted into work queues, and the order that sorts them."""
        crane = routes.min(axis=1)
        order = np.argsort(crane, kind="stable")
        starts = np.searchsorted(crane[order], np.arange(self.cranes + 1))
        return self._replace(queue_start=starts, routes=routes[order].astype(np.uint32)), order

    def __reduce__(self) -> tuple[Any, ...]:
        return _writable, (Terminal, *self)


class Future(NamedTuple):
    """The service times that will happen. Only the engine gets these; no policy does."""

    service_s: np.ndarray  # (task, leg)
    delay_s: np.ndarray  # (task, leg): what full congestion adds
    congestion: np.ndarray  # from 0 to 1, for each CONGESTION_STEP_S of the shift


@dataclass(frozen=True, eq=False)
class Instances:
    """Shifts in one terminal, each with its own tasks and future along the first axis."""

    terminal: Terminal
    routes: np.ndarray
    futures: Future
    seeds: np.ndarray  # for a policy's own random draws

    @property
    def size(self) -> int:
        return len(self.seeds)

    def one(self, index: int) -> tuple[Terminal, Future]:
        return instance.py_func(self.terminal, self.routes, self.futures, index)  # type: ignore[attr-defined]

    def part(self, rows: slice | np.ndarray) -> Self:
        futures = Future(*(array[rows] for array in self.futures))
        return replace(self, routes=self.routes[rows], futures=futures, seeds=self.seeds[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return _writable, (type(self), *(getattr(self, each.name) for each in fields(self)))


def _writable(kind: type, *parts: Any) -> Any:
    """Ray hands workers read-only arrays, for which numba would compile everything again."""
    return kind(*map(copy.deepcopy, parts))


@inner_kernel
def instance(
    shared: Terminal, routes: np.ndarray, futures: Future, index: int
) -> tuple[Terminal, Future]:
    terminal = Terminal(
        shared.travel_s,
        shared.nodes,
        shared.depot,
        shared.trucks,
        shared.queue_start,
        routes[index],
    )
    future = Future(futures.service_s[index], futures.delay_s[index], futures.congestion[index])
    return terminal, future


@ByType
def service_time(future: Any, node: Any, task: int, leg: int, now_s: float) -> float:
    """How long a service that starts now at `node`, a NODE record, takes in this future."""
    raise NotImplementedError


@service_time.register(Future)
@inner_kernel
def _actual_time(future: Future, node: Any, task: int, leg: int, now_s: float) -> float:
    step = min(int(now_s * (1 / CONGESTION_STEP_S)), len(future.congestion) - 1)
    return future.service_s[task, leg] + future.congestion[step] * future.delay_s[task, leg]


duration_s = service_time.call
