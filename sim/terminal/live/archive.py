"""Drop finished work from a shift that never ends, so that neither its time nor its file grows.

This happens only when tasks are added, which is the only way for a shift to grow. A shift with all
its tasks from the start therefore stays just as the simulator plays it.
"""

import numpy as np

from sim.terminal.engine.state import NONE
from sim.terminal.live.queues import QueueEdit, dispatched_jobs
from sim.terminal.live.shift import LiveShift

DROPPED_TOGETHER = 200  # finished jobs are dropped once there are this many
KEPT_PER_QUEUE = 4  # the latest stay, since a new task takes its vessel from the job before it
NAMES_KEPT = 10_000  # of dropped tasks, and again of cancelled ones, to recognise a repeat
PAUSES_KEPT_S = 86_400.0  # after they have ended


def drop_finished(shift: LiveShift) -> None:
    terminal = shift.terminal
    if sum(shift.state.clock[["dispatched", "yard_moves"]].item()) < DROPPED_TOGETHER:
        return
    is_dropped = _finished_at_the_fronts(shift)
    if is_dropped.sum() < DROPPED_TOGETHER:
        return
    jobs = np.flatnonzero(is_dropped)
    names = [name for job in jobs.tolist() for name in shift.job_names[job]]
    shift.dropped = dict.fromkeys([*shift.dropped, *names][-NAMES_KEPT:])
    queues = np.minimum(terminal.routes[jobs].min(axis=1), terminal.cranes)
    tasks = np.bincount(queues, 1 + terminal.twins[jobs], terminal.cranes + 1).astype(int)
    shift.dropped_by_queue = (tasks + (shift.dropped_by_queue or 0)).tolist()
    if len(terminal.vessels):
        vessels = terminal.jobs["vessel"][jobs[queues < terminal.cranes]]
        np.subtract.at(shift.state.berths["served"], vessels, 1)

    edit = QueueEdit(shift)
    edit.drop(is_dropped)
    edit.commit()
    shift.state.clock["seed"] += 1  # policies draw by the number of a decision, which now repeats
    _drop_departed_vessels(shift)
    shift.pauses = [each for each in shift.pauses if each[2] > shift.now_s - PAUSES_KEPT_S]


def _finished_at_the_fronts(shift: LiveShift) -> np.ndarray:
    """By job, whether it is done, and lies well ahead of its queue's first job without a truck."""
    given = dispatched_jobs(shift)
    is_dropped = np.zeros(len(given), bool)
    starts = shift.terminal.queue_start.tolist()
    for start, end in zip(starts, [*starts[1:], len(given)], strict=True):
        front = np.append(given[start:end], False).argmin()
        is_dropped[start : start + max(front - KEPT_PER_QUEUE, 0)] = True
    held = shift.state.trucks["job"]
    is_dropped[[*held[held != NONE], *map(shift.job, shift.stranded)]] = False
    return is_dropped


def _drop_departed_vessels(shift: LiveShift) -> None:
    terminal = shift.terminal
    is_kept = terminal.vessels["jobs"] > 0
    if is_kept.all() or not is_kept.any():
        return
    jobs = terminal.jobs.copy()
    jobs["vessel"] = (is_kept.cumsum() - 1).clip(0)[jobs["vessel"]]
    shift.terminal = terminal._replace(jobs=jobs, vessels=terminal.vessels[is_kept])
    shift.state = shift.state._replace(berths=shift.state.berths[is_kept])
    shift.vessel_names = [shift.vessel_names[each] for each in np.flatnonzero(is_kept)]
