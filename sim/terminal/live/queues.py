"""Edit the work queues under a running shift.

The kernels need each queue's dispatched jobs to come first, but for those of a swap, and each
crane's trucks to be linked in the order of their jobs. `QueueEdit.commit` restores both.
"""

import numpy as np

from sim.terminal.engine.candidates import MOST_SKIPS
from sim.terminal.engine.model import DESTINATION, JOB, SOURCE, VIA
from sim.terminal.engine.state import NONE
from sim.terminal.live.shift import LiveShift, Task, task_legs


def dispatched_jobs(shift: LiveShift) -> np.ndarray:
    """By job, whether it has been given to a truck."""
    starts, state = shift.terminal.queue_start, shift.state
    given = np.zeros(len(shift.job_names), bool)
    for start, crane in zip(starts, state.cranes, strict=False):
        head = start + crane["dispatched"] - crane["early"]
        given[start:head] = True
        given[[head + n for n in range(MOST_SKIPS + 1) if crane["early_bits"] >> n & 1]] = True
    given[starts[-1] : starts[-1] + state.clock[0]["yard_moves"]] = True
    return given


class QueueEdit:
    """Jobs keep their numbers until `commit`."""

    def __init__(self, shift: LiveShift, new_jobs: int = 0) -> None:
        """There is room at the end for so many, each of which must then be `put`."""
        terminal, old = shift.terminal, len(shift.job_names)
        self._shift, count = shift, old + new_jobs
        self._names = [*shift.job_names, *[()] * new_jobs]
        self._routes = np.full((count, 3), terminal.depot)
        self._routes[:old, : terminal.routes.shape[1]] = terminal.routes
        self.details = np.zeros(count, JOB)
        self.details[: len(terminal.jobs)] = terminal.jobs
        self.given = np.append(dispatched_jobs(shift), np.zeros(new_jobs, bool))
        self.ranks, self._kept = np.arange(count, dtype=float), np.ones(count, bool)
        self._reordered = {terminal.cranes}  # queues whose dispatched jobs all move to the front

    def put(self, job: int, tasks: list[Task]) -> None:
        """Make these the job's tasks. With none, the job is gone."""
        self._names[job] = tuple(task.name for task in tasks)
        if not tasks:
            self._kept[job] = False
            self._reordered.add(self.queue(job))
            return
        route, bays = self._routes[job], self.details["bays"][job]
        route[VIA], bays[VIA] = self._shift.terminal.depot, 0
        ends = task_legs(len(tasks), loads=tasks[0].destination < self._shift.terminal.cranes)
        for task, (on, off) in zip(tasks, ends, strict=True):
            route[on], route[off] = task.source, task.destination
            bays[on], bays[off] = task.source_bay, task.destination_bay

    def place(self, job: int, rank: float, given: bool) -> None:
        """Among its queue's dispatched jobs, or among the others. Ranks begin as job numbers."""
        self.ranks[job], self.given[job] = rank, given
        self._reordered.add(self.queue(job))

    def queue(self, job: int) -> int:
        return min(int(self._routes[job].min()), self._shift.terminal.cranes)

    def commit(self) -> None:
        shift, terminal = self._shift, self._shift.terminal
        queues = np.minimum(self._routes.min(axis=1), terminal.cranes)
        behind = ~self.given & np.isin(queues, list(self._reordered))
        order = np.lexsort((self.ranks, behind, queues))
        order = order[self._kept[order]]
        routes, details = self._routes[order], self.details[order]
        has_twins = (routes[:, VIA] != terminal.depot).any()
        has_details = len(terminal.vessels) or details["bays"].any()
        shift.terminal = terminal.with_routes(
            routes if has_twins else routes[:, :VIA], details if has_details else None
        )[0]
        shift.job_names = tuple(self._names[job] for job in order.tolist())

        numbers = np.full(len(queues), NONE)
        numbers[order] = np.arange(len(order))
        clock, trucks, cranes = shift.state[:3]
        busy = trucks["job"] != NONE
        trucks["job"][busy] = numbers[trucks["job"][busy]]
        counts = np.bincount(queues[self.given & self._kept], minlength=terminal.cranes + 1)
        cranes["dispatched"], clock["yard_moves"] = counts[:-1], counts[-1]
        clock["dispatched"] = counts[:-1].sum()
        in_order = sorted(self._reordered)[:-1]
        cranes["early"][in_order] = cranes["early_bits"][in_order] = 0
        _relink(shift)


def _relink(shift: LiveShift) -> None:
    """A crane waits for no job that is without a truck, so those count as served."""
    _, trucks, cranes, _, _ = shift.state
    cranes["first"], cranes["last"], cranes["served"] = NONE, NONE, cranes["dispatched"]
    for truck_id in np.argsort(trucks["job"]):
        truck = trucks[truck_id]
        if truck["job"] == NONE or truck["crane"] >= len(cranes):
            continue
        loads = shift.terminal.routes[truck["job"], DESTINATION] == truck["crane"]
        if loads or truck["leg"] == SOURCE:
            crane, truck["behind"] = cranes[truck["crane"]], NONE
            if crane["first"] == NONE:
                crane["first"] = truck_id
            else:
                trucks[crane["last"]]["behind"] = truck_id
            crane["last"] = truck_id
            crane["served"] -= 1
