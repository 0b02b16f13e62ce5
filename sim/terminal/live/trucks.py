"""Trucks that ask for work, come, go and break down."""

import numpy as np

from data import InputError
from sim.terminal.engine.agenda import MAX_TRUCKS
from sim.terminal.engine.changes import assign, assign_yard_move
from sim.terminal.engine.model import SOURCE
from sim.terminal.engine.state import NONE, TRUCK
from sim.terminal.live.events import TruckBrokeDown, TruckIdle, TruckIn, TruckOut
from sim.terminal.live.queues import QueueEdit
from sim.terminal.live.services import OVERTAKEN, catch_up, is_plausible, steps_done
from sim.terminal.live.shift import LiveShift, Load, Reply, new_reports

YARD_MOVE = -2  # in place of a candidate: the next job from yard to yard


class StillBusyError(InputError):
    """A truck asks for work although it has a job. Perhaps it never got the reply."""

    def __init__(self, truck: str, orders: Reply) -> None:
        super().__init__(f"truck {truck} is on task {orders['task']}")
        self.orders = orders


def ask(shift: LiveShift, event: TruckIdle, time_s: float) -> Reply:
    """Handle a request for work, up to the point at which the truck is idle and can be given some.

    A truck that asks while it has a job has either finished that job, or never heard of it.
    """
    reply = {}
    if is_back(shift, event.truck, time_s):
        _join(shift, event.truck, None, time_s)
        reply = {"reconciled": "it was back in service"}
    truck_id = shift.truck(event.truck)
    truck, reports = shift.state.trucks[truck_id], shift.reports[truck_id]
    if truck["job"] != NONE:
        steps = 2 * len(shift.legs(truck["job"]))
        if event.finished:
            is_done = event.finished in shift.job_names[truck["job"]]
        else:
            is_done = reports["begun"] and is_plausible(shift, truck_id, steps - 1, time_s)
        if not is_done:
            raise StillBusyError(event.truck, shift.orders(truck_id))
        reply = {"reconciled": f"{steps - steps_done(shift, truck_id)} of its reports had not come"}
        catch_up(shift, truck_id, steps, time_s)
    if event.node:
        truck["node"] = shift.node(event.node)
    reports["heard_s"] = time_s
    return reply


def give(shift: LiveShift, truck_id: int, candidate: int) -> Reply:
    """Give an idle truck a candidate or `YARD_MOVE`, and return its orders."""
    terminal, state = shift.terminal, shift.state
    state.clock["truck"] = truck_id
    if candidate == YARD_MOVE:
        assign_yard_move(terminal, state, truck_id)
    else:
        assign(terminal, state, truck_id, candidate)
    job, block = state.trucks[truck_id][["job", "block"]].item()
    if block != NONE:  # a live shift keeps each chosen block in the job's route
        routes = terminal.routes.copy()
        routes[job, terminal.jobs["open_legs"][job] >> np.arange(routes.shape[1]) & 1 == 1] = block
        shift.terminal = terminal._replace(routes=routes)
    return _set_off(shift, truck_id)


def load_to_fetch(shift: LiveShift, truck: str) -> str | None:
    """The task of a stranded load that this truck should take: its own, or else the oldest."""
    own = _own_load(shift, truck)
    if own:
        return own
    for task, load in shift.stranded.items():
        if not load.kept:
            return task
    return None


def take_over(shift: LiveShift, truck_id: int, task: str, load: Load) -> Reply:
    """Let a truck carry on a job that is under way, and return its orders.

    At the quay crane, it comes after the trucks that are already on their way.
    """
    terminal = shift.terminal
    truck = shift.state.trucks[truck_id]
    job = shift.job(task)
    node = terminal.routes[job, load.leg]
    edit = QueueEdit(shift)
    queue = edit.queue(job)
    truck["arrive_s"] = shift.now_s + terminal.travel_s[truck["node"], node]
    truck["job"], truck["leg"], truck["node"] = job, load.leg, node
    truck["block"] = terminal.routes[job].max(where=terminal.open_ends[job], initial=0)
    truck["crane"] = queue if queue < terminal.cranes else terminal.depot
    truck["to_quay_s"] = load.to_quay_s
    truck["quay_s"] = truck["arrive_s"] + load.to_quay_s
    station = shift.state.stations[node]
    station["inbound"] += 1
    station["booked_s"] = max(station["booked_s"], truck["arrive_s"]) + shift.cycle_s(node)
    edit.place(job, np.inf, given=True)
    edit.commit()
    shift.stranded.pop(task, None)
    return _set_off(shift, truck_id, giver=load.truck)


