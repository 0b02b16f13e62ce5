"""Keep count of each student's exams in each window of days, which is their load there."""

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import Limits, listed


@inner_kernel
def shift_loads(
    limits: Limits, loads: np.ndarray, group: int, source: int, target: int
) -> tuple[int, int]:
    """Update the loads for a group that moves between two periods, of which one may be UNPLACED.

    Returns the change in points under soft limits, and the change in exams over hard limits.
    """
    points, broken = 0, 0
    for index, window in enumerate(limits.windows):
        step = limits.holds[index, target] - limits.holds[index, source]
        if step != 0:
            load = loads[index]
            # An exam that arrives is over the limit if the load is at it. One that leaves was
            # over the limit only if the load is above it.
            full = window.most + (step < 0)
            over = 0
            for student in listed(limits.students, group):
                over += load[student] >= full
                load[student] += step
            points += step * over * window.points
            broken += step * over * window.is_hard
    return points, broken
