"""A SimPy terminal that stands in for the real one, to test a live dispatcher.

Its trucks obey the dispatcher's replies, and send events that may be late, repeated or lost. It
shares no logic with the dispatcher, and counts for itself how often each container moves.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import simpy

from data import random_stream
from sim.terminal import Problem
from sim.terminal.live.shift import Reply

# Sends a named sender's event; one sender's events stay in order.
Post = Callable[[str, Reply], Future[Reply]]
Steps = Generator[simpy.Event, Any, Any]

LATENESS_S = (1.0, 60.0)  # the range of a late event's delay
RETRY_S = 10.0  # until a lost request is sent again
ASK_AGAIN_S = 60.0  # until a truck that got no job asks again
REPAIR_S = 1800.0
SERVICE_DEVIATION = 0.12
LONGEST_SHIFT = 3.0  # times the planned one; a shift that needs longer is stuck


@dataclass(frozen=True)
class Trouble:
    span_s: float  # in which the breakdowns and cancellations fall
    breakdowns: int
    cancellations: int
    faulty_share: float = 0.0  # of the events: late, repeated or lost, in equal parts
    terse: bool = False  # service events name neither task nor node


class Port:
    """A quay crane serves its trucks in the order of dispatch, and a yard crane as they come."""

    def __init__(self, problem: Problem, trouble: Trouble, post: Post, seed: int) -> None:
        self.moves: Counter[str] = Counter()
        self.cancelled: set[str] = set()
        self.idle_s = self.end_s = 0.0
        self.events = self.faults = 0
        self._problem, self._trouble, self._post, self._seed = problem, trouble, post, seed
        self._nodes = {name: node for node, name in enumerate(problem.node_names)}
        self._pauses = defaultdict(list)
        for node, start_s, end_s in problem.terminal.listed_pauses():
            self._pauses[node].append((start_s, end_s))
        self._env = simpy.Environment()
        self._chance = random_stream(seed, "faults")
        self._lines: dict[int, list[str]] = defaultdict(list)
        self._line_moved: dict[int, simpy.Event] = defaultdict(self._env.event)
        self._free_s: dict[int, float] = defaultdict(float)
        self._untouched = dict.fromkeys(problem.task_names)  # no crane has begun on these
        self._withdrawn: set[str] = set()  # tasks being cancelled, which no crane may begin
        self._between_lifts: dict[str, list[str]] = {}  # the tasks of trucks that drive or wait
        self._pending: list[Future[Reply]] = []
        names = [str(number + 1) for number in range(problem.terminal.trucks)]
        self._places = dict.fromkeys(names, problem.terminal.depot)
        self._trucks = {name: self._env.process(self._drive(name)) for name in names}

    def run(self) -> None:
        """Play the shift. The events of one second are sent together, and race each other."""
        rng, trouble = random_stream(self._seed, "trouble"), self._trouble
        for mishap in [self._break] * trouble.breakdowns + [self._cancel] * trouble.cancellations:
            self._env.process(mishap(rng.uniform(0, trouble.span_s), rng.random()))
        while (next_s := self._env.peek()) < LONGEST_SHIFT * trouble.span_s:
            self._env.run(next_s + 1)
            while self._pending:
                self._pending.pop().result()

    @property
    def misplaced(self) -> int:
        """Containers that did not move exactly once, or that moved though cancelled."""
        tasks = self._problem.task_names
        return sum(self.moves[task] != (task not in self.cancelled) for task in tasks)

    def _drive(self, truck: str) -> Steps:
        """A truck's process: ask for work and do it, until the shift is over."""
        finished = None  # its last delivered task
        orders: Reply = {}
        has_news = False  # whether it has yet to tell the dispatcher of that delivery
        while has_news or orders.get("task") or self._has_work:
            if not orders.get("task"):
                node = self._problem.node_names[self._places[truck]]
                reply = yield from self._ask(
                    "truck_idle", truck=truck, node=node, finished=finished
                )
                has_news = False
                orders = reply.get("holds", reply)
                if not orders.get("task"):
                    yield self._env.timeout(ASK_AGAIN_S)
                    continue
            stops = list(orders["stops"])
            try:
                yield from self._work(truck, orders, stops)
                finished, orders, has_news = orders["task"], {}, True
            except simpy.Interrupt as interrupt:
                self._leave_lines(truck)
                all_stops = 3 if "twin" in orders else 2
                done = {"task": orders["task"], "services_done": all_stops - len(stops)}
                orders = {}
                if interrupt.cause == "breakdown":
                    yield from self._ask("truck_broke_down", truck=truck, **done)
                    yield self._env.timeout(REPAIR_S)
                    self._places[truck] = self._problem.terminal.depot
                    orders = yield from self._ask("truck_in", truck=truck)

    @property
    def _has_work(self) -> bool:
        return len(self.moves) + len(self.cancelled) < len(self._problem.task_names)

    def _work(self, truck: str, orders: Reply, stops: list[str]) -> Steps:
        """Drive to each stop and be served there. Each is removed from `stops` once it is done."""
        env, terminal = self._env, self._problem.terminal
        tasks = [orders["task"]]
        if "twin" in orders:
            tasks.append(orders["twin"]["task"])
        crane = min(self._nodes[stop] for stop in stops)
        if crane < terminal.cranes:
            self._lines[crane].append(truck)
        while stops:
            node = self._nodes[stops[0]]
            self._between_lifts[truck] = tasks
            yield env.timeout(terminal.travel_s[self._places[truck], node])
            self._places[truck] = node
            if node >= terminal.cranes:
                self._lines[node].append(truck)
            while self._lines[node][0] != truck or self._withdrawn.intersection(tasks):
                yield self._line_moved[node]
            for start_s, end_s in self._pauses[node]:
                if start_s <= env.now < end_s:
                    yield env.timeout(end_s - env.now)
            if self._withdrawn.intersection(tasks):
                yield env.event()  # until it is called back
            del self._between_lifts[truck]
            yield from self._lift(truck, tasks, node, len(stops))
            stops.pop(0)
        self.moves.update(tasks)
        self.end_s = env.now

    def _lift(self, truck: str, tasks: list[str], node: int, stops_left: int) -> Steps:
        env, terminal, since_s = self._env, self._problem.terminal, self._free_s[node]
        for task in tasks:
            self._untouched.pop(task, None)
        if node < terminal.cranes:
            paused = (min(end, env.now) - max(start, since_s) for start, end in self._pauses[node])
            self.idle_s += env.now - since_s - sum(max(0.0, each_s) for each_s in paused)
        about = {"truck": truck}
        if not self._trouble.terse:
            about |= {"task": tasks[0], "node": self._problem.node_names[node]}
        share = random_stream(self._seed, tasks[0], stops_left).lognormal(0, SERVICE_DEVIATION)
        self._report("service_started", **about)
        yield env.timeout(share * terminal.nodes[node]["service_s"])
        self._report("service_ended", **about)
        self._free_s[node] = env.now
        self._leave_lines(truck, node)

    def _leave_lines(self, truck: str, *nodes: int) -> None:
        for node in nodes or list(self._lines):
            if truck in self._lines[node]:
                self._lines[node].remove(truck)
                self._line_moved.pop(node, self._env.event()).succeed()

    def _break(self, time_s: float, draw: float) -> Steps:
        yield self._env.timeout(time_s)
        if trucks := sorted(self._between_lifts):
            self._stop(trucks[int(draw * len(trucks))], "breakdown")

    def _cancel(self, time_s: float, draw: float) -> Steps:
        """Cancel a task. Half of the time, it is one that a truck is already on its way to."""
        yield self._env.timeout(time_s)
        fetched = [tasks[-1] for tasks in self._between_lifts.values()]
        pool = [task for task in fetched if task in self._untouched] if draw < 0.5 else []
        pool = pool or list(self._untouched)
        if pool:
            task = pool[int(2 * draw % 1 * len(pool))]
            del self._untouched[task]
            self._withdrawn.add(task)
            if (yield from self._ask("task_cancelled", task=task))["ok"]:
                self.cancelled.add(task)
            for truck in [each for each, tasks in self._between_lifts.items() if task in tasks]:
                self._stop(truck, "called back")

    def _stop(self, truck: str, cause: str) -> None:
        del self._between_lifts[truck]
        self._trucks[truck].interrupt(cause)

    def _report(self, event: str, **fields: object) -> None:
        """Send an event without waiting for its reply, so that a lost one stays lost."""
        message, fault = self._new(event, fields)
        if fault in (None, "repeated"):
            self._pending.append(self._send(message))
        if fault in ("late", "repeated"):
            self._send_later(message)

    def _ask(self, event: str, **fields: object) -> Steps:
        """Send an event and return its reply, trying again if either of them is lost."""
        message, fault = self._new(event, fields)
        if fault == "repeated":
            self._send_later(message)
        elif fault == "late":
            yield self._env.timeout(self._chance.uniform(*LATENESS_S))
        elif fault == "lost":
            if self._chance.random() < 0.5:
                self._send(message).result()
            yield self._env.timeout(RETRY_S)
            if event == "truck_idle":
                message = message | {"time_s": self._env.now}
        reply = self._send(message).result()
        return reply.get("first_reply", reply)

    def _new(self, event: str, fields: Reply) -> tuple[Reply, str | None]:
        """An event, and the fault that is drawn for it, if any."""
        is_faulty = self._chance.random() < self._trouble.faulty_share
        self.events += 1
        self.faults += is_faulty
        fault = str(self._chance.choice(["late", "repeated", "lost"])) if is_faulty else None
        return {"event": event, "time_s": float(self._env.now), **fields}, fault

    def _send_later(self, message: Reply) -> None:
        later = self._env.timeout(self._chance.uniform(*LATENESS_S))
        later.callbacks.append(lambda _: self._pending.append(self._send(message)))

    def _send(self, message: Reply) -> Future[Reply]:
        return self._post(message.get("truck", "0"), message)
