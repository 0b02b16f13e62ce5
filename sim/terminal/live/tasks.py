"""Tasks that are added, cancelled, resequenced and reassigned."""

from collections import Counter
from itertools import chain

import numpy as np

from data import InputError
from data.tables.choices import column_name
from sim.terminal.engine.model import DESTINATION, SOURCE, VESSEL
from sim.terminal.engine.state import BERTH, NONE
from sim.terminal.files.tasks import MAX_TASKS, route_fault
from sim.terminal.live.archive import NAMES_KEPT, drop_finished
from sim.terminal.live.events import (
    BlockWanted,
    NewTask,
    TaskCancelled,
    TaskReassigned,
    TasksAdded,
    TasksResequenced,
    TruckWanted,
)
from sim.terminal.live.queues import QueueEdit, dispatched_jobs
from sim.terminal.live.redirects import choose_block_again, redirect
from sim.terminal.live.services import steps_done
from sim.terminal.live.shift import LiveShift, Reply, Task
from sim.terminal.live.timekeeping import seconds
from sim.terminal.live.trucks import YARD_MOVE, give, release, take_over
from sim.terminal.open_ends import Blocks, nodes_of, reserve


def add_tasks(shift: LiveShift, event: TasksAdded, time_s: float) -> Reply:
    drop_finished(shift)
    _refuse_known(shift, [new.task for new in event.tasks])
    if len(shift.job_names) + len(event.tasks) > MAX_TASKS:
        unfinished = (1 + shift.terminal.twins)[~dispatched_jobs(shift)].sum()
        if unfinished + len(event.tasks) > MAX_TASKS:
            raise InputError(f"a shift holds at most {MAX_TASKS:,} tasks that have no truck yet")
    jobs: dict[str | int, list[NewTask]] = {}  # by the twin's name, or else by the task's row
    for row, new in enumerate(event.tasks):
        jobs.setdefault(new.twin or row, []).append(new)
    read = [_checked(shift, [_task(shift, new) for new in group]) for group in jobs.values()]
    edit = QueueEdit(shift, len(jobs))
    with_room = zip(jobs.values(), _with_room(shift, read), strict=True)
    for job, (group, tasks) in enumerate(with_room, len(shift.job_names)):
        edit.put(job, tasks)
        if len({new.vessel for new in group}) > 1:
            raise InputError(f"twin {group[0].twin!r} has two vessels")
        edit.details["vessel"][job] = _vessel(shift, edit.queue(job), group[0])
    edit.commit()
    return {}


def _refuse_known(shift: LiveShift, names: list[str]) -> None:
    new = set(names)
    repeated = new.intersection(chain.from_iterable(shift.job_names)) | (shift.dropped.keys() & new)
    if len(new) < len(names):
        repeated |= {name for name, count in Counter(names).items() if count > 1}
    if repeated:
        raise InputError(f"task {next(n for n in names if n in repeated)!r} is already known")
    if not new.isdisjoint(shift.cancelled):
        still_cancelled = tuple(name for name in shift.cancelled if name not in new)
        shift.cancelled_count -= len(shift.cancelled) - len(still_cancelled)
        shift.cancelled = still_cancelled


def _with_room(shift: LiveShift, jobs: list[list[Task]]) -> list[list[Task]]:
    """The jobs, with a reserved block at each open destination. The choosiest go first."""
    spare, jobs = shift.state.stations["spare"].copy(), jobs.copy()
    for index in sorted(range(len(jobs)), key=lambda index: len(jobs[index][0].blocks)):
        tasks = jobs[index]
        if tasks[0].open_end != DESTINATION:
            np.subtract.at(spare, [task.destination for task in tasks], 1)
            continue
        drives_s = shift.terminal.travel_s[tasks[0].source]
        try:
            block = reserve(spare, tasks[0].blocks, len(tasks), drives_s)
        except InputError as error:
            raise InputError(f"task {tasks[0].name!r}: {error}") from None
        jobs[index] = [task._replace(destination=block) for task in tasks]
    return jobs


def cancel_task(shift: LiveShift, event: TaskCancelled, time_s: float) -> Reply:
    """Drop a task. Its twin, if it has one, stays as a job of its own."""
    job = shift.job(event.task)
    edit = QueueEdit(shift)
    reply = _recall(shift, edit, job)
    edit.put(job, [task for task in shift.tasks(job) if task.name != event.task])
    edit.commit()
    shift.cancelled = (*shift.cancelled[1 - NAMES_KEPT :], event.task)
    shift.cancelled_count += 1
    return reply


def resequence_tasks(shift: LiveShift, event: TasksResequenced, time_s: float) -> Reply:
    """Put the tasks first in their queues. Jobs that have trucks still precede those without."""
    jobs = {name: job for job, names in enumerate(shift.job_names) for name in names}
    edit = QueueEdit(shift)
    held = set(shift.state.trucks["job"].tolist())
    is_done = edit.given & ~np.isin(np.arange(len(edit.given)), list(held))
    edit.ranks[is_done] = -np.inf
    for rank, name in enumerate(reversed(event.tasks), 1):
        if name in shift.dropped:
            continue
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


