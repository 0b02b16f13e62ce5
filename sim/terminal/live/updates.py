"""Take one event: `apply` it, let a policy decide if it `needs_decision`, and `answer` it.

An event that is refused may leave the shift half changed, so try it on a copy.
"""

import json
from collections.abc import Callable
from typing import Any, TypeGuard

import numpy as np

from sim.terminal.engine.state import NONE
from sim.terminal.live import events, redirects, services, stops, tasks, trucks
from sim.terminal.live.events import Event, TruckIdle
from sim.terminal.live.news import add_news
from sim.terminal.live.shift import LiveShift, Reason, Reply
from sim.terminal.live.timekeeping import begin_waits, keep_time
from sim.terminal.working import cranes_with_work

REPLIES_KEPT = 1000  # for a client that sends an event again


def _serve(shift: LiveShift, event: events.ServiceEvent, time_s: float) -> Reply:
    if trucks.is_back(shift, event.truck, time_s):
        trucks.come_back(shift, event.truck, event.node, time_s)
    return services.report(shift, event, time_s)


_HANDLERS: dict[type[Event], Callable[[LiveShift, Any, float], Reply]] = {
    events.TruckIdle: trucks.ask,
    events.TruckWanted: tasks.find_truck,
    events.BlockWanted: redirects.choose_block_again,
    events.ServiceStarted: _serve,
    events.ServiceEnded: _serve,
    events.TasksAdded: tasks.add_tasks,
    events.TaskCancelled: tasks.cancel_task,
    events.TasksResequenced: tasks.resequence_tasks,
    events.TaskReassigned: tasks.reassign_task,
    events.TruckIn: trucks.add_truck,
    events.TruckOut: trucks.retire_truck,
    events.TruckBrokeDown: trucks.break_down,
    events.CraneStopped: stops.stop_crane,
    events.CraneResumed: stops.resume_crane,
}
_MAY_BRING_WORK = (
    events.TasksAdded,
    events.TaskCancelled,
    events.TaskReassigned,
    events.TruckBrokeDown,
)


def first_reply(shift: LiveShift, event: Event) -> Reply | None:
    """The reply that this event got before, or None if it is not a repeat.

    A truck that got no job may send the same request again. Once there is a job, that counts as
    new. The same goes for a task that got no truck.
    """
    text = shift.answered.get(event.fingerprint())
    if not text:
        return None
    reply = json.loads(text)
    if isinstance(event, events.TruckWanted) and not reply["truck"]:
        return None if (shift.state.trucks["job"] == NONE).any() else reply
    if _asks_for_task(event) and not reply["task"] and event.truck in shift.waiting:
        return None if has_jobs(shift) or trucks.load_to_fetch(shift, event.truck) else reply
    return reply


def apply(shift: LiveShift, event: Event) -> Reply:
    """Change the shift by the event, short of any decision. Returns the reply so far."""
    time_s, is_believed = keep_time(shift, event)
    pauses = shift.pauses.copy()
    was_stopped = bool(shift.stopped)
    stops.end_due_stops(shift)
    if was_stopped:
        stops.update_pauses(shift)
    reply = {"ok": True, **_handle(shift, event, time_s, is_believed)}
    trucks.let_leavers_go(shift)
    if isinstance(event, TruckIdle) and event.truck in shift.truck_names:
        shift.state.clock["truck"] = shift.truck(event.truck)
    if shift.stopped or shift.pauses != pauses:
        stops.update_pauses(shift)
    if not is_believed:
        shift.reports["timed"] = False
        doubt = f"its time is far ahead of all others, so it was taken at {time_s:g} s"
        reply["reconciled"] = "; ".join(filter(None, [doubt, reply.get("reconciled")]))
    return reply


def _handle(shift: LiveShift, event: Event, time_s: float, is_believed: bool) -> Reply:
    handler = _HANDLERS[type(event)]
    if not isinstance(event, events.TasksAdded | events.TaskReassigned):
        return handler(shift, event, time_s)
    had_work = cranes_with_work(shift.terminal, shift.state)
    reply = handler(shift, event, time_s)
    has_work = cranes_with_work(shift.terminal, shift.state)
    begin_waits(shift, np.flatnonzero(has_work & ~had_work), time_s, is_believed)
    return reply


def has_jobs(shift: LiveShift) -> bool:
    """Whether any job has no truck yet."""
    return sum(shift.state.clock[["dispatched", "yard_moves"]].item()) < len(shift.job_names)


def needs_decision(shift: LiveShift, event: Event) -> bool:
    """Whether the policy must pick a job now. It need not if a stranded load comes first."""
    return (
        _asks_for_task(event)
        and event.truck in shift.truck_names
        and has_jobs(shift)
        and not trucks.load_to_fetch(shift, event.truck)
    )


def answer(
    shift: LiveShift, event: Event, reply: Reply, candidate: int | None, reason: Reason | None
) -> Reply:
    """Carry out any decision, complete the reply, and remember it in case the event is repeated."""
    if isinstance(event, TruckIdle):
        reply |= {"truck": event.truck, **_orders(shift, event, candidate, reason)}
    elif isinstance(event, _MAY_BRING_WORK):
        reply["waiting_trucks"] = shift.waiting.copy()
    add_news(shift, event, reply)
    shift.answered[event.fingerprint()] = json.dumps(reply)
    if len(shift.answered) > REPLIES_KEPT:
        oldest = next(iter(shift.answered))
        del shift.answered[oldest]
    return reply


def _orders(
    shift: LiveShift, event: TruckIdle, candidate: int | None, reason: Reason | None
) -> Reply:
    truck = event.truck
    if truck not in shift.truck_names:
        return {"task": None, "reason": "it has gone out of service"}
    if candidate is not None:
        return trucks.give(shift, shift.truck(truck), candidate) | {"reason": reason}
    if _asks_for_task(event) and (task := trucks.load_to_fetch(shift, truck)):
        orders = trucks.take_over(shift, shift.truck(truck), task, shift.stranded[task])
        return orders | {"reason": "the load was stranded by a breakdown"}
    if truck not in shift.waiting:
        shift.waiting.append(truck)
    reason = "every work queue is empty" if _asks_for_task(event) else "it asked for none"
    return {"task": None, "reason": reason}


def _asks_for_task(event: Event) -> TypeGuard[TruckIdle]:
    return isinstance(event, TruckIdle) and event.wants_task is not False
