"""Decide when an event happened, so that one wrong clock cannot move the whole shift.

An event that lies more than 15 minutes ahead is *doubted*: it is accepted, but at the present time.
The shift's clock makes that *leap* only once a second sender, or six events in a row, confirm it.
If events then come from the time that the leap skipped, and are confirmed in the same way, the leap
is undone.
"""

from datetime import date, datetime, time

import numpy as np

from data import InputError
from sim.terminal.engine.state import NONE
from sim.terminal.files.clock import DAY_S
from sim.terminal.live.events import LATEST_S, Event
from sim.terminal.live.shift import LiveShift

LEAP_S = 900.0  # a time further ahead than this is doubted
CONFIRMING_EVENTS = 6  # this many events in a row confirm a leap, even if one truck sends them all
_EPOCH = date(1970, 1, 1)


def seconds(shift: LiveShift, time_s: float | None, text: str | None) -> float | None:
    """A time as seconds since the shift's start, from either seconds or a clock time as `text`.

    A clock time with no date is the occurrence of that time of day which is nearest to now.
    """
    if text is None:
        return time_s
    clock = shift.clock
    if not clock:
        raise InputError("this shift has no clock: give seconds, or begin it with `start`")
    try:
        stamp = datetime.fromisoformat(text) if "-" in text[:5] else None
        moment = stamp.timetz() if stamp else time.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a time like 06:30:15 or 2027-03-01T06:30:15") from None
    time_s = 3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6
    offset = moment.utcoffset()
    try:
        time_s -= clock.start_s + clock.lead_s(None if offset is None else offset.total_seconds())
    except ValueError as error:
        raise InputError(f"{text} {error}") from None
    if stamp and clock.dated:
        time_s += (stamp.date() - _EPOCH).days * DAY_S
    else:
        time_s += round((shift.now_s - time_s) / DAY_S) * DAY_S
    if not -LEAP_S <= time_s <= LATEST_S:
        raise InputError(f"{text} is not in this shift, which began at {clock.stamp(0)}")
    return max(0.0, time_s)  # drivers sign on a little before the shift


def keep_time(shift: LiveShift, event: Event) -> tuple[float, bool]:
    """Move the shift's clock for this event.

    Returns when the event is taken to have happened, and whether that is the time which it gave.
    """
    time_s = seconds(shift, event.time_s, event.time) or 0.0
    if shift.leap:
        from_s, to_s, idle_s = shift.leap
        if from_s <= time_s < to_s - LEAP_S:
            if _is_confirmed(shift, event, time_s):
                _undo_leap(shift, time_s, idle_s)
            return time_s, True
    if time_s > shift.now_s + LEAP_S and time_s > _next_expected_s(shift) + LEAP_S:
        shift.reports["timed"] = False
        if _is_confirmed(shift, event, time_s):
            earliest_s = min(claimed_s for _, claimed_s in shift.doubts)
            shift.leap = shift.now_s, earliest_s, float(shift.state.clock[0]["idle_s"])
            shift.now_s = earliest_s
            _move_doubted_work(shift, min(time_s, earliest_s + LEAP_S))
            shift.doubts = shift.doubts[-1:]
        if time_s > shift.now_s + LEAP_S:
            return shift.now_s, False
    shift.now_s = max(shift.now_s, time_s)
    shift.doubts, shift.doubted_work = [], {}
    return time_s, True


def begin_waits(shift: LiveShift, cranes: np.ndarray, time_s: float, is_believed: bool) -> None:
    """These cranes had no work until the present event, so they have not waited for a truck yet."""
    since_s = shift.state.stations["since_s"]
    since_s[cranes] = since_s[cranes].clip(min=time_s)
    if not is_believed:
        _, claimed_s = shift.doubts[-1]
        shift.doubted_work |= {shift.node_names[crane]: claimed_s for crane in cranes}


def _move_doubted_work(shift: LiveShift, latest_s: float) -> None:
    """Work that was booked before a leap really came after it, so no crane waited through it."""
    for name, claimed_s in shift.doubted_work.items():
        station = shift.state.stations[shift.node(name)]
        if station["truck"] == NONE:
            station["since_s"] = max(station["since_s"], min(claimed_s, latest_s))
    shift.doubted_work = {}


def _is_confirmed(shift: LiveShift, event: Event, time_s: float) -> bool:
    """Record a doubted time, and tell whether enough events in a row now agree with it.

    Two times agree if both lie ahead of the shift's clock, or both behind it.
    """
    now_s = shift.now_s
    is_ahead = time_s > now_s
    agreeing = [(who, at_s) for who, at_s in shift.doubts if (at_s > now_s) == is_ahead]
    shift.doubts = [*agreeing, (getattr(event, "truck", None) or "", time_s)]
    senders = {who for who, _ in shift.doubts}
    return len(senders) > 1 or len(shift.doubts) >= CONFIRMING_EVENTS


def _next_expected_s(shift: LiveShift) -> float:
    """When the next service is expected to end.

    A silence until then is no surprise: every truck is on a long drive, or its crane is paused.
    """
    trucks, nodes = shift.state.trucks, shift.terminal.nodes
    free_s = np.maximum(nodes["ready_s"], shift.now_s)
    for node, start_s, end_s in shift.terminal.listed_pauses():
        if start_s <= free_s[node] + LEAP_S:
            free_s[node] = max(free_s[node], end_s)
    busy = trucks[trucks["job"] != NONE]
    start_s = np.maximum(busy["arrive_s"], free_s[busy["node"]])
    return min(start_s + nodes["service_s"][busy["node"]], default=shift.now_s)


def _undo_leap(shift: LiveShift, time_s: float, idle_s: float) -> None:
    """Set the clock back to `time_s`, with every time that was recorded during the leap."""
    trucks, stations, berths = shift.state.trucks, shift.state.stations, shift.state.berths
    reports = shift.reports
    soonest_s = np.maximum(shift.terminal.nodes["ready_s"], time_s)
    for times_s in (stations["since_s"], stations["booked_s"]):
        times_s[:] = np.minimum(times_s, soonest_s)
    times = trucks["arrive_s"], trucks["quay_s"], berths["finish_s"]
    for times_s in (*times, reports["heard_s"], reports["settled_s"]):
        times_s[times_s > time_s + LEAP_S] = time_s
    for since in (shift.broken, shift.resumed):
        since.update({name: min(since_s, time_s) for name, since_s in since.items()})
    for name, stop in shift.stopped.items():
        shift.stopped[name] = stop._replace(start_s=min(stop.start_s, time_s))
    shift.now_s = time_s
    shift.leap = None
    shift.doubts, shift.doubted_work = [], {}
    shift.state.clock["idle_s"] = idle_s
    reports["timed"] = False
