"""Tasks that are added, cancelled, resequenced and reassigned."""

import numpy as np

from data import InputError
from data.tables.choices import column_name
from sim.terminal.engine.model import VESSEL
from sim.terminal.engine.state import BERTH, NONE
from sim.terminal.files.tasks import MAX_TASKS, route_fault
from sim.terminal.live.events import (
    NewTask,
    TaskCancelled,
    TaskReassigned,
    TasksAdded,
    TasksResequenced,
)
from sim.terminal.live.queues import QueueEdit, dispatched_jobs
from sim.terminal.live.services import steps_done
from sim.terminal.live.shift import LiveShift, Reply, Task
from sim.terminal.live.trucks import YARD_MOVE, give, release, take_over


def add_tasks(shift: LiveShift, event: TasksAdded, time_s: float) -> Reply:
    known = set(shift.task_names)
    if len(known) + len(event.tasks) > MAX_TASKS:
        raise InputError(f"a shift holds at most {MAX_TASKS:,} tasks")
    jobs: dict[str | int, list[NewTask]] = {}  # by the twin's name, or else by the task's row
    for row, new in enumerate(event.tasks):
        if new.task in known:
            raise InputError(f"task {new.task!r} is already known")
        known.add(new.task)
        jobs.setdefault(new.twin or row, []).append(new)
    edit = QueueEdit(shift, len(jobs))
    for job, group in enumerate(jobs.values(), len(shift.job_names)):
        edit.put(job, _checked(shift, [_task(shift, new) for new in group]))
        if len({new.vessel for new in group}) > 1:
            raise InputError(f"twin {group[0].twin!r} has two vessels")
        edit.details["vessel"][job] = _vessel(shift, edit.queue(job), group[0])
    edit.commit()
    shift.cancelled = [name for name in shift.cancelled if name not in known]
    return {}


def cancel_task(shift: LiveShift, event: TaskCancelled, time_s: float) -> Reply:
    """Drop a task. Its twin, if it has one, stays as a job of its own."""
    job = shift.job(event.task)
    edit = QueueEdit(shift)
    reply = _recall(shift, edit, job)
    edit.put(job, [task for task in shift.tasks(job) if task.name != event.task])
    edit.commit()
    shift.cancelled.append(event.task)
    return reply


def resequence_tasks(shift: LiveShift, event: TasksResequenced, time_s: float) -> Reply:
    """Put the tasks first in their queues. Jobs that have trucks still precede those without."""
    jobs = {name: job for job, names in enumerate(shift.job_names) for name in names}
    edit = QueueEdit(shift)
    held = set(shift.state.trucks["job"].tolist())
    is_done = edit.given & ~np.isin(np.arange(len(edit.given)), list(held))
    edit.ranks[is_done] = -np.inf
    for rank, name in enumerate(reversed(event.tasks), 1):
        job = jobs[name] if name in jobs else shift.job(name)  # that call raises the right error
        if job in held or not edit.given[job]:
            edit.place(job, -rank, edit.given[job])
    edit.commit()
    return {}


def reassign_task(shift: LiveShift, event: TaskReassigned, time_s: float) -> Reply:
    """Change a task's ends, or give it to an idle truck, or both."""
    reply = _reroute(shift, event) if event.source or event.destination else {}
    if not event.truck:
        return reply
    truck_id, job = shift.truck(event.truck), shift.job(event.task)
    own = shift.state.trucks[truck_id]["job"]
    if own != NONE:
        raise InputError(f"truck {event.truck} is on task {shift.job_names[own][0]}")
    first, holder = shift.job_names[job][0], shift.holder(job)
    if first in shift.stranded:
        orders = take_over(shift, truck_id, first, shift.stranded[first])
    elif holder != NONE and steps_done(shift, holder):  # the container is on another truck
        reply = {"freed_truck": shift.truck_names[holder]}
        orders = take_over(shift, truck_id, first, release(shift, holder))
    else:
        edit = QueueEdit(shift)
        reply |= _recall(shift, edit, job)
        edit.place(job, -1, given=False)
        queue = edit.queue(job)
        edit.commit()
        orders = give(shift, truck_id, queue if queue < shift.terminal.cranes else YARD_MOVE)
    shift.reports[truck_id]["heard_s"] = time_s
    return {**reply, "truck": event.truck, **orders}