def release(shift: LiveShift, truck_id: int) -> Load:
    """Take its job from a truck. A `QueueEdit` must follow, which unlinks the truck."""
    truck = shift.state.trucks[truck_id]
    station = shift.state.stations[truck["node"]]
    service_s = shift.expected_s(truck["node"])
    to_quay_s = float(truck["to_quay_s"])
    station["inbound"] -= 1
    if truck["serving"]:  # the service must start again
        station["truck"], station["since_s"] = NONE, shift.now_s
        to_quay_s += service_s
    station["booked_s"] = max(
        station["since_s"], station["booked_s"] - shift.cycle_s(truck["node"])
    )
    truck["job"], truck["serving"] = NONE, False
    return Load(shift.truck_names[truck_id], int(truck["leg"]), max(0.0, to_quay_s), kept=False)


def add_truck(shift: LiveShift, event: TruckIn, time_s: float) -> Reply:
    if event.truck in shift.leaving:
        shift.leaving.remove(event.truck)
        return {}
    if event.truck in shift.truck_names:
        raise InputError(f"truck {event.truck} is already in service")
    if time_s < shift.broken.get(event.truck, 0.0):
        return OVERTAKEN
    return come_back(shift, event.truck, event.node, time_s)


def is_back(shift: LiveShift, name: str, time_s: float) -> bool:
    """Whether this is a sign of life from a truck that had broken down."""
    return time_s > shift.broken.get(name, np.inf)


def come_back(shift: LiveShift, name: str, node: str | None, time_s: float) -> Reply:
    """Put a truck into service. One that still has its load carries on with it."""
    _join(shift, name, node, time_s)
    if task := _own_load(shift, name):
        return take_over(shift, shift.truck(name), task, shift.stranded[task])
    return {}


def retire_truck(shift: LiveShift, event: TruckOut, time_s: float) -> Reply:
    if event.truck in shift.broken:
        del shift.broken[event.truck]
        return {}
    shift.truck(event.truck)  # this refuses a truck that is not in service
    if event.truck in shift.leaving:
        raise InputError(f"truck {event.truck} is already going out of service")
    shift.leaving.append(event.truck)
    return {}


def break_down(shift: LiveShift, event: TruckBrokeDown, time_s: float) -> Reply:
    """An empty truck's job goes back to the head of its queue. A load waits to be taken over."""
    truck_id = shift.truck(event.truck)
    truck = shift.state.trucks[truck_id]
    if time_s < shift.reports[truck_id]["heard_s"] and shift.reports[truck_id]["begun"]:
        return OVERTAKEN
    if truck["job"] != NONE and event.task in shift.job_names[truck["job"]]:
        catch_up(shift, truck_id, 2 * (event.services_done or 0), time_s)
    reply = {}
    job = int(truck["job"])
    if job != NONE:
        names = list(shift.job_names[job])
        load = release(shift, truck_id)
        edit = QueueEdit(shift)
        if load.leg == SOURCE:
            edit.place(job, -1, given=False)
            reply["requeued"] = names
        else:
            shift.stranded[names[0]] = load._replace(kept=event.keeps_load)
            reply["stranded"] = names
        edit.commit()
    shift.remove_truck(truck_id)
    shift.broken[event.truck] = time_s
    return reply


def let_leavers_go(shift: LiveShift) -> None:
    """Remove the trucks that are going out of service and have finished their jobs."""
    for name in shift.leaving:
        truck_id = shift.truck(name)
        if shift.state.trucks[truck_id]["job"] == NONE:
            shift.remove_truck(truck_id)


def _join(shift: LiveShift, name: str, node: str | None, time_s: float) -> None:
    if len(shift.truck_names) == MAX_TRUCKS:
        raise InputError(f"at most {MAX_TRUCKS} trucks can be in service")
    truck = np.zeros(1, TRUCK)
    truck["job"], truck["node"] = NONE, shift.node(node) if node else shift.terminal.depot
    shift.broken.pop(name, None)
    shift.truck_names.append(name)
    reports = np.append(shift.reports, new_reports(1, time_s))
    shift.set_trucks(np.append(shift.state.trucks, truck), reports)


def _own_load(shift: LiveShift, truck: str) -> str | None:
    for task, load in shift.stranded.items():
        if load.truck == truck:
            return task
    return None


def _set_off(shift: LiveShift, truck_id: int, giver: str | None = None) -> Reply:
    """Note that a truck starts a job, perhaps with the load of `giver`, and return its orders."""
    name = shift.truck_names[truck_id]
    shift.reports[truck_id]["begun"] = False
    shift.waiting = [each for each in shift.waiting if each != name]
    shift.takes_over.pop(name, None)
    if giver and giver != name:
        shift.takes_over[name] = giver
    return shift.orders(truck_id)
