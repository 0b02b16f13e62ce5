"""Why quay cranes stood idle: what the truck that each served next was doing meanwhile."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.terminal.model import DESTINATION, SOURCE, VIA, Terminal

CAUSES = ("no truck sent", "truck driving", "yard queue", "yard pause", "yard lift")
NOT_SENT, DRIVING, YARD_QUEUE, YARD_PAUSE, YARD_LIFT = range(len(CAUSES))

Pauses = dict[int, list[tuple[float, float]]]  # by node


class Wait(NamedTuple):
    crane: int
    start_s: float
    end_s: float
    cause: int
    block: int | None  # where the truck was held


def crane_waits(terminal: Terminal, schedule: np.ndarray) -> list[Wait]:
    """Of a finished shift. Their lengths add up to `crane_idle_s`."""
    pauses: Pauses = defaultdict(list)
    for node, *times_s in terminal.listed_pauses():
        pauses[node].append((times_s[0], times_s[1]))
    origins, waits = _origins(terminal, schedule), []
    for crane in range(terminal.cranes):
        lifts, free_s = np.argwhere(terminal.routes == crane), terminal.nodes["ready_s"][crane]
        for job, leg in lifts[np.argsort(schedule["start_s"][*lifts.T], kind="stable")]:
            move = schedule[job]
            for until_s, cause, block in _journey(terminal, pauses, job, move, origins[job]):
                for start_s, end_s, paused in _split(free_s, until_s, pauses[crane]):
                    if not paused:
                        waits.append(Wait(crane, start_s, end_s, cause, block))
                free_s = max(free_s, until_s)
            free_s = move["end_s"][leg]
    return waits


def _origins(terminal: Terminal, schedule: np.ndarray) -> np.ndarray:
    """By job: where its truck was when it was sent."""
    origins, order = (
        np.full(len(schedule), terminal.depot),
        np.lexsort((schedule["decision"], schedule["truck"])),
    )
    follows = np.diff(schedule["truck"][order]) == 0
    origins[order[1:][follows]] = terminal.routes[order[:-1][follows], DESTINATION]
    return origins


def _journey(
    terminal: Terminal, pauses: Pauses, job: int, move: np.void, here: int
) -> Iterator[tuple[float, int, int | None]]:
    """A truck's stages up to its quay lift: until when each lasts, what it is, and its block."""
    route, left_s = terminal.routes[job], move["dispatched_s"]
    yield left_s, NOT_SENT, None
    for leg in (SOURCE, VIA, DESTINATION):
        if leg >= len(route) or (node := int(route[leg])) == terminal.depot:
            continue
        start_s = move["start_s"][leg]
        if node < terminal.cranes:
            yield start_s, DRIVING, None
            return
        arrive_s = min(start_s, left_s + terminal.travel_s[here, node])
        yield arrive_s, DRIVING, None
        for _, until_s, paused in _split(arrive_s, start_s, pauses[node]):
            yield until_s, YARD_PAUSE if paused else YARD_QUEUE, node
        here, left_s = node, move["end_s"][leg]
        yield left_s, YARD_LIFT, node


def _split(
    from_s: float, to_s: float, pauses: list[tuple[float, float]]
) -> Iterator[tuple[float, float, bool]]:
    """That span in parts, and whether each is a pause."""
    for start_s, end_s in (*pauses, (to_s, to_s)):
        for until_s, paused in ((min(start_s, to_s), False), (min(end_s, to_s), True)):
            if from_s < until_s:
                yield from_s, until_s, paused
                from_s = until_s
        if from_s >= to_s:
            return
