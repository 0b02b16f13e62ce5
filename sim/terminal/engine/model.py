"""The simulator's input as arrays: the `Terminal` that policies know, and the hidden `Future`.

A *node* is a place that a truck can drive to: a quay crane, a yard block with its crane, or the
depot. A job's *route* lists the node of each of its stops, and a *leg* is one such stop.
"""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple, Self, TypeVar

import numpy as np

from data.compiled import ByType, inner_kernel

T = TypeVar("T")
Record = np.record  # one row of a structured array, whose fields a kernel reads as attributes
AnyFuture = tuple[object, ...]  # a `Future`, or another named tuple with a `service_time` kernel

# The legs of a job. Twins are lifted one by one in the yard, so their truck also stops at VIA,
# between its source and its destination.
SOURCE, DESTINATION, VIA = 0, 1, 2
MEAN_SERVICE_S = 120.0
SERVICE_DEVIATIONS_S = (5.0, 10.0, 15.0, 20.0)  # each drawn service has one of these
SERVICE_SPREAD = float(np.sqrt(np.mean(np.square(SERVICE_DEVIATIONS_S)))) / MEAN_SERVICE_S
CONGESTION_STEP_S = 60.0  # congestion is constant within each step

NODE = np.dtype(
    [
        ("ready_s", "f8"),
        ("service_s", "f8"),  # the expected time for which one service holds the truck
        ("rest_s", "f8"),  # the rest of the crane's cycle, after the truck has left
        ("room", "f8"),  # for so many more containers in this block, at the start; may be infinite
        ("spread", "f8"),  # the deviation of service times over their mean
        ("outside_per_s", "f8"),  # the arrival rate of outside trucks at this yard crane
        ("bay_s", "f8"),  # this yard crane's travel from one bay to the next
        ("first_pause", "i4"),  # its pauses are `Terminal.pauses[first_pause:end_pause]`
        ("end_pause", "i4"),
    ]
)
JOB = np.dtype(
    [
        ("vessel", "i4"),
        ("bays", "f4", 3),  # by leg: from 1, or 0 for none
        ("release_s", "f8"),  # its first service cannot start before this
        ("open_legs", "i4"),  # bit k is set if the policy chooses the block of leg k
        ("blocks", "i4"),  # if any is, the row of `Terminal.allowed` with the blocks to choose from
        ("leaves_from", "i4"),  # the node where the container will go next, from 1, or 0 for none
    ]
)
VESSEL = np.dtype([("deadline_s", "f8"), ("jobs", "i8")])  # with no deadline, it is infinite
TRAFFIC = np.dtype(
    [
        ("seed", "i8"),  # of the outside trucks and of each drive's error
        ("drive_error", "f8"),  # the share by which drives take longer than expected, on average
        ("drive_spread", "f8"),  # the standard deviation of one drive, as a share of it
    ]
)


