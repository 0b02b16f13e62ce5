"""Check a schedule against the rules of the model, and work out its measures again.

The checker is independent of the engine. It takes from it only the input arrays, and the functions
that draw the traffic.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from sim.terminal.engine.model import CONGESTION_STEP_S, DESTINATION, SOURCE, VIA, Future, Terminal
from sim.terminal.engine.traffic import drive_time_ratio, outside_truck

ROUNDING_S = 1e-6

Pauses = list[tuple[float, float]]


@dataclass(frozen=True)
class Verdict:
    """A schedule's faults or, if it has none, its measures.

    A fault names jobs, trucks and nodes by their numbers.
    """

    faults: list[str]
    crane_idle_s: float = math.nan
    crane_gap_s: float = math.nan
    makespan_s: float = math.nan
    moves_per_crane_hour: float = math.nan
    empty_travel_s: float = math.nan
    finish_s: float = math.nan
    late_s: float = math.nan
    detour_s: float = math.nan

    @property
    def feasible(self) -> bool:
        return not self.faults


class _Service(NamedTuple):
    start_s: float
    end_s: float
    job: int
    leg: int
    arrived_s: float
    keeps_turn: bool  # a twin's second lift at the same block, for which the truck stays


def check(terminal: Terminal, schedule: np.ndarray, future: Future | None = None) -> Verdict:
    """Check a schedule that has a row for each job, as `Episode.schedule` does.

    With the shift's `future`, the lengths of services and drives and the outside trucks are checked
    too. Without it, a service may have any length, and each drive takes its expected time.
    """
    faults = list(_unreadable_rows(terminal, schedule))
    if faults:
        return Verdict(faults)
    if len(terminal.allowed):
        faults = list(_forbidden_blocks(terminal, schedule["block"]))
        if faults:
            return Verdict(faults)
        terminal, future = _as_chosen(terminal, schedule["block"], future)
        faults = list(_room_faults(terminal, schedule))
    origins = np.full(len(schedule), terminal.depot)  # where each job's truck sets off
    for before, job in _handovers(schedule):
        origins[job] = terminal.routes[before, DESTINATION]
        if schedule["dispatched_s"][job] < schedule["end_s"][before, DESTINATION] - ROUNDING_S:
            faults.append(f"job {job} is given to a truck that is still busy with job {before}")
    services = _services(terminal, schedule, origins, future)
    for node, own in services.items():
        faults += _crane_faults(terminal, node, own)
        if node < terminal.cranes:
            faults += _order_faults(terminal, node, own)
        if future:
            faults += _length_faults(terminal, node, own, future)
        if future and terminal.nodes["outside_per_s"][node]:
            faults += _outside_faults(terminal, node, own, future)
    return Verdict(faults) if faults else _measured(terminal, services, origins)


def _unreadable_rows(terminal: Terminal, schedule: np.ndarray) -> Iterator[str]:
    if len(schedule) != len(terminal.routes):
        yield f"the schedule has {len(schedule)} rows for {len(terminal.routes)} jobs"
    for job, move in enumerate(schedule):
        if not 0 <= move["truck"] < terminal.trucks:
            yield f"job {job} has no truck of the fleet"
        times = [move["dispatched_s"], *move["start_s"], *move["end_s"]]
        if not all(0 <= time < math.inf for time in times):
            yield f"job {job} has a time outside the shift"


def _forbidden_blocks(terminal: Terminal, blocks: np.ndarray) -> Iterator[str]:
    for job in np.flatnonzero(terminal.jobs["open_legs"]):
        if blocks[job] not in np.flatnonzero(terminal.allowed[terminal.jobs["blocks"][job]]):
            yield f"job {job} may not use node {blocks[job]}"


def _as_chosen(
    terminal: Terminal, blocks: np.ndarray, future: Future | None
) -> tuple[Terminal, Future | None]:
    """The routes with the chosen blocks, and the service times scaled to those blocks' means."""
    chosen = terminal.with_blocks(blocks)
    if future:
        means_s = terminal.nodes["service_s"]
        scale = np.where(terminal.open_ends, means_s[chosen.routes] / means_s[terminal.routes], 1)
        future = future._replace(service_s=future.service_s * scale, delay_s=future.delay_s * scale)
    return chosen, future


