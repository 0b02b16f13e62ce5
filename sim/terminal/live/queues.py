"""Edit the work queues under a running shift.

The kernels rely on two invariants. Each queue's dispatched jobs come first, except for those that a
swap sent out early, and each crane's trucks are linked in the order of their jobs.
`QueueEdit.commit` restores both.
"""

import numpy as np

from sim.terminal.engine.candidates import MAX_SKIPS
from sim.terminal.engine.model import DESTINATION, JOB, SOURCE, VIA
from sim.terminal.engine.state import NONE
from sim.terminal.files.tasks import has_details
from sim.terminal.live.shift import LiveShift, Task, task_legs
from sim.terminal.open_ends import allowed_row, stacked


def dispatched_jobs(shift: LiveShift) -> np.ndarray:
    """By job, whether it has been given to a truck."""
    starts, state = shift.terminal.queue_start, shift.state
    given = np.zeros(len(shift.job_names), bool)
    for start, crane in zip(starts, state.cranes, strict=False):
        front = start + crane["dispatched"] - crane["early"]  # the first job without a truck
        given[start:front] = True
        for skips in range(MAX_SKIPS + 1):
            if crane["early_bits"] >> skips & 1:
                given[front + skips] = True
    given[starts[-1] : starts[-1] + state.clock[0]["yard_moves"]] = True
    return given


class QueueEdit:
    """A set of changes to the queues, which take effect together.

    Jobs keep their numbers until `commit`, which sorts each queue by `ranks` and numbers them anew.
    """

    def __init__(self, shift: LiveShift, new_jobs: int = 0) -> None:
        """`new_jobs` more jobs are numbered after the present ones. Each must then be `put`."""
        self._shift = shift
        terminal = shift.terminal
        old = len(shift.job_names)
        count = old + new_jobs
        self._names = [*shift.job_names, *[()] * new_jobs]
        self._routes = np.full((count, 3), terminal.depot)
        self._routes[:old, : terminal.routes.shape[1]] = terminal.routes
        self.details = np.zeros(count, JOB)
        self.details[: len(terminal.jobs)] = terminal.jobs
        self.given = np.append(dispatched_jobs(shift), np.zeros(new_jobs, bool))
        self.ranks = np.arange(count, dtype=float)
        self._allowed = list(terminal.allowed)
        self._reserved = stacked(terminal, terminal.routes)
        self._kept = np.ones(count, bool)
        # The queues in which all dispatched jobs will move to the front. The yard moves count as
        # the last queue, and are always among them.
        self._reordered = {terminal.cranes}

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
        details, first = self.details[job], tasks[0]
        details["release_s"] = max(task.release_s for task in tasks)
        details["leaves_from"] = max(task.leaves_from for task in tasks)
        details["open_legs"] = details["blocks"] = 0
        if first.open_end is not None:
            details["open_legs"] = sum(1 << legs[first.open_end] for legs in ends)
            details["blocks"] = len(self._allowed)
            self._allowed.append(allowed_row(self._shift.terminal, first.blocks))

    def drop(self, is_dropped: np.ndarray) -> None:
        """Forget finished jobs. Their containers go on taking up room."""
        self._kept[is_dropped] = False
        self._reserved -= stacked(self._shift.terminal, self._routes[is_dropped])

    def place(self, job: int, rank: float, given: bool) -> None:
        """Move a job to `rank` among its queue's dispatched jobs if `given`, else among the rest.

        Ranks begin as the jobs' numbers, so -1 puts a job first and infinity puts it last.
        """
        self.ranks[job], self.given[job] = rank, given
        self._reordered.add(self.queue(job))

    def queue(self, job: int) -> int:
        """The job's quay crane or, for a move from yard to yard, the number of quay cranes."""
        return min(int(self._routes[job].min()), self._shift.terminal.cranes)

    def commit(self) -> None:
        shift, terminal = self._shift, self._shift.terminal
        queues = np.minimum(self._routes.min(axis=1), terminal.cranes)
        behind = ~self.given & np.isin(queues, list(self._reordered))
        order = np.lexsort((self.ranks, behind, queues))
        order = order[self._kept[order]]
        routes, details = self._routes[order], self.details[order]
        has_twins = (routes[:, VIA] != terminal.depot).any()
        shift.terminal = terminal._replace(allowed=self._allowed_in_use(details)).with_routes(
            routes if has_twins else routes[:, :VIA],
            details if has_details(terminal, details) else None,
        )[0]
        shift.state.stations["spare"] += self._reserved - stacked(terminal, routes)
        shift.job_names = tuple(self._names[job] for job in order.tolist())

        # Bring the state into line with the jobs' new numbers.
        numbers = np.full(len(queues), NONE)
        numbers[order] = np.arange(len(order))
        clock, trucks, cranes = shift.state.clock, shift.state.trucks, shift.state.cranes
        busy = trucks["job"] != NONE
        trucks["job"][busy] = numbers[trucks["job"][busy]]
        counts = np.bincount(queues[self.given & self._kept], minlength=terminal.cranes + 1)
        cranes["dispatched"], clock["yard_moves"] = counts[:-1], counts[-1]
        clock["dispatched"] = counts[:-1].sum()
        in_order = sorted(self._reordered - {terminal.cranes})
        cranes["early"][in_order] = cranes["early_bits"][in_order] = 0
        _relink(shift)
        count_promises(shift)

    def _allowed_in_use(self, details: np.ndarray) -> np.ndarray:
        """The distinct sets of blocks that these jobs use. The jobs are made to point to them."""
        is_open = details["open_legs"] > 0
        used, position = np.unique(details["blocks"][is_open], return_inverse=True)
        distinct: dict[bytes, int] = {}
        rows = [distinct.setdefault(self._allowed[each].tobytes(), len(distinct)) for each in used]
        details["blocks"][is_open] = np.array(rows, int)[position]
        nodes = len(self._shift.terminal.nodes)
        return np.frombuffer(b"".join(distinct), bool).reshape(-1, nodes).copy()


def count_promises(shift: LiveShift) -> None:
    """Count, for each node, the trucks that will end their jobs there after another stop."""
    trucks = shift.state.trucks
    jobs = trucks["job"][(trucks["job"] != NONE) & (trucks["leg"] != DESTINATION)]
    ends = shift.terminal.routes[jobs, DESTINATION]
    shift.state.stations["promised"] = np.bincount(ends, minlength=len(shift.node_names))


def _relink(shift: LiveShift) -> None:
    """Rebuild each crane's list of trucks, and its count of served jobs.

    A dispatched job counts as served unless a truck has yet to bring it to the quay.
    """
    trucks, cranes = shift.state.trucks, shift.state.cranes
    cranes["first"] = cranes["last"] = NONE
    cranes["served"] = cranes["dispatched"]
    jobs, crane_of, legs = (trucks[name].tolist() for name in ("job", "crane", "leg"))
    for truck_id in np.argsort(trucks["job"]).tolist():
        job = jobs[truck_id]
        if job == NONE or crane_of[truck_id] >= len(cranes):
            continue
        loads = shift.terminal.routes[job, DESTINATION] == crane_of[truck_id]
        if loads or legs[truck_id] == SOURCE:
            crane = cranes[crane_of[truck_id]]
            trucks["behind"][truck_id] = NONE
            if crane["first"] == NONE:
                crane["first"] = truck_id
            else:
                trucks["behind"][crane["last"]] = truck_id
            crane["last"] = truck_id
            crane["served"] -= 1