class Terminal(NamedTuple):
    """All that is known before the shift. Quay cranes are the first nodes, and the depot the last.

    Jobs are sorted by work queue: crane c has those from `queue_start[c]` to `queue_start[c + 1]`.
    Any after the last queue go from yard to yard.
    """

    travel_s: np.ndarray  # (from node, to node)
    nodes: np.ndarray  # a NODE record for each node
    depot: int  # its node
    trucks: int  # the size of the fleet
    queue_start: np.ndarray  # each quay crane's first job, and then the end of the last queue
    # (job, leg) -> node. There is a VIA column only if there are twins; other jobs have the depot.
    routes: np.ndarray
    jobs: np.ndarray = np.zeros(0, JOB)  # empty if every field of every job would be 0
    vessels: np.ndarray = np.zeros(0, VESSEL)  # if there are any, every crane's job has one
    pauses: np.ndarray = np.zeros((0, 2))  # each pause's start and end, sorted by node
    swap_window: int = 0  # a quay crane may serve a task so many places before its turn
    allowed: np.ndarray = np.zeros((0, 0), bool)  # (set of blocks, node); empty if no end is open
    plain: Literal[True] | None = None  # only `ShiftBatch.specialised` sets it; see `is_real_shift`

    @property
    def cranes(self) -> int:
        return len(self.queue_start) - 1

    @property
    def quay_jobs(self) -> int:
        """The number of jobs in the work queues, which is the number of decisions in a shift."""
        return int(self.queue_start[-1])

    @property
    def twins(self) -> np.ndarray:
        """For each job, whether it is a twin lift."""
        return (self.routes[:, VIA:] != self.depot).any(axis=1)

    def tasks(self) -> tuple[np.ndarray, np.ndarray]:
        """Each container's job, and the legs at which it is put on its truck and taken off."""
        job = np.repeat(np.arange(len(self.routes)), 1 + self.twins)
        legs = np.tile([SOURCE, DESTINATION], (len(job), 1))
        first = np.flatnonzero(np.diff(job) == 0)
        loads = self.routes[job[first], DESTINATION] < self.cranes
        legs[first[~loads], DESTINATION] = legs[first[loads] + 1, SOURCE] = VIA
        return job, legs

    def with_routes(
        self, routes: np.ndarray, jobs: np.ndarray | None = None
    ) -> tuple["Terminal", np.ndarray]:
        """The terminal with these jobs sorted into work queues, and the order that sorts them."""
        crane = np.minimum(routes.min(axis=1), self.cranes)
        order = np.argsort(crane, kind="stable")
        starts = np.searchsorted(crane[order], np.arange(self.cranes + 1))
        jobs = np.zeros(0, JOB) if jobs is None else jobs[order]
        vessels = self.vessels.copy()
        if len(vessels):
            vessels["jobs"] = np.bincount(jobs["vessel"][: starts[-1]], minlength=len(vessels))
        routes = routes[order].astype(np.uint32)
        return self._replace(queue_start=starts, routes=routes, jobs=jobs, vessels=vessels), order

    @property
    def open_ends(self) -> np.ndarray:
        """By (job, leg), whether the policy chooses the block."""
        if not len(self.allowed):
            return np.zeros(self.routes.shape, bool)
        return self.jobs["open_legs"][:, None] >> np.arange(self.routes.shape[1]) & 1 == 1

    def with_blocks(self, blocks: np.ndarray) -> "Terminal":
        """The terminal whose routes have each job's chosen block at its open ends."""
        routes = np.where(self.open_ends, blocks[:, None], self.routes)
        return self._replace(routes=routes.astype(np.uint32))

    def with_pauses(self, pauses: Iterable[tuple[int, float, float]]) -> "Terminal":
        """The terminal with these pauses, each a node, a start and an end. Overlaps are merged."""
        joined: list[list[float]] = []
        for node, start_s, end_s in sorted(pauses):
            if joined and joined[-1][0] == node and start_s <= joined[-1][2]:
                joined[-1][2] = max(joined[-1][2], end_s)
            else:
                joined.append([node, start_s, end_s])
        rows = np.array(joined, float).reshape(-1, 3)
        nodes = self.nodes.copy()
        bounds = np.searchsorted(rows[:, 0], np.arange(len(nodes) + 1))
        nodes["first_pause"], nodes["end_pause"] = bounds[:-1], bounds[1:]
        return self._replace(nodes=nodes, pauses=rows[:, 1:].copy())

    def listed_pauses(self) -> list[tuple[int, float, float]]:
        """Each pause's node, start and end."""
        counts = self.nodes["end_pause"] - self.nodes["first_pause"]
        nodes = np.repeat(np.arange(len(counts)), counts).tolist()
        return list(zip(nodes, self.pauses[:, 0].tolist(), self.pauses[:, 1].tolist(), strict=True))

    def __reduce__(self) -> tuple[object, ...]:
        return _writable, (Terminal, *self)


class Future(NamedTuple):
    """The times that will happen. Only the engine gets these; no policy does."""

    service_s: np.ndarray  # (job, leg)
    delay_s: np.ndarray  # (job, leg): what full congestion adds
    congestion: np.ndarray  # from 0 to 1, for each CONGESTION_STEP_S of the shift
    traffic: np.ndarray  # one TRAFFIC


