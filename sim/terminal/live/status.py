"""What a control room wants to see: trucks, queues, and when the work will be done."""

import math

import numpy as np

from sim.terminal.engine.model import DESTINATION
from sim.terminal.engine.state import NONE, State
from sim.terminal.live.forecast import played_out
from sim.terminal.live.queues import dispatched_jobs
from sim.terminal.live.shift import LiveShift, Reply
from sim.terminal.live.updates import has_jobs
from sim.terminal.working import cranes_with_work

NEXT_SHOWN = 5  # jobs of each queue


def status(shift: LiveShift) -> Reply:
    """The answer to `GET /status`."""
    terminal = shift.terminal
    end = played_out(shift)
    given = dispatched_jobs(shift)
    under_way = np.zeros(len(given), bool)
    held = shift.state.trucks["job"]
    under_way[[*held[held != NONE], *map(shift.job, shift.stranded)]] = True
    stages = {"waiting": ~given, "under_way": under_way, "done": given & ~under_way}
    # For each stage, how many tasks of each job are in it.
    counts = {stage: jobs * (1 + terminal.twins) for stage, jobs in stages.items()}
    queues = {
        shift.node_names[crane]: _queue(shift, end, crane, counts)
        for crane in range(terminal.cranes)
    }
    vessels = {
        name: _time(shift, "finish", _vessel_finish_s(berth, vessel))
        | _time(shift, "deadline", vessel["deadline_s"])
        for name, berth, vessel in zip(
            shift.vessel_names, end.state.berths, terminal.vessels, strict=True
        )
    }
    is_finished = not (end.stranded or has_jobs(end))
    return {
        **_time(shift, "time", shift.now_s),
        **_time(shift, "finish", _last_service_s(shift, end.state) if is_finished else math.inf),
        "crane_idle_s": round(float(shift.state.clock[0]["idle_s"]), 1),
        "pace": round(float(shift.state.clock[0]["pace"]), 3),
        "tasks": _counted(counts, slice(None), sum(shift.dropped_by_queue))
        | {"cancelled": shift.cancelled_count},
        "vessels": vessels,
        "queues": queues,
        "trucks": {name: _truck(shift, truck_id) for truck_id, name in enumerate(shift.truck_names)}
        | {name: {"state": "broken down", "tasks": [], "node": None} for name in shift.broken},
        "stopped": [name for node, name in enumerate(shift.node_names) if _is_paused(shift, node)],
        "failed": {
            name: _time(shift, "since", stop.start_s)
            | _time(shift, "until", stop.until_s or math.inf)
            for name, stop in shift.stopped.items()
        },
        "stranded": {
            task: load.truck
            for first, load in shift.stranded.items()
            for task in shift.job_names[shift.job(first)]
        },
        "events": [
            _time(shift, "time", each.time_s)
            | {"text": each.text, "needs_manager": each.needs_manager}
            for each in reversed(shift.news)
        ],
    }


def _counted(counts: dict[str, np.ndarray], jobs: slice, dropped: int) -> Reply:
    counted = {stage: int(tasks[jobs].sum()) for stage, tasks in counts.items()}
    return counted | {"done": counted["done"] + dropped}


def _trucks_bound_for(shift: LiveShift, crane: int) -> list[str]:
    """The trucks that a quay crane has yet to serve, in their order."""
    names, truck_id = [], shift.state.cranes[crane]["first"]
    while truck_id != NONE:
        if shift.state.stations[crane]["truck"] != truck_id:
            names.append(shift.truck_names[truck_id])
        truck_id = shift.state.trucks[truck_id]["behind"]
    return names


def _waited_s(shift: LiveShift, crane: int) -> float:
    """For how long a quay crane with work has now been waiting for a truck, less its pauses."""
    terminal, station = shift.terminal, shift.state.stations[crane]
    if station["truck"] != NONE or not cranes_with_work(terminal, shift.state)[crane]:
        return 0.0
    since_s, node = float(station["since_s"]), terminal.nodes[crane]
    pauses = terminal.pauses[node["first_pause"] : node["end_pause"]].clip(since_s, shift.now_s)
    return round(max(0.0, shift.now_s - since_s - float(np.diff(pauses).sum())), 1)


def _vessel_finish_s(berth: np.void, vessel: np.void) -> float:
    """It never finishes if no truck is left for one of its lifts."""
    return float(berth["finish_s"]) if berth["served"] == vessel["jobs"] else math.inf


def _last_service_s(shift: LiveShift, end: State) -> float:
    since_s = end.stations["since_s"] - shift.terminal.nodes["rest_s"]
    return since_s[since_s > shift.terminal.nodes["ready_s"]].max(initial=0.0)


def _queue(shift: LiveShift, end: LiveShift, crane: int, counts: dict[str, np.ndarray]) -> Reply:
    start, stop = shift.terminal.queue_start[crane : crane + 2]
    next_jobs = start + np.flatnonzero(counts["waiting"][start:stop])[:NEXT_SHOWN]
    serving = shift.state.stations[crane]["truck"]
    serves_all = stop > start and end.state.cranes[crane]["served"] == stop - start
    misses_a_load = any(
        end.terminal.routes[end.job(task), DESTINATION] == crane for task in end.stranded
    )
    finishes = serves_all and not misses_a_load
    return {
        **_counted(counts, slice(start, stop), sum(shift.dropped_by_queue[crane : crane + 1])),
        "serving": None if serving == NONE else shift.truck_names[serving],
        "coming": _trucks_bound_for(shift, crane),
        "waited_s": _waited_s(shift, crane),
        "next": [name for job in next_jobs for name in shift.job_names[job]],
        **_time(shift, "finish", end.state.stations[crane]["since_s"] if finishes else math.inf),
    }


def _truck(shift: LiveShift, truck_id: int) -> Reply:
    truck = shift.state.trucks[truck_id]
    if truck["job"] == NONE:
        activity = "idle"
    elif truck["serving"]:
        activity = "served"
    elif truck["arrive_s"] > shift.now_s:
        activity = "driving"
    else:
        activity = "queueing"
    return {
        "state": activity,
        "tasks": [] if truck["job"] == NONE else list(shift.job_names[truck["job"]]),
        "node": shift.node_names[truck["node"]],
        "silent_s": round(shift.now_s - float(shift.reports[truck_id]["heard_s"])),
    }


def _is_paused(shift: LiveShift, node: int) -> bool:
    first, end = shift.terminal.nodes[node][["first_pause", "end_pause"]].item()
    return any(
        start_s <= shift.now_s < end_s for start_s, end_s in shift.terminal.pauses[first:end]
    )


def _time(shift: LiveShift, name: str, time_s: float) -> Reply:
    """A time under `name_s` in seconds and, if the shift has a clock, under `name` as text.

    A time that never comes is None.
    """
    known = math.isfinite(time_s)
    times: Reply = {f"{name}_s": round(float(time_s), 1) if known else None}
    if shift.clock:
        times[name] = shift.clock.stamp(time_s) if known else None
    return times
