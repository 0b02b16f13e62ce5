"""Why quay cranes stood idle: each wait in a schedule, with its cause.

A crane waits for its next truck. The time that this truck lost in the yard, since it last left the
quay, is blamed on the yard. The rest of the wait would have happened anyway, because the truck was
sent too late. So if a crane waits 100 s for a truck that queued 30 s at a block, then 70 s are
"truck sent late" and 30 s are "yard queue".
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.terminal.engine.model import DESTINATION, SOURCE, VIA, Terminal

CAUSES = ("first truck", "truck sent late", "yard queue", "yard pause", "task not released")
FIRST_TRUCK, SENT_LATE, YARD_QUEUE, YARD_PAUSE, UNRELEASED = range(len(CAUSES))

Pauses = dict[int, list[tuple[float, float]]]  # by node


class Wait(NamedTuple):
    crane: int
    start_s: float
    end_s: float
    cause: int  # an index into CAUSES
    block: int | None  # where the truck was held up, if the yard is the cause


class _Hold(NamedTuple):
    """Time that a truck lost at a yard block, or in waiting for its task."""

    lost_s: float
    cause: int
    block: int | None


def crane_waits(terminal: Terminal, schedule: np.ndarray) -> list[Wait]:
    """The waits of a finished shift. Their lengths add up to `crane_idle_s`."""
    pauses: Pauses = defaultdict(list)
    for node, start_s, end_s in terminal.listed_pauses():
        pauses[node].append((start_s, end_s))
    journeys = _journeys(terminal, schedule, pauses)
    waits = []
    for crane in range(terminal.cranes):
        free_s = terminal.nodes["ready_s"][crane]
        lifts = np.argwhere(terminal.routes == crane)
        lifts = lifts[np.argsort(schedule["start_s"][*lifts.T], kind="stable")]
        for number, (job, leg) in enumerate(lifts):
            move = schedule[job]
            arrive_s, holds = journeys[job]
            # Lay the truck's holds end to end, so that the last one ends at its arrival. What comes
            # before them is the wait that the yard did not cause.
            ends_s = arrive_s - np.cumsum([0, *(hold.lost_s for hold in holds[::-1])])[::-1]
            ends_s[-1] = move["start_s"][leg]
            reasons: list[tuple[int, int | None]] = [(SENT_LATE if number else FIRST_TRUCK, None)]
            reasons += [(hold.cause, hold.block) for hold in holds]
            for until_s, (cause, block) in zip(ends_s.tolist(), reasons, strict=True):
                for start_s, end_s, paused in _split(free_s, until_s, pauses[crane]):
                    if not paused:
                        waits.append(Wait(crane, start_s, end_s, cause, block))
                free_s = max(free_s, until_s)
            free_s = move["end_s"][leg] + terminal.nodes["rest_s"][crane]
    return waits


def _journeys(
    terminal: Terminal, schedule: np.ndarray, pauses: Pauses
) -> dict[int, tuple[float, list[_Hold]]]:
    """For each job: when its truck reached the quay, and its holds since it was last there."""
    journeys = {}
    places = [terminal.depot] * terminal.trucks
    holds: dict[int, list[_Hold]] = defaultdict(list)
    for job in np.argsort(schedule["decision"]).tolist():
        route, move = terminal.routes[job], schedule[job]
        truck, left_s = int(move["truck"]), move["dispatched_s"]
        for leg in (SOURCE, VIA, DESTINATION):
            if leg >= len(route) or route[leg] == terminal.depot:  # only twins stop at VIA
                continue
            node = int(route[leg])
            start_s = move["start_s"][leg]
            arrive_s = min(start_s, left_s + terminal.travel_s[places[truck], node])
            early_s = terminal.jobs["release_s"][job] - arrive_s if len(terminal.jobs) else 0.0
            if early_s > 0:
                holds[truck].append(_Hold(early_s, UNRELEASED, None))
                arrive_s += early_s
            if node < terminal.cranes:
                journeys[job] = arrive_s, holds.pop(truck, [])
            else:
                holds[truck] += [
                    _Hold(to_s - from_s, YARD_PAUSE if paused else YARD_QUEUE, node)
                    for from_s, to_s, paused in _split(arrive_s, start_s, pauses[node])
                ]
            places[truck], left_s = node, move["end_s"][leg]
    return journeys


def _split(
    from_s: float, to_s: float, pauses: list[tuple[float, float]]
) -> Iterator[tuple[float, float, bool]]:
    """Cut a span of time at the pauses. Yields each part's start and end, and if it is a pause."""
    for start_s, end_s in (*pauses, (to_s, to_s)):
        for until_s, paused in ((min(start_s, to_s), False), (min(end_s, to_s), True)):
            if from_s < until_s:
                yield from_s, until_s, paused
                from_s = until_s
        if from_s >= to_s:
            return
