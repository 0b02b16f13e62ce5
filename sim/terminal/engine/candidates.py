"""Which jobs a truck may be given, and how those candidates are numbered.

Candidate c is the first job of crane c that has no truck. With a swap window, candidate `c + k *
cranes` is the job k places behind that one, and k is called its *skips*. With four cranes,
candidate 5 is thus the second waiting job of crane 1. A candidate is *open* if its job exists and
may be dispatched now.

Where the policy chooses blocks, each of those candidates comes in several *options*, which are
numbered in further runs of the same length. The first BLOCK_OPTIONS take the job to its best,
second best and third best block, by `blocks.SHORTLIST_RULE`. A policy that knows nothing of blocks
sees only the first run. Later options name a block outright, and are not listed as candidates.
"""

import numpy as np

from data.compiled import inner_kernel, kernel
from sim.terminal.engine.blocks import SHORTLIST_RULE, may_use, ranked_block
from sim.terminal.engine.model import (
    Terminal,
    changes_vessel,
    has_open_end,
    has_open_ends,
    has_swaps,
    is_twin,
)
from sim.terminal.engine.state import NONE, State, remaining, unsigned

MAX_SKIPS = 3  # no truck is sent further ahead, however wide the swap window is
BLOCK_OPTIONS = 3


@inner_kernel
def job_count(terminal: Terminal) -> int:
    """The number of candidates that differ in their job, open or not."""
    return (len(terminal.queue_start) - 1) * (1 + min(terminal.swap_window, MAX_SKIPS))


@inner_kernel
def candidate_count(terminal: Terminal) -> int:
    """The number of candidates with all their listed options, open or not."""
    return job_count(terminal) * (BLOCK_OPTIONS if has_open_ends(terminal) else 1)


def most_candidates(terminal: Terminal) -> int:
    """`candidate_count` for Python callers, for which entering a kernel would be slower."""
    options = BLOCK_OPTIONS if len(terminal.allowed) else 1
    return job_count.py_func(terminal) * options  # type: ignore[attr-defined]


@inner_kernel
def first_option(terminal: Terminal, candidate: int) -> int:
    return candidate % job_count(terminal) if has_open_ends(terminal) else candidate


@inner_kernel
def with_block(terminal: Terminal, candidate: int, block: int) -> int:
    """The option of a candidate that names this block."""
    return candidate + job_count(terminal) * (BLOCK_OPTIONS + block)


@inner_kernel
def block_of(terminal: Terminal, state: State, job: int, candidate: int) -> int:
    """The block of a candidate with this job; NONE if the job has no open end, or no such block."""
    if not has_open_end(terminal, job):
        return NONE
    option = candidate // job_count(terminal)
    if option < BLOCK_OPTIONS:
        return ranked_block(terminal, state, job, SHORTLIST_RULE, option)
    block = option - BLOCK_OPTIONS
    return block if block < terminal.depot and may_use(terminal, state, job, block) else NONE


@inner_kernel
def crane_and_skips(terminal: Terminal, candidate: int) -> tuple[int, int]:
    cranes, skips = len(terminal.queue_start) - 1, 0
    candidate = first_option(terminal, candidate)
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
    is_job_open = _is_job_open(terminal, state, crane, skips)
    if is_job_open and has_open_ends(terminal) and candidate >= job_count(terminal):
        return (
            block_of(terminal, state, next_job(terminal, state, crane) + skips, candidate) != NONE
        )
    return is_job_open


@inner_kernel
def _is_job_open(terminal: Terminal, state: State, crane: int, skips: int) -> bool:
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
