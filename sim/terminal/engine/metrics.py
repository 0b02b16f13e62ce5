"""The measures of a shift, and the single cost that learners and searches minimise."""

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.engine.model import Terminal, has_pauses, is_twin
from sim.terminal.engine.pauses import paused_s
from sim.terminal.engine.state import NONE, State, unserved

METRICS = (
    "crane_idle_s",
    "crane_gap_s",  # the thesis's equation 2.2: no wait before a crane's first move
    "makespan_s",
    "moves_per_crane_hour",  # containers, over the hours in which cranes lift or are idle
    "empty_travel_s",
)
# The result of one shift. `finish_s` is the vessels' mean finishing time, or the makespan if the
# shift has no vessels. `late_s` is their mean lateness. `detour_s` is what the chosen blocks add to
# the drives on which their containers will later leave.
OUTCOME = np.dtype([(name, "f8") for name in (*METRICS, "finish_s", "late_s", "detour_s")])

# Idle time alone can be cut by starving one crane, which delays the ship. So every learner and
# search, the tuning of `mch` included, also pays this much per crane for a second of `finish_s`.
MAKESPAN_WEIGHT = 0.3
LATE_WEIGHT = 1.0  # the further price, per crane, of a second of `late_s`
DETOUR_WEIGHT = 0.3  # a second of a truck in a later shift is worth about this much of a crane's


def cost_s(
    outcomes: np.ndarray | np.void, terminal: Terminal, weight: float = MAKESPAN_WEIGHT
) -> np.ndarray:
    """Each outcome's idle time, plus the penalties for a long makespan, lateness and detours."""
    cranes = working_cranes(terminal)
    late_s = LATE_WEIGHT * cranes * outcomes["late_s"]
    idle_s = outcomes["crane_idle_s"] + DETOUR_WEIGHT * outcomes["detour_s"]
    return idle_s + weight * cranes * outcomes["finish_s"] + late_s


def working_cranes(terminal: Terminal) -> int:
    """The number of quay cranes that have any job."""
    return int(np.count_nonzero(terminal.queue_start[1:] > terminal.queue_start[:-1]))


@inner_kernel
def accrued_idle_s(terminal: Terminal, state: State) -> float:
    """Crane idle time up to now, with the waits that are still going on."""
    clock = state.clock[0]
    idle_s = clock.idle_s
    for crane in range(len(state.cranes)):
        station = state.stations[crane]
        if station.truck == NONE and unserved(terminal, state, crane):
            idle_s += max(0.0, clock.now_s - station.since_s)
            if has_pauses(terminal):
                node = terminal.nodes[crane]
                idle_s -= paused_s(terminal.pauses, node, station.since_s, clock.now_s)
    return idle_s


@inner_kernel
def accrued_finish_s(terminal: Terminal, state: State) -> tuple[float, float]:
    """The outcome's `finish_s` and `late_s`, if all work ended now."""
    now_s = state.clock[0].now_s
    count = len(state.berths)
    finish_s = late_s = 0.0
    for index, berth in enumerate(state.berths):
        vessel = terminal.vessels[index]
        own_s = berth.finish_s if berth.served == vessel.jobs else now_s
        finish_s += own_s
        late_s += max(0.0, own_s - vessel.deadline_s)
    return (finish_s / count, late_s / count) if count else (now_s, 0.0)


@inner_kernel
def accrued_cost_s(terminal: Terminal, state: State, cranes: int, weight: float) -> float:
    """The part of `cost_s` that has built up so far. A learner's rewards are its increments."""
    finish_s, late_s = accrued_finish_s(terminal, state)
    idle_s = accrued_idle_s(terminal, state) + DETOUR_WEIGHT * state.clock[0].detour_s
    return idle_s + weight * cranes * finish_s + LATE_WEIGHT * cranes * late_s


@inner_kernel
def write_outcome(terminal: Terminal, state: State, outcomes: np.ndarray, index: int) -> None:
    """Measure a finished shift into `outcomes[index]`."""
    clock, outcome = state.clock[0], outcomes[index]
    crane_time_s, moves = -clock.paused_s, clock.dispatched
    for crane in range(len(state.cranes)):
        crane_time_s += state.stations[crane].since_s - terminal.nodes[crane].ready_s
    for job in range(clock.dispatched):
        moves += is_twin(terminal, job)
    outcome.crane_idle_s = clock.idle_s
    outcome.crane_gap_s = clock.idle_s - clock.first_wait_s
    outcome.makespan_s = clock.now_s
    outcome.moves_per_crane_hour = 3600 * moves / crane_time_s if crane_time_s else 0.0
    outcome.empty_travel_s = clock.empty_s
    outcome.detour_s = clock.detour_s
    outcome.finish_s, outcome.late_s = accrued_finish_s(terminal, state)
