"""The simulator's state, with what a real shift adds: names, and what has been heard so far."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from data import InputError
from data.errors import one_of
from sim.terminal.engine.model import DESTINATION, JOB, SOURCE, VIA, Terminal
from sim.terminal.engine.state import NONE, State, new_state
from sim.terminal.files.clock import Clock
from sim.terminal.open_ends import Blocks
from sim.terminal.problem import Problem

Reply = dict[str, Any]  # a JSON object
Reason = str | dict[str, Any]  # why a truck got its job: a sentence, or the policy's figures
Pause = tuple[int, float, float]  # node, start and end

# What is known from one truck's reports.
REPORTS = np.dtype(
    [
        ("heard_s", "f8"),  # the time of the truck's latest event
        ("settled_s", "f8"),  # every service of it that ended by then is accounted for
        ("begun", "?"),  # it has reported a service of this job
        ("timed", "?"),  # the start of the service under way is known
    ]
)


class Task(NamedTuple):
    name: str
    source: int
    destination: int
    source_bay: float = 0.0
    destination_bay: float = 0.0
    release_s: float = 0.0
    open_end: int | None = None  # SOURCE or DESTINATION. That end has one of the `blocks`
    blocks: Blocks = ()
    leaves_from: int = 0  # as in JOB


class News(NamedTuple):
    """An event that the board lists."""

    time_s: float
    text: str
    needs_manager: bool


class Load(NamedTuple):
    """A container that is stranded on a truck which has broken down."""

    truck: str
    leg: int  # the stop that it must go to next
    to_quay_s: float  # the expected time from there to its quay crane
    kept: bool  # no other truck fetches it, unless a `task_reassigned` event says so


class Stop(NamedTuple):
    """A crane's unplanned stop."""

    start_s: float
    until_s: float | None  # None if no end was announced


