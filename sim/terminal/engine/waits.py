"""Why quay cranes stood idle.

As much of a wait as the crane's next truck lost in the yard, since it last left the quay, is put
down to the yard. The rest it would have waited anyway, since the truck was sent too late.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sim.terminal.engine.model import DESTINATION, SOURCE, VIA, Terminal

CAUSES = ("first truck", "truck sent late", "yard queue", "yard pause")
FIRST_TRUCK, SENT_LATE, YARD_QUEUE, YARD_PAUSE = range(len(CAUSES))

Pauses = dict[int, list[tuple[float, float]]]  # by node


class Wait(NamedTuple):
    crane: int
    start_s: float
    end_s: float
    cause: int
    block: int | None  # where the truck was held


class _Hold(NamedTuple):
    lost_s: float
    cause: int
    block: int


def crane_waits(terminal: Terminal, schedule: np.ndarray) -> list[Wait]:
    """Of a finished shift. Their lengths add up to `crane_idle_s`."""
    pauses: Pauses = defaultdict(list)
    for node, *times_s in terminal.listed_pauses():
        pauses[node].append((times_s[0], times_s[1]))
    journeys, waits = _journeys(terminal, schedule, pauses), []
    for crane in range(terminal.cranes):
        lifts, free_s = np.argwhere(terminal.routes == crane), terminal.nodes["ready_s"][crane]
        lifts = lifts[np.argsort(schedule["start_s"][*lifts.T], kind="stable")]
        for number, (job, leg) in enumerate(lifts):
            move, (arrive_s, holds) = schedule[job], journeys[job]
            # Its holds are laid end to end, up to its arrival.
            ends_s = arrive_s - np.cumsum([0, *(hold.lost_s for hold in holds[::-1])])[::-1]
            ends_s[-1] = move["start_s"][leg]
            late = SENT_LATE if number else FIRST_TRUCK, None
            reasons = [late, *((hold.cause, hold.block) for hold in holds)]
            for until_s, reason in zip(ends_s.tolist(), reasons, strict=True):
                parts = _split(free_s, until_s, pauses[crane])
                waits += [Wait(crane, a, b, *reason) for a, b, paused in parts if not paused]
                free_s = max(free_s, until_s)
            free_s = move["end_s"][leg]
    return waits


def _journeys(
    terminal: Terminal, schedule: np.ndarray, pauses: Pauses
) -> dict[int, tuple[float, list[_Hold]]]:
    """By job: when its truck came to the quay, and what had held it since it was last there."""
    journeys, places = {}, [terminal.depot] * terminal.trucks
    holds: dict[int, list[_Hold]] = defaultdict(list)
    for job in np.argsort(schedule["decision"]).tolist():
        route, move = terminal.routes[job], schedule[job]
        truck, left_s = int(move["truck"]), move["dispatched_s"]
        for leg in (SOURCE, VIA, DESTINATION):
            if leg >= len(route) or (node := int(route[leg])) == terminal.depot:
                continue
            start_s = move["start_s"][leg]
            arrive_s = min(start_s, left_s + terminal.travel_s[places[truck], node])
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
    """That span in parts, and whether each is a pause."""
    for start_s, end_s in (*pauses, (to_s, to_s)):
        for until_s, paused in ((min(start_s, to_s), False), (min(end_s, to_s), True)):
            if from_s < until_s:
                yield from_s, until_s, paused
                from_s = until_s
        if from_s >= to_s:
            return
