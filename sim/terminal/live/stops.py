"""Cranes that stop and resume. To the policies, a stop is a pause."""

from data import InputError
from sim.terminal.live.events import CraneResumed, CraneStopped
from sim.terminal.live.shift import LiveShift, Reply, Stop
from sim.terminal.live.timekeeping import seconds

SHORTEST_GUESS_S = 600.0  # see `guessed_end_s`


def stop_crane(shift: LiveShift, event: CraneStopped, time_s: float) -> Reply:
    node = _crane(shift, event.node)
    end_s = seconds(shift, event.until_s, event.until)
    if end_s is not None and end_s <= time_s:
        raise InputError(f"the stop ends at {end_s:g} s, before it starts at {time_s:g} s")
    if event.planned and end_s:
        shift.pauses.append((node, time_s, end_s))
        return {}
    resumed_s = shift.resumed.get(event.node, -1.0)
    if time_s < resumed_s:  # the report of its end came first
        shift.pauses.append((node, time_s, min(resumed_s, end_s or resumed_s)))
        return {"reconciled": f"{event.node} has since resumed"}
    start_s = shift.stopped[event.node].start_s if is_stopped(shift, node, time_s) else time_s
    shift.stopped[event.node] = Stop(start_s, end_s)
    return {}


def resume_crane(shift: LiveShift, event: CraneResumed, time_s: float) -> Reply:
    """End the crane's stop, and any planned pause that it is in."""
    crane = _crane(shift, event.node)
    resume(shift, crane, time_s)
    shift.pauses = [
        (node, start_s, min(end_s, time_s) if node == crane and start_s <= time_s else end_s)
        for node, start_s, end_s in shift.pauses
    ]
    return {"reconciled": "it has since stopped again"} if event.node in shift.stopped else {}


def resume(shift: LiveShift, crane: int, time_s: float) -> None:
    """End the crane's stop, which from now on is a past pause."""
    name = shift.node_names[crane]
    shift.resumed[name] = max(time_s, shift.resumed.get(name, 0.0))
    if name in shift.stopped and shift.stopped[name].start_s <= time_s:
        shift.pauses.append((crane, shift.stopped.pop(name).start_s, time_s))


def is_stopped(shift: LiveShift, crane: int, time_s: float) -> bool:
    stop = shift.stopped.get(shift.node_names[crane])
    return stop is not None and stop.start_s < time_s


def end_due_stops(shift: LiveShift) -> None:
    """End the stops whose announced time is up."""
    for name, (_, until_s) in list(shift.stopped.items()):
        if until_s and until_s <= shift.now_s:
            resume(shift, shift.node(name), until_s)


def guessed_end_s(start_s: float, now_s: float) -> float:
    """A stop or a breakdown with no known end is expected to last as long again."""
    return now_s + max(SHORTEST_GUESS_S, now_s - start_s)


def update_pauses(shift: LiveShift) -> None:
    """Give the terminal, and so the policies, the shift's pauses and its present stops."""
    now_s = shift.now_s
    stops = [
        (shift.node(name), start_s, until_s or guessed_end_s(start_s, now_s))
        for name, (start_s, until_s) in shift.stopped.items()
    ]
    shift.terminal = shift.terminal.with_pauses([*shift.pauses, *stops])


def _crane(shift: LiveShift, name: str) -> int:
    node = shift.node(name)
    if node == shift.terminal.depot:
        raise InputError(f"{name} is the depot, which has no crane")
    return node
