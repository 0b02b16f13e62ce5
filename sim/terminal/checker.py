"""The judge of a schedule. It reads only the input arrays, and shares no code with the engine."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sim.terminal.model import CONGESTION_STEP_S, Future, Terminal

ROUNDING_S = 1e-6


@dataclass(frozen=True)
class Verdict:
    """Tasks, trucks and nodes go by their numbers. A schedule with faults has no measures."""

    faults: list[str]
    crane_idle_s: float = math.nan
    makespan_s: float = math.nan
    empty_travel_s: float = math.nan

    @property
    def feasible(self) -> bool:
        return not self.faults


def check(terminal: Terminal, schedule: np.ndarray, future: Future | None = None) -> Verdict:
    """Of a row for each task, as in `Episode.schedule`. A future also fixes the service times."""
    if faults := list(_unreadable_rows(terminal, schedule)):
        return Verdict(faults)
    empty_s = _empty_drives_s(terminal, schedule)
    faults = [
        *_truck_faults(terminal, schedule, empty_s),
        *_crane_faults(terminal, schedule),
        *(_service_faults(schedule, future) if future else ()),
    ]
    if faults:
        return Verdict(faults)
    idle_s = 0.0
    for crane in range(terminal.cranes):
        if (here := terminal.routes == crane).any():
            starts, ends = schedule["start_s"][here], schedule["end_s"][here]
            idle_s += ends.max() - terminal.nodes["ready_s"][crane] - (ends - starts).sum()
    return Verdict([], float(idle_s), float(schedule["end_s"].max()), sum(empty_s.values()))


def _unreadable_rows(terminal: Terminal, schedule: np.ndarray) -> Iterator[str]:
    if len(schedule) != len(terminal.routes):
        yield f"the schedule has {len(schedule)} rows for {len(terminal.routes)} tasks"
    for task, move in enumerate(schedule):
        if not 0 <= move["truck"] < terminal.trucks:
            yield f"task {task} has no truck of the fleet"
        times = [move["dispatched_s"], *move["start_s"], *move["end_s"]]
        if not all(0 <= time < math.inf for time in times):
            yield f"task {task} has a time outside the shift"


def _rounds(schedule: np.ndarray) -> list[list[int]]:
    """Each truck's tasks, in the order of their dispatch."""
    rounds = defaultdict(list)
    for task in np.lexsort((schedule["decision"], schedule["dispatched_s"])).tolist():
        rounds[schedule["truck"][task]].append(task)
    return list(rounds.values())


def _empty_drives_s(terminal: Terminal, schedule: np.ndarray) -> dict[int, float]:
    drives_s = {}
    for tasks in _rounds(schedule):
        here = terminal.depot
        for task in tasks:
            drives_s[task] = float(terminal.travel_s[here, terminal.routes[task, 0]])
            here = terminal.routes[task, 1]
    return drives_s


def _truck_faults(
    terminal: Terminal, schedule: np.ndarray, empty_s: dict[int, float]
) -> Iterator[str]:
    for tasks in _rounds(schedule):
        for before, task in pairwise(tasks):
            if schedule["dispatched_s"][task] < schedule["end_s"][before, 1] - ROUNDING_S:
                yield f"task {task} is given to a truck that is still busy with task {before}"
    for task, (move, route) in enumerate(zip(schedule, terminal.routes, strict=True)):
        loaded_s = terminal.travel_s[route[0], route[1]]
        arrivals_s = move["dispatched_s"] + empty_s[task], move["end_s"][0] + loaded_s
        for leg, node in enumerate(route):
            if move["start_s"][leg] < arrivals_s[leg] - ROUNDING_S:
                yield f"task {task} is served at node {node} before its truck can be there"
            if move["end_s"][leg] < move["start_s"][leg]:
                yield f"task {task} ends at node {node} before it starts"


def _crane_faults(terminal: Terminal, schedule: np.ndarray) -> Iterator[str]:
    services = defaultdict(list)
    for (task, leg), node in np.ndenumerate(terminal.routes):
        services[node].append((schedule["start_s"][task, leg], schedule["end_s"][task, leg], task))
    for node, own in services.items():
        own.sort()
        if own[0][0] < terminal.nodes["ready_s"][node] - ROUNDING_S:
            yield f"node {node} serves task {own[0][2]} before it is ready"
        for (_, end_s, first), (start_s, _, second) in pairwise(own):
            if start_s < end_s - ROUNDING_S:
                yield f"node {node} serves tasks {first} and {second} at once"
            if node < terminal.cranes and second < first:
                yield f"quay crane {node} serves task {first} before its turn"


def _service_faults(schedule: np.ndarray, future: Future) -> Iterator[str]:
    steps = np.minimum(schedule["start_s"] // CONGESTION_STEP_S, len(future.congestion) - 1)
    actual_s = future.service_s + future.congestion[steps.astype(int)] * future.delay_s
    taken_s = schedule["end_s"] - schedule["start_s"]
    for task, leg in np.argwhere(abs(taken_s - actual_s) > ROUNDING_S):
        yield f"task {task} is served in {taken_s[task, leg]:g} s, not {actual_s[task, leg]:g} s"
