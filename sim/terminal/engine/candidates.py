"""Which jobs a truck may be given, and how those candidates are numbered.

Candidate c is the first job of crane c that has no truck. With a swap window, candidate `c + k *
cranes` is the job k places behind that one, and k is called its *skips*. With four cranes,
candidate 5 is thus the second waiting job of crane 1. A candidate is *open* if its job exists and
may be dispatched now.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.model import Terminal, changes_vessel, has_swaps, is_twin
from sim.terminal.engine.state import State, remaining, unsigned

MAX_SKIPS = 3  # no truck is sent further ahead, however wide the swap window is


@inner_kernel
def candidate_count(terminal: Terminal) -> int:
    """The number of candidates, open or not."""
    return (len(terminal.queue_start) - 1) * (1 + min(terminal.swap_window, MAX_SKIPS))


def most_candidates(terminal: Terminal) -> int:
    """`candidate_count` for Python callers, for which entering a kernel would be slower."""
    return candidate_count.py_func(terminal)  # type: ignore[attr-defined]


@inner_kernel
def crane_and_skips(terminal: Terminal, candidate: int) -> tuple[int, int]:
    cranes, skips = len(terminal.queue_start) - 1, 0
    while has_swaps(terminal) and candidate >= cranes:  # quicker than a division
        candidate, skips = candidate - cranes, skips + 1
    return unsigned(candidate), skips


@inner_kernel
def next_job(terminal: Terminal, state: State, crane: int) -> int:
    """The first job in the crane's queue that has no truck."""
    queue = state.cranes[crane]
    early = queue.early if has_swaps(terminal) else 0
    return unsigned(terminal.queue_start[crane] + queue.dispatched - early)


@inner_kernel
def is_open(terminal: Terminal, state: State, candidate: int) -> bool:
    """Whether the asking truck may be given this candidate."""
    crane, skips = crane_and_skips(terminal, candidate)
    if not skips:
        return remaining(terminal, state, crane) > 0
    first = next_job(terminal, state, crane)
    return (
        first + skips < terminal.queue_start[crane + 1]
        and not state.cranes[crane].early_bits >> skips & 1
        and within_window(terminal, first, first + skips)
    )


@inner_kernel
def within_window(terminal: Terminal, turn: int, job: int) -> bool:
    """Whether `job` may go ahead while `turn` is the job whose turn it is.

    The swap window counts containers, so a twin lift fills two places. No job may pass a job of
    another vessel.
    """
    places = job - turn
    if places <= terminal.swap_window:
        for passed in range(turn, job):
            if changes_vessel(terminal, passed):
                return False
            places += is_twin(terminal, passed)
    return places <= terminal.swap_window


def open_candidates(terminal: Terminal, state: State) -> list[int]:
    is_listed = np.zeros(most_candidates(terminal), np.bool_)
    mark_open(terminal, state, is_listed)
    return np.flatnonzero(is_listed).tolist()


@kernel(allocates=False)
def mark_open(terminal: Terminal, state: State, mask: np.ndarray) -> None:
    for candidate in range(candidate_count(terminal)):
        mask[candidate] = is_open(terminal, state, candidate)
