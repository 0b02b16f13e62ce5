"""Put the simulator's schedules before the independent checker, before a result is given.

The checker is plain Python, and takes far longer than a quick rule does to play the shift. So it
sees every schedule of `dispatch`, and a sample of those behind a comparison.
"""

import math
import time
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np

from cluster import Pool
from data import NoResultError
from pipelines.terminal.catalogue import Entrant
from sim.decisions.problem import Runnable
from sim.terminal import Problem
from sim.terminal.checker import check
from sim.terminal.engine.metrics import OUTCOME
from sim.terminal.engine.model import ShiftBatch
from sim.terminal.episodes import FinishedShift

CHECKING_SHARE = 0.1  # checking may add this share to the time spent playing
SAMPLE_SHARE = 0.02  # of a comparison's instances
LARGEST_SAMPLE = 10
TOLERANCE = 1e-6  # relative, since the two sides add up a measure in different orders
TOLERANCE_S = 1e-3


def checked_outcome(instances: ShiftBatch, index: int, played: FinishedShift) -> np.void:
    """The shift's outcome, if its schedule breaks no rule and the checker measures the same."""
    terminal, future = instances.one(index)
    verdict = check(terminal, played.schedule, future)
    faults = list(verdict.faults)
    for name in OUTCOME.names or ():
        claimed, measured = float(played.outcome[name]), getattr(verdict, name)
        if not math.isclose(claimed, measured, rel_tol=TOLERANCE, abs_tol=TOLERANCE_S):
            faults.append(f"the simulator gives {name} as {claimed}, and the checker as {measured}")
    if faults:
        raise NoResultError(
            f"a simulated schedule failed the independent check: {faults[0]}. "
            "This is a fault in heuray, not in your files."
        )
    return played.outcome


def run_checked(policy: Entrant, instances: ShiftBatch) -> np.ndarray:
    """As `policy.run`. It checks the first schedule, and as many more as cost little time."""
    outcomes = np.zeros(instances.size, OUTCOME)
    playing_s = checking_s = 0.0
    for index in range(instances.size):
        started_s = time.perf_counter()
        played = policy.played(instances, index)
        played_s = time.perf_counter()
        playing_s += played_s - started_s
        if checking_s <= CHECKING_SHARE * playing_s:
            checked_outcome(instances, index, played)
            checking_s += time.perf_counter() - played_s
        outcomes[index] = played.outcome
    return outcomes


def check_sample(
    entrants: Mapping[str, Sequence[Runnable]], problem: Problem, count: int, seed: int, pool: Pool
) -> None:
    """Play the first of `count` test instances again with each policy, and check the schedules.

    This is done apart from the comparison, so that the policies' running times leave it out.
    """
    instances = problem.draw("test", min(math.ceil(SAMPLE_SHARE * count), LARGEST_SAMPLE), seed)
    named = [(name, policy) for name, policies in entrants.items() for policy in policies]
    pool.map(_check_policy, named, instances)


def _check_policy(named: tuple[str, Runnable], instances: ShiftBatch) -> None:
    name, policy = named
    for index in range(instances.size):
        try:
            checked_outcome(instances, index, cast(Entrant, policy).played(instances, index))
        except NoResultError as error:
            raise NoResultError(f"with {name}, {error}") from None