@dataclass
class LiveShift:
    """All that is known about a running shift."""

    terminal: Terminal  # an event may replace it, and never changes it in place
    state: State
    reports: np.ndarray  # of REPORTS, by truck
    node_names: list[str]
    job_names: tuple[tuple[str, ...], ...]  # of each job's tasks
    truck_names: list[str]
    vessel_names: list[str] = field(default_factory=list)
    clock: Clock | None = None
    # Trucks that go out of service when their jobs end, and those that asked and got no job.
    leaving: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    broken: dict[str, float] = field(default_factory=dict)  # by truck: when it broke down
    stranded: dict[str, Load] = field(default_factory=dict)  # by the job's first task
    takes_over: dict[str, str] = field(default_factory=dict)  # by truck: whose load it fetches
    cancelled: tuple[str, ...] = ()  # the latest such tasks
    cancelled_count: int = 0
    # The latest finished tasks that `archive` has dropped, as an ordered set. It is never edited.
    dropped: Mapping[str, None] = field(default_factory=dict)
    dropped_by_queue: list[int] = field(default_factory=list)  # how many in all; empty if none
    news: tuple[News, ...] = ()
    pauses: list[Pause] = field(default_factory=list)  # the planned ones, and past stops
    stopped: dict[str, Stop] = field(default_factory=dict)  # by crane
    resumed: dict[str, float] = field(default_factory=dict)  # by crane: when it last resumed
    # The sender and the time of each recent event whose time was doubted. See `timekeeping`.
    doubts: list[tuple[str, float]] = field(default_factory=list)
    # By crane that had no work: the time claimed by the doubted event that gave it some.
    doubted_work: dict[str, float] = field(default_factory=dict)
    # The latest jump of the clock: its start, its end, and the cranes' idle time before it.
    leap: tuple[float, float, float] | None = None
    # The recent replies as JSON, by the fingerprints of their events and oldest first.
    answered: dict[str, str] = field(default_factory=dict)

    @classmethod
    def start(cls, problem: Problem, seed: int) -> Self:
        """The shift before its first event. Trucks are named from 1, as in a schedule."""
        terminal = problem.terminal
        return cls(
            terminal,
            new_state(terminal, problem.replay(1, seed).seeds[0]),
            new_reports(terminal.trucks),
            problem.node_names,
            by_job(terminal, problem.task_names),
            [str(number + 1) for number in range(terminal.trucks)],
            list(problem.vessel_names),
            problem.clock,
            pauses=terminal.listed_pauses(),
        )

    def rehearsal(self) -> tuple[Terminal, State]:
        """A made-up moment with one truck and a task for each crane, on which to load kernels."""
        cranes = self.terminal.cranes
        routes = np.array([(crane, cranes) for crane in range(cranes)])
        terminal = self.terminal._replace(
            trucks=1, vessels=self.terminal.vessels[:0], allowed=self.terminal.allowed[:0]
        )
        terminal = terminal.with_routes(routes)[0]
        state = new_state(terminal)
        state.clock["truck"] = 0
        return terminal, state

    def copy(self) -> Self:
        """A copy on which an event can be tried without changing this shift."""
        twin = copy(self)
        for name, part in vars(self).items():
            if isinstance(part, list | dict | np.ndarray) and name != "dropped":
                setattr(twin, name, part.copy())
        twin.state = State(*(rows.copy() for rows in self.state))
        return twin

    @property
    def now_s(self) -> float:
        return float(self.state.clock[0]["now_s"])

    @now_s.setter
    def now_s(self, time_s: float) -> None:
        self.state.clock["now_s"] = time_s

    @contextmanager
    def at_time(self, time_s: float) -> Iterator[None]:
        """Set the clock to another time for a moment, to book something that happened then."""
        now_s = self.now_s
        self.now_s = time_s
        try:
            yield
        finally:
            self.now_s = now_s

    @property
    def task_names(self) -> list[str]:
        return [name for names in self.job_names for name in names]

    @property
    def yard_moves_left(self) -> int:
        return len(self.job_names) - self.terminal.quay_jobs - self.state.clock[0]["yard_moves"]

    def truck(self, name: str) -> int:
        """The number of a truck that is in service."""
        if name in self.broken:
            raise InputError(f"truck {name} is not in service, since it has broken down")
        if name not in self.truck_names:
            raise InputError(f"truck {name} is not in service; a truck joins with truck_in")
        return self.truck_names.index(name)

    def node(self, name: str) -> int:
        return self.node_names.index(one_of("node", self.node_names)(name))

    def job(self, task: str) -> int:
        """The number of the job that holds this task."""
        for job, names in enumerate(self.job_names):
            if task in names:
                return job
        cause = "has been cancelled" if task in self.cancelled else "is not known"
        if task in self.dropped:
            cause = "is already done"
        raise InputError(f"task {task!r} {cause}")

    def holder(self, job: int) -> int:
        """The truck that has this job, or NONE."""
        holders = np.flatnonzero(self.state.trucks["job"] == job)
        return int(holders[0]) if len(holders) else NONE

    def expected_s(self, node: int) -> float:
        return float(self.terminal.nodes[node]["service_s"] * self.state.clock[0]["pace"])

    def cycle_s(self, node: int) -> float:
        return self.expected_s(node) + float(self.terminal.nodes[node]["rest_s"])

    def legs(self, job: int) -> list[int]:
        """The job's legs, in the order in which a truck drives them."""
        twins = len(self.job_names[job]) > 1
        return [SOURCE, VIA, DESTINATION] if twins else [SOURCE, DESTINATION]

    def tasks(self, job: int) -> list[Task]:
        terminal, names = self.terminal, self.job_names[job]
        route = terminal.routes[job].tolist()
        details = terminal.jobs[job] if len(terminal.jobs) else np.zeros(1, JOB)[0]
        bays, open_legs = details["bays"].tolist(), int(details["open_legs"])
        open_end: int | None = None
        blocks: Blocks = ()
        if open_legs:
            open_end = DESTINATION if open_legs >> DESTINATION & 1 else SOURCE
            blocks = tuple(np.flatnonzero(terminal.allowed[details["blocks"]]).tolist())
        shared = float(details["release_s"]), open_end, blocks, int(details["leaves_from"])
        ends = task_legs(len(names), loads=route[DESTINATION] < terminal.cranes)
        return [
            Task(name, route[on], route[off], bays[on], bays[off], *shared)
            for name, (on, off) in zip(names, ends, strict=True)
        ]

    def orders(self, truck_id: int) -> Reply:
        """What a truck that has a job is to do."""
        job, leg = self.state.trucks[truck_id][["job", "leg"]].item()
        names, legs = self.node_names, self.legs(job)
        tasks = [
            {
                "task": each.name,
                "source": names[each.source],
                "destination": names[each.destination],
            }
            for each in self.tasks(job)
        ]
        orders: Reply = dict(tasks[0])
        if len(tasks) > 1:
            orders["twin"] = tasks[1]
        legs_left = legs[legs.index(leg) :]
        orders["stops"] = [names[node] for node in self.terminal.routes[job, legs_left]]
        release_s = float(self.terminal.jobs["release_s"][job]) if len(self.terminal.jobs) else 0.0
        if release_s > self.now_s:
            orders["release_s"] = release_s
        giver = self.takes_over.get(self.truck_names[truck_id])
        if giver:
            orders["from_truck"] = giver
        return orders

    def set_trucks(self, trucks: np.ndarray, reports: np.ndarray) -> None:
        self.state = self.state._replace(trucks=trucks)
        self.reports = reports
        self.terminal = self.terminal._replace(trucks=len(trucks))

    def remove_truck(self, truck_id: int) -> None:
        """Remove a truck that has no job. The trucks after it move up by one number."""
        name = self.truck_names.pop(truck_id)
        self.leaving = [each for each in self.leaving if each != name]
        self.waiting = [each for each in self.waiting if each != name]
        self.set_trucks(np.delete(self.state.trucks, truck_id), np.delete(self.reports, truck_id))
        trucks, cranes, stations = self.state.trucks, self.state.cranes, self.state.stations
        for links in (trucks["behind"], cranes["first"], cranes["last"], stations["truck"]):
            links[links > truck_id] -= 1


def task_legs(tasks: int, loads: bool) -> list[tuple[int, int]]:
    """Where each of a job's containers is put on its truck, and taken off."""
    if tasks == 1:
        return [(SOURCE, DESTINATION)]
    if loads:
        return [(SOURCE, DESTINATION), (VIA, DESTINATION)]
    return [(SOURCE, VIA), (SOURCE, DESTINATION)]


def by_job(terminal: Terminal, task_names: list[str]) -> tuple[tuple[str, ...], ...]:
    """Group the names of the tasks by their jobs: two for a twin lift, and otherwise one."""
    names = iter(task_names)
    return tuple(
        (next(names), next(names)) if twins else (next(names),) for twins in terminal.twins
    )


def new_reports(trucks: int, heard_s: float = 0.0) -> np.ndarray:
    reports = np.zeros(trucks, REPORTS)
    reports["heard_s"], reports["settled_s"] = heard_s, -1.0
    return reports