def _room_faults(terminal: Terminal, schedule: np.ndarray) -> Iterator[str]:
    """A container whose block was chosen must find room there."""
    jobs, legs = terminal.tasks()
    changes = [(schedule["end_s"][j, on], -1, j, on) for j, (on, _) in zip(jobs, legs, strict=True)]
    changes += [
        (schedule["end_s"][j, off], 1, j, off) for j, (_, off) in zip(jobs, legs, strict=True)
    ]
    room, is_open = terminal.nodes["room"].copy(), terminal.open_ends
    for _, added, job, leg in sorted(changes):
        node = terminal.routes[job, leg]
        room[node] -= added
        if added > 0 and is_open[job, leg] and room[node] < 0:
            yield f"job {job} is stacked at node {node}, which is full"


def _detour_s(terminal: Terminal) -> float:
    total_s, twins = 0.0, terminal.twins
    for job in np.flatnonzero(terminal.open_ends[:, DESTINATION]):
        details = terminal.jobs[job]
        if details["leaves_from"]:
            onward_s = terminal.travel_s[:, details["leaves_from"] - 1]
            least_s = onward_s[terminal.allowed[details["blocks"]]].min()
            total_s += (1 + twins[job]) * (onward_s[terminal.routes[job, DESTINATION]] - least_s)
    return float(total_s)


def _handovers(schedule: np.ndarray) -> Iterator[tuple[int, int]]:
    """Every pair of jobs that one truck does one after the other."""
    order = np.lexsort((schedule["decision"], schedule["dispatched_s"], schedule["truck"]))
    trucks = schedule["truck"]
    return ((a, b) for a, b in pairwise(order.tolist()) if trucks[a] == trucks[b])


def _services(
    terminal: Terminal, schedule: np.ndarray, origins: np.ndarray, future: Future | None
) -> dict[int, list[_Service]]:
    """Each node's services, in the order of their starts."""
    services = defaultdict(list)
    twins = terminal.twins
    for job, (move, route) in enumerate(zip(schedule, terminal.routes.tolist(), strict=True)):
        here, left_s = origins[job], move["dispatched_s"]
        for leg in (SOURCE, VIA, DESTINATION) if twins[job] else (SOURCE, DESTINATION):
            node = route[leg]
            stays = leg != SOURCE and node == here
            share = drive_time_ratio(future.traffic[0], job, leg) if future else 1.0
            arrived_s = left_s if stays else left_s + share * terminal.travel_s[here, node]
            if len(terminal.jobs):  # a truck that comes early takes its turn at the job's release
                arrived_s = max(arrived_s, terminal.jobs["release_s"][job])
            start_s, end_s = move["start_s"][leg], move["end_s"][leg]
            services[node].append(_Service(start_s, end_s, job, leg, arrived_s, stays))
            here, left_s = node, end_s
    return {node: sorted(own) for node, own in services.items()}


def _pauses(terminal: Terminal, node: int) -> Pauses:
    record = terminal.nodes[node]
    return terminal.pauses[record["first_pause"] : record["end_pause"]].tolist()


def _crane_faults(terminal: Terminal, node: int, own: list[_Service]) -> Iterator[str]:
    """A crane serves one truck at a time, once both are there, and starts none in a pause."""
    if own[0].start_s < terminal.nodes["ready_s"][node] - ROUNDING_S:
        yield f"node {node} serves job {own[0].job} before it is ready"
    pauses = _pauses(terminal, node)
    for each in own:
        if each.start_s < each.arrived_s - ROUNDING_S:
            yield f"job {each.job} is served at node {node} before its truck can be there"
        if each.end_s < each.start_s:
            yield f"job {each.job} ends at node {node} before it starts"
        if any(start_s <= each.start_s < end_s - ROUNDING_S for start_s, end_s in pauses):
            yield f"node {node} starts job {each.job} in a pause"
    for first, second in pairwise(own):
        if second.start_s < first.end_s + terminal.nodes["rest_s"][node] - ROUNDING_S:
            yield f"node {node} serves jobs {first.job} and {second.job} at once"


