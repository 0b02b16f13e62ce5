"""A slow and obvious SimPy model of a real shift, which replays the choices that it is given.

No product code uses it. Of the engine it takes the input arrays, and the random draws of `traffic`.
Here each crane and each gate is a process, and outside trucks really queue.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from itertools import count, groupby, pairwise
from typing import Any

import simpy

from sim.terminal.engine.model import DESTINATION, SOURCE, VIA, Future, Terminal
from sim.terminal.engine.traffic import drive_time_ratio, outside_truck

Process = Generator[Any, Any, None]


@dataclass(eq=False)
class _Visit:
    """A truck at a crane. One from outside has no job, and brings its service time."""

    done: simpy.Event
    job: int = -1
    legs: list[int] = field(default_factory=list)  # the lifts that it still needs here
    outside_s: float = 0.0


class SimpyShift:
    def __init__(self, terminal: Terminal, future: Future, choices: Iterable[int]) -> None:
        """`choices` are the jobs, in the order in which trucks that ask get them."""
        self.env = env = simpy.Environment()
        self.terminal, self.future, self.choices = terminal, future, iter(choices)
        self.unserved = [list(range(a, b)) for a, b in pairwise(terminal.queue_start)]
        self.lines: list[list[_Visit]] = [[] for _ in terminal.nodes]
        self.bells = [env.event() for _ in terminal.nodes]
        self.bays = [0.0] * len(terminal.nodes)
        self.dispatches: dict[int, tuple[int, float]] = {}  # by job: its truck, and when
        self.services: dict[tuple[int, int], tuple[float, float]] = {}  # by job and leg
        self.crane_idle_s = 0.0
        for node in range(terminal.depot):
            env.process(self._crane(node))
            if terminal.nodes["outside_per_s"][node]:
                env.process(self._gate(node))
        env.run(env.all_of([env.process(self._truck(each)) for each in range(terminal.trucks)]))

    def _truck(self, truck: int) -> Process:
        env, here = self.env, self.terminal.depot
        for job in self.choices:
            self.dispatches[job] = truck, env.now
            route = self.terminal.routes[job]
            stops = [SOURCE, VIA, DESTINATION] if self._lifts(job) == 2 else [SOURCE, DESTINATION]
            for node, lifts in groupby(stops, route.__getitem__):
                visit = _Visit(env.event(), job, list(lifts))
                share = drive_time_ratio(self.future.traffic[0], job, visit.legs[0])
                yield env.timeout(share * self.terminal.travel_s[here, node])
                here = node
                self._join(node, visit)
                yield visit.done

    def _gate(self, node: int) -> Process:
        record, seed = self.terminal.nodes[node], self.future.traffic[0]["seed"]
        yield self.env.timeout(record["ready_s"])
        for number in count():
            gap_s, service_s = outside_truck(seed, node, record, number)
            yield self.env.timeout(gap_s)
            self._join(node, _Visit(self.env.event(), outside_s=service_s))

    def _join(self, node: int, visit: _Visit) -> None:
        self.lines[node].append(visit)
        if not self.bells[node].triggered:
            self.bells[node].succeed()

    def _crane(self, node: int) -> Process:
        env, terminal = self.env, self.terminal
        pauses = [(start, end) for at, start, end in terminal.listed_pauses() if at == node]
        yield env.timeout(terminal.nodes["ready_s"][node])
        while node >= terminal.cranes or self.unserved[node]:
            now_s = env.now
            if ends_s := [end for start, end in pauses if start <= now_s < end]:
                yield env.timeout(ends_s[0] - now_s)
            elif visit := self._next(node):
                yield from self._serve(node, visit)
            else:
                self.bells[node] = env.event()
                breaks = [env.timeout(start - now_s) for start, _ in pauses if start > now_s]
                yield env.any_of([self.bells[node], *breaks[:1]])
                self.crane_idle_s += (env.now - now_s) * (node < terminal.cranes)

    def _next(self, node: int) -> _Visit | None:
        """The yard serves who came first, and the quay the first job that is within the window."""
        line = self.lines[node]
        if node >= self.terminal.cranes or not line:
            return next(iter(line), None)
        visit = min(line, key=lambda each: each.job)
        turn = self.unserved[node][0]
        places = sum(map(self._lifts, range(turn, visit.job)))
        vessels = set(self.terminal.jobs["vessel"][turn : visit.job + 1])
        return visit if places <= self.terminal.swap_window and len(vessels) < 2 else None

    def _serve(self, node: int, visit: _Visit) -> Process:
        env, future, job = self.env, self.future, visit.job
        if visit.outside_s:
            yield env.timeout(visit.outside_s)
        else:
            start_s, leg = env.now, visit.legs.pop(0)
            congestion = future.congestion[min(int(start_s // 60), len(future.congestion) - 1)]
            lift_s = future.service_s[job, leg] + congestion * future.delay_s[job, leg]
            yield env.timeout(lift_s + self._gantry_s(node, job, leg))
            self.services[job, leg] = start_s, env.now
            if node < self.terminal.cranes:
                self.unserved[node].remove(job)
        if not visit.legs:
            self.lines[node].remove(visit)
            visit.done.succeed()

    def _gantry_s(self, node: int, job: int, leg: int) -> float:
        jobs, was = self.terminal.jobs, self.bays[node]
        if node < self.terminal.cranes or not len(jobs) or not jobs["bays"][job, leg]:
            return 0.0
        self.bays[node] = float(jobs["bays"][job, leg])
        return self.terminal.nodes["bay_s"][node] * abs(self.bays[node] - was) if was else 0.0

    def _lifts(self, job: int) -> int:
        """At the yard: one for each container."""
        return int((self.terminal.routes[job] != self.terminal.depot).sum()) - 1