@dataclass(frozen=True, eq=False)
class ShiftBatch:
    """Several shifts in one terminal. Their routes and futures are stacked along the first axis."""

    terminal: Terminal
    routes: np.ndarray
    futures: Future
    seeds: np.ndarray  # for a policy's own random draws

    @property
    def size(self) -> int:
        return len(self.seeds)

    def one(self, index: int) -> tuple[Terminal, Future]:
        """The terminal with one shift's routes, and that shift's future."""
        return instance.py_func(self.specialised(), self.routes, self.futures, index)  # type: ignore[attr-defined]

    def specialised(self) -> Terminal:
        """Their terminal, marked as `plain` if it has no part of a real shift. See `is_real_shift`.

        Do not edit the result: kernels would ignore a pause, say, that was added to a plain one.
        """
        terminal, traffic = self.terminal, self.futures.traffic
        parts = (
            len(terminal.jobs) or len(terminal.pauses) or terminal.swap_window,
            terminal.routes.shape != (terminal.quay_jobs, 2),  # twins or yard moves
            terminal.nodes["outside_per_s"].any() or terminal.nodes["rest_s"].any(),
            traffic["drive_error"].any() or traffic["drive_spread"].any(),
        )
        return terminal._replace(plain=None if any(parts) else True)

    def part(self, rows: slice | np.ndarray) -> Self:
        """The shifts that `rows` selects."""
        futures = Future(*(array[rows] for array in self.futures))
        return replace(self, routes=self.routes[rows], futures=futures, seeds=self.seeds[rows])

    def __reduce__(self) -> tuple[object, ...]:
        return _writable, (type(self), *(getattr(self, each.name) for each in fields(self)))


def _writable(kind: Callable[..., T], *parts: object) -> T:
    """Unpickle with copies of the arrays.

    Ray hands its workers read-only arrays, for which numba would compile everything again.
    """
    return kind(*map(copy.deepcopy, parts))


@inner_kernel
def instance(
    shared: Terminal, routes: np.ndarray, futures: Future, index: int
) -> tuple[Terminal, Future]:
    """`ShiftBatch.one`, for kernels."""
    terminal = Terminal(
        shared.travel_s,
        shared.nodes,
        shared.depot,
        shared.trucks,
        shared.queue_start,
        routes[index],
        shared.jobs,
        shared.vessels,
        shared.pauses,
        shared.swap_window,
        shared.allowed,
        shared.plain,
    )
    return terminal, Future(
        futures.service_s[index],
        futures.delay_s[index],
        futures.congestion[index],
        futures.traffic[index],
    )


@inner_kernel
def is_real_shift(terminal: Terminal) -> bool:
    """Whether the terminal may have parts of a real shift, such as vessels, twins or pauses.

    To numba, a terminal whose `plain` is None has another type than one whose `plain` is True. So
    the answer is known while compiling, and a plain terminal runs none of the code behind this
    test.
    """
    return terminal.plain is None


@inner_kernel
def has_pauses(terminal: Terminal) -> bool:
    return terminal.plain is None and len(terminal.pauses) > 0


@inner_kernel
def has_swaps(terminal: Terminal) -> bool:
    return terminal.plain is None and terminal.swap_window > 0


@inner_kernel
def has_open_ends(terminal: Terminal) -> bool:
    return terminal.plain is None and len(terminal.allowed) > 0


@inner_kernel
def has_open_end(terminal: Terminal, job: int) -> bool:
    return has_open_ends(terminal) and terminal.jobs[job].open_legs > 0


@inner_kernel
def stop_of(terminal: Terminal, job: int, leg: int, block: int) -> int:
    """The node of a job's leg, if `block` is chosen for any open end that the job has."""
    if has_open_ends(terminal) and terminal.jobs[job].open_legs >> leg & 1:
        return np.uint32(block)  # type: ignore[return-value]
    return terminal.routes[job, leg]


@inner_kernel
def release_s(terminal: Terminal, job: int) -> float:
    return terminal.jobs[job].release_s if terminal.plain is None and len(terminal.jobs) else 0.0


@inner_kernel
def rest_s(terminal: Terminal, node: int) -> float:
    return terminal.nodes[node].rest_s if terminal.plain is None else 0.0


@inner_kernel
def is_twin(terminal: Terminal, job: int) -> bool:
    routes = terminal.routes
    return terminal.plain is None and routes.shape[1] > VIA and routes[job, VIA] != terminal.depot


@inner_kernel
def changes_vessel(terminal: Terminal, job: int) -> bool:
    """Whether the job after this one is for another vessel."""
    return len(terminal.vessels) > 1 and terminal.jobs[job].vessel != terminal.jobs[job + 1].vessel


@ByType
def service_time(future: AnyFuture, node: Record, job: int, leg: int, now_s: float) -> float:
    """How long a service that starts now at `node`, a NODE record, takes in this future."""
    raise NotImplementedError


@service_time.register(Future)
@inner_kernel
def _actual_time(future: Future, node: Record, job: int, leg: int, now_s: float) -> float:
    last = len(future.congestion) - 1
    step = min(int(now_s * (1 / CONGESTION_STEP_S)), last) if last else 0
    return future.service_s[job, leg] + future.congestion[step] * future.delay_s[job, leg]


duration_s = service_time.call
