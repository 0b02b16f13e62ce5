"""A slow and obvious SimPy model of a plain terminal.

The tests compare the engine with it, and `heuray bench` measures the engine's speed against it. It
shares nothing with the engine but the input arrays. The tests have a second model for the parts of
a real shift, so that this baseline is not slowed by parts that the benchmark lacks.
"""

from collections.abc import Callable, Generator
from itertools import pairwise

import simpy

from sim.terminal.engine.model import Future, Terminal
from sim.terminal.policies.mch import Mch

Rule = Callable[["SimpyTerminal", int], int]  # picks a work queue for a truck at the given node
Process = Generator[simpy.Event, None, None]


class SimpyTerminal:
    """Plays the whole shift as it is constructed, and leaves the schedule in `moves`."""

    def __init__(self, terminal: Terminal, future: Future, rule: Rule) -> None:
        self.env = simpy.Environment()
        self.rule, self.depot = rule, terminal.depot
        self.travel_s, self.routes = terminal.travel_s.tolist(), terminal.routes.tolist()
        self.service_s, self.delay_s, self.congestion = (array.tolist() for array in future[:3])
        self.ready_s = terminal.nodes["ready_s"].tolist()
        self.expected_s = terminal.nodes["service_s"].tolist()
        bounds = terminal.queue_start.tolist()
        self.queues = [list(range(a, b)) for a, b in pairwise(bounds)]
        self.yard_cranes = [simpy.Resource(self.env) for _ in terminal.nodes]
        self.last_move: list[simpy.Event] = [
            self.env.timeout(self.ready_s[c]) for c in range(terminal.cranes)
        ]
        self.assigned, self.arrived = [0] * terminal.cranes, [0] * terminal.cranes
        self.pace = 1.0
        self.moves: dict[int, list[float]] = {}  # truck, dispatch, then each leg's start and end
        for truck in range(terminal.trucks):
            self.env.process(self._work(truck))
        self.env.run()

    def _work(self, truck: int) -> Process:
        here = self.depot
        while any(self.queues):
            crane = self.rule(self, here)
            task = self.queues[crane].pop(0)
            self.moves[task] = [truck, self.env.now]
            self.assigned[crane] += 1
            move_before, own_move = self.last_move[crane], self.env.event()
            self.last_move[crane] = own_move
            for leg, node in enumerate(self.routes[task]):
                yield self.env.timeout(self.travel_s[here][node])
                here = node
                if node == crane:
                    self.arrived[crane] += 1
                    yield move_before
                    yield from self._serve(task, leg, node)
                    self.arrived[crane] -= 1
                    self.assigned[crane] -= 1
                    own_move.succeed()
                else:
                    if self.env.now < self.ready_s[node]:
                        yield self.env.timeout(self.ready_s[node] - self.env.now)
                    with self.yard_cranes[node].request() as turn:
                        yield turn
                        yield from self._serve(task, leg, node)

    def _serve(self, task: int, leg: int, node: int) -> Process:
        start_s = self.env.now
        congestion = self.congestion[min(int(start_s // 60), len(self.congestion) - 1)]
        yield self.env.timeout(self.service_s[task][leg] + congestion * self.delay_s[task][leg])
        self.moves[task] += [start_s, self.env.now]
        self.pace += ((self.env.now - start_s) / self.expected_s[node] - self.pace) / 12


def mch_rule(mch: Mch) -> Rule:
    """Algorithm 7 of the thesis, written out plainly."""

    def score(model: SimpyTerminal, here: int, crane: int) -> float:
        distance = model.travel_s[here][model.routes[model.queues[crane][0]][0]]
        trucks = (model.assigned if mch.counts_assigned else model.arrived)[crane]
        moves_left = len(model.queues[crane]) + model.assigned[crane]
        demand = min(moves_left, int(600 / (model.expected_s[crane] * model.pace)))
        value = distance * (trucks - mch.priorities[crane] if trucks < demand else demand)
        return value + (200_000 if model.assigned[crane] >= mch.limit else 0)

    def rule(model: SimpyTerminal, here: int) -> int:
        open_queues = (crane for crane, queue in enumerate(model.queues) if queue)
        return min(open_queues, key=lambda crane: score(model, here, crane))

    return rule