def _order_faults(terminal: Terminal, crane: int, own: list[_Service]) -> Iterator[str]:
    """A job may be served at most `swap_window` places early, and never before another vessel's."""
    first, end = terminal.queue_start[crane : crane + 2]
    places = np.append(0, np.cumsum(1 + terminal.twins[first:end]))
    if len(terminal.vessels):  # a change of vessel counts as a gap wider than the window
        changes = np.cumsum(np.diff(terminal.jobs["vessel"][first:end]) != 0)
        places[1:-1] += changes * (terminal.swap_window + 1)
    turn = end  # the first in the queue of the jobs that are served from here on
    for each in reversed(own):
        turn = min(turn, each.job)
        if places[each.job - first] - places[turn - first] > terminal.swap_window:
            yield f"quay crane {crane} serves job {each.job} before its turn"


def _length_faults(
    terminal: Terminal, node: int, own: list[_Service], future: Future
) -> Iterator[str]:
    """Each service lasts its drawn time, plus congestion and the yard crane's travel."""
    has_bays = len(terminal.jobs) > 0 and node >= terminal.cranes
    crane_bay = 0.0  # 0 stands for none
    for start_s, end_s, job, leg, *_ in own:
        step = min(int(start_s // CONGESTION_STEP_S), len(future.congestion) - 1)
        actual_s = future.service_s[job, leg] + future.congestion[step] * future.delay_s[job, leg]
        job_bay = float(terminal.jobs["bays"][job, leg]) if has_bays else 0.0
        if job_bay and crane_bay:
            actual_s += terminal.nodes["bay_s"][node] * abs(job_bay - crane_bay)
        crane_bay = job_bay or crane_bay
        if abs(end_s - start_s - actual_s) > ROUNDING_S:
            yield f"job {job} is served in {end_s - start_s:g} s, not {actual_s:g} s"


def _outside_faults(
    terminal: Terminal, node: int, own: list[_Service], future: Future
) -> Iterator[str]:
    """A yard crane serves outside trucks and the fleet's in the order of their arrival."""
    record, pauses = terminal.nodes[node], _pauses(terminal, node)
    draws = (outside_truck(future.traffic[0]["seed"], node, record, n) for n in count())
    gap_s, service_s = next(draws)
    comes_s, free_s = record["ready_s"] + gap_s, 0.0
    for each in own:
        while comes_s < each.arrived_s and not each.keeps_turn:
            free_s = _after_pause(max(free_s, comes_s), pauses) + service_s
            gap_s, service_s = next(draws)
            comes_s += gap_s
        if each.start_s < free_s - ROUNDING_S:
            yield f"node {node} serves job {each.job} before an outside truck that came first"
        free_s = each.end_s + record["rest_s"]


def _after_pause(time_s: float, pauses: Pauses) -> float:
    for start_s, end_s in pauses:
        if start_s <= time_s < end_s:
            return end_s
    return time_s


def _measured(
    terminal: Terminal, services: dict[int, list[_Service]], origins: np.ndarray
) -> Verdict:
    idle_s = gap_s = lifting_s = 0.0
    finishes_s = np.zeros(len(terminal.vessels))
    for crane in range(terminal.cranes):
        free_s, pauses = terminal.nodes["ready_s"][crane], _pauses(terminal, crane)
        for number, (start_s, end_s, job, *_) in enumerate(services.get(crane, [])):
            paused_s = sum(max(0.0, min(b, start_s) - max(a, free_s)) for a, b in pauses)
            wait_s = start_s - free_s - paused_s
            idle_s += wait_s
            if number > 0:
                gap_s += wait_s
            free_s = end_s + terminal.nodes["rest_s"][crane]
            lifting_s = lifting_s + free_s - start_s
            if len(finishes_s):
                vessel = terminal.jobs["vessel"][job]
                finishes_s[vessel] = max(finishes_s[vessel], end_s)
    makespan_s = max((own[-1].end_s for own in services.values()), default=0.0)
    moves = terminal.quay_jobs + terminal.twins.sum()
    late_s = 0.0
    if len(finishes_s):
        late_s = np.maximum(0.0, finishes_s - terminal.vessels["deadline_s"]).mean()
    crane_s = idle_s + lifting_s
    return Verdict(
        [],
        crane_idle_s=float(idle_s),
        crane_gap_s=float(gap_s),
        makespan_s=float(makespan_s),
        moves_per_crane_hour=float(3600 * moves / crane_s) if crane_s else 0.0,
        empty_travel_s=float(terminal.travel_s[origins, terminal.routes[:, SOURCE]].sum()),
        finish_s=float(finishes_s.mean() if len(finishes_s) else makespan_s),
        late_s=float(late_s),
        detour_s=_detour_s(terminal),
    )