def find_truck(shift: LiveShift, event: TruckWanted, time_s: float) -> Reply:
    """Give a task to the idle truck that is nearest to its source."""
    job, trucks = shift.job(event.task), shift.state.trucks
    first, holder = shift.job_names[job][0], shift.holder(job)
    if holder != NONE:
        return {"truck": shift.truck_names[holder], **shift.orders(holder)}
    if first not in shift.stranded and dispatched_jobs(shift)[job]:
        raise InputError(f"task {first!r} is already done")
    idle = np.flatnonzero(trucks["job"] == NONE)
    if not len(idle):
        return {"truck": None, "task": None, "reason": "no truck is idle"}
    task = shift.tasks(job)[0]
    sources = np.array(task.blocks if task.open_end == SOURCE else [task.source])
    drives_s = shift.terminal.travel_s[np.ix_(trucks["node"][idle], sources)].min(axis=1)
    truck = shift.truck_names[idle[drives_s.argmin()]]
    reply = reassign_task(
        shift, TaskReassigned(time_s=time_s, task=event.task, truck=truck), time_s
    )
    return reply | {"reason": f"it is the nearest idle truck, {drives_s.min():.0f} s away"}


def _rerouted(shift: LiveShift, job: int, event: TaskReassigned) -> list[Task]:
    """The job's tasks with the event's ends. Twins that leave their block open change together."""
    tasks = shift.tasks(job)
    moved = shift.job_names[job].index(event.task)
    task = tasks[moved]
    ends: list[Blocks] = [(task.source,), (task.destination,)]
    if task.open_end is not None:
        ends[task.open_end] = task.blocks
    if event.source:
        ends[SOURCE], task = _nodes(shift, event.source), task._replace(source_bay=0)
    if event.destination:
        ends[DESTINATION], task = _nodes(shift, event.destination), task._replace(destination_bay=0)
    changed = _with_ends(task, *ends)
    if changed.open_end is None and task.open_end is None:
        return [changed if each.name == task.name else each for each in tasks]
    if changed.blocks == task.blocks and task.open_end == changed.open_end == DESTINATION:
        changed = changed._replace(destination=task.destination)  # where it has its reservation
    elif changed.open_end == DESTINATION:
        [[changed, *_]] = _with_room(shift, [[changed] * len(tasks)])
    return [changed._replace(name=each.name) for each in tasks]


def _reroute(shift: LiveShift, event: TaskReassigned) -> Reply:
    """Change a task's ends. If that changes its crane, it joins the end of the new queue."""
    job = shift.job(event.task)
    holder, tasks = shift.holder(job), _rerouted(shift, job, event)
    is_loaded = shift.job_names[job][0] in shift.stranded or (
        holder != NONE and steps_done(shift, holder)
    )
    if is_loaded and not event.source:
        pairs = zip(tasks, shift.tasks(job), strict=True)
        redirect(
            shift, job, _checked(shift, [new._replace(source=old.source) for new, old in pairs])
        )
        if holder == NONE:
            return {}
        truck = shift.truck_names[holder]
        if tasks[0].open_end == DESTINATION:
            return choose_block_again(
                shift, BlockWanted(time_s=shift.now_s, truck=truck), shift.now_s
            )
        return {"truck": truck, **shift.orders(holder)}
    edit = QueueEdit(shift)
    reply = _recall(shift, edit, job)
    queue = edit.queue(job)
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
    task = Task(
        new.task,
        NONE,
        NONE,
        new.source_bay or 0,
        new.destination_bay or 0,
        release_s=seconds(shift, new.release_s, new.release) or 0.0,
        leaves_from=1 + shift.node(new.leaves_from) if new.leaves_from else 0,
    )
    task = _with_ends(task, _nodes(shift, new.source), _nodes(shift, new.destination))
    # A ship's bays play no part in the model, and a block that is yet to be chosen has none.
    if task.source < shift.terminal.cranes or task.open_end == SOURCE:
        task = task._replace(source_bay=0)
    if task.destination < shift.terminal.cranes or task.open_end == DESTINATION:
        task = task._replace(destination_bay=0)
    return task


def _nodes(shift: LiveShift, end: str | None) -> Blocks:
    if end in shift.node_names:
        return (shift.node_names.index(end),)
    return nodes_of(end, {name: node for node, name in enumerate(shift.node_names)}, shift.terminal)


def _with_ends(task: Task, sources: Blocks, destinations: Blocks) -> Task:
    if len(sources) > 1 and len(destinations) > 1:
        raise InputError(f"task {task.name!r} needs a source or a destination")
    task = task._replace(source=sources[0], destination=destinations[0], open_end=None, blocks=())
    for end, blocks in ((SOURCE, sources), (DESTINATION, destinations)):
        if len(blocks) > 1:
            task = task._replace(open_end=end, blocks=blocks)
    return task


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
    if len({task.blocks for task in tasks}) > 1:
        raise InputError(f"the twins {names} go to one chosen block, so give both the same blocks")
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
