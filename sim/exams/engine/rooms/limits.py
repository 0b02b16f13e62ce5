"""Each student's exams in each window of days."""

import numpy as np

from data.compiled import inner_kernel
from sim.exams.engine.rooms.model import Limits, listed


@inner_kernel
def shift_loads(
    limits: Limits, loads: np.ndarray, group: int, source: int, target: int
) -> tuple[int, int]:
    """Returns the points that it adds, and the exams that it adds beyond hard limits."""
    points, broken = 0, 0
    for index, window in enumerate(limits.windows):
        step = limits.holds[index, target] - limits.holds[index, source]
        if step != 0:
            load, full, over = loads[index], window.most + (step < 0), 0
            for student in listed(limits.students, group):
                over += load[student] >= full
                load[student] += step
            points += step * over * window.points
            broken += step * over * window.is_hard
    return points, broken
