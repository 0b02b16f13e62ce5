"""What a shift cost."""

import numpy as np

from data.compiled import inner_kernel
from sim.terminal.model import Terminal
from sim.terminal.state import NONE, State, unserved

OUTCOME = np.dtype(
    [
        ("crane_idle_s", "f8"),
        ("crane_gap_s", "f8"),  # the thesis's equation 2.2: no wait before a crane's first move
        ("makespan_s", "f8"),
        ("moves_per_crane_hour", "f8"),
        ("empty_travel_s", "f8"),
    ]
)
METRICS: tuple[str, ...] = OUTCOME.names or ()

# Idle time alone can be cut by starving one crane, which delays the ship. So every learner and
# search, the tuning of `mch` included, also pays this much per crane for a second of makespan.
MAKESPAN_WEIGHT = 0.3


def cost_s(
    outcomes: np.ndarray | np.void, terminal: Terminal, weight: float = MAKESPAN_WEIGHT
) -> np.ndarray:
    return outcomes["crane_idle_s"] + weight * working_cranes(terminal) * outcomes["makespan_s"]


def working_cranes(terminal: Terminal) -> int:
    return int(np.count_nonzero(np.diff(terminal.queue_start)))


@inner_kernel
def accrued_idle_s(terminal: Terminal, state: State) -> float:
    """Crane idle time up to now, with the waits that are still going on."""
    clock = state.clock[0]
    idle_s = clock.idle_s
    for crane in range(len(state.cranes)):
        station = state.stations[crane]
        if station.truck == NONE and unserved(terminal, state, crane):
            idle_s += max(0.0, clock.now_s - station.since_s)
    return idle_s


@inner_kernel
def write_outcome(terminal: Terminal, state: State, outcomes: np.ndarray, index: int) -> None:
    """Measure a finished shift."""
    clock, outcome = state.clock[0], outcomes[index]
    crane_time_s = 0.0
    for crane in range(len(state.cranes)):
        crane_time_s += state.stations[crane].since_s - terminal.nodes[crane].ready_s
    outcome.crane_idle_s = clock.idle_s
    outcome.crane_gap_s = clock.idle_s - clock.first_wait_s
    outcome.makespan_s = clock.now_s
    outcome.moves_per_crane_hour = 3600 * clock.dispatched / crane_time_s if crane_time_s else 0.0
    outcome.empty_travel_s = clock.empty_s