def _reroute(shift: LiveShift, event: TaskReassigned) -> Reply:
    """Change a task's ends. If that changes its crane, it joins the end of the new queue."""
    job = shift.job(event.task)
    edit, tasks = QueueEdit(shift), shift.tasks(job)
    reply = _recall(shift, edit, job)
    queue = edit.queue(job)
    moved = shift.job_names[job].index(event.task)
    if event.source:
        tasks[moved] = tasks[moved]._replace(source=shift.node(event.source), source_bay=0)
    if event.destination:
        destination = shift.node(event.destination)
        tasks[moved] = tasks[moved]._replace(destination=destination, destination_bay=0)
    edit.place(job, -1 if "freed_truck" in reply else job, given=False)
    edit.put(job, _checked(shift, tasks))
    if edit.queue(job) != queue:
        if queue == shift.terminal.cranes:
            edit.details["vessel"][job] = _cranes_vessel(shift, edit.queue(job), event.task)
        edit.place(job, np.inf, given=False)
    edit.commit()
    return reply


def _recall(shift: LiveShift, edit: QueueEdit, job: int) -> Reply:
    """Put a job back at the head of its queue, if a truck is on its way to fetch it."""
    name, holder = shift.job_names[job][0], shift.holder(job)
    if holder == NONE and not dispatched_jobs(shift)[job]:
        return {}
    if holder == NONE and name not in shift.stranded:
        raise InputError(f"task {name!r} is already done")
    if holder == NONE or steps_done(shift, holder):
        truck = shift.stranded[name].truck if holder == NONE else shift.truck_names[holder]
        raise InputError(f"task {name!r} is already on truck {truck}")
    edit.place(job, -1, given=False)
    return {"freed_truck": release(shift, holder).truck}


def _task(shift: LiveShift, new: NewTask) -> Task:
    def yard_bay(node: int, bay: int | None) -> int:
        """A ship's bays play no part in the model."""
        return bay if bay and node >= shift.terminal.cranes else 0

    source, destination = shift.node(new.source), shift.node(new.destination)
    bays = yard_bay(source, new.source_bay), yard_bay(destination, new.destination_bay)
    return Task(new.task, source, destination, *bays)


def _checked(shift: LiveShift, tasks: list[Task]) -> list[Task]:
    """Return the tasks if they can form one job, and raise an error otherwise."""
    for task in tasks:
        if fault := route_fault(shift.terminal, task.source, task.destination):
            raise InputError(f"task {task.name!r} {fault}")
    names = ", ".join(repr(task.name) for task in tasks)
    cranes = shift.terminal.cranes  # this number stands for any block below
    quay_ends = {(min(task.source, cranes), min(task.destination, cranes)) for task in tasks}
    if len(tasks) > 2:
        raise InputError(f"a twin is two tasks, but {names} are {len(tasks)}")
    if len(tasks) == 2 and (len(quay_ends) > 1 or quay_ends == {(cranes, cranes)}):
        raise InputError(f"the twins {names} must have one quay crane, and go the same way")
    return tasks


def _vessel(shift: LiveShift, queue: int, new: NewTask) -> int:
    """The number of a new task's vessel. A vessel that is not yet known is added to the shift."""
    if queue == shift.terminal.cranes:
        return 0
    if new.vessel is None:
        return _cranes_vessel(shift, queue, new.task)
    if new.vessel not in shift.vessel_names:
        if shift.terminal.quay_jobs and not shift.vessel_names:
            raise InputError(f"task {new.task!r} has a vessel, and the shift's others have none")
        for known in shift.vessel_names:
            if column_name(known) == column_name(new.vessel):
                raise InputError(f"vessel {new.vessel!r} may be {known!r}; spell it in one way")
        shift.vessel_names.append(new.vessel)
        vessels = np.append(shift.terminal.vessels, np.array([(np.inf, 0)], VESSEL))
        shift.terminal = shift.terminal._replace(vessels=vessels)
        shift.state = shift.state._replace(berths=np.append(shift.state.berths, np.zeros(1, BERTH)))
    return shift.vessel_names.index(new.vessel)


def _cranes_vessel(shift: LiveShift, crane: int, task: str) -> int:
    """The vessel of the crane's last job, which a task gets if it names none."""
    start, end = shift.terminal.queue_start[crane : crane + 2]
    if len(shift.vessel_names) < 2:
        return 0
    if start == end:
        raise InputError(f"task {task!r} needs a vessel, since its crane has worked on none")
    return int(shift.terminal.jobs[end - 1]["vessel"])
