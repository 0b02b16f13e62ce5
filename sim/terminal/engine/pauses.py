"""Time arithmetic around a crane's pauses.

Each function takes `Terminal.pauses`, and the crane's NODE record as `node`.
"""

import numpy as np

from data.compiled import kernel
from sim.terminal.engine.model import Record


@kernel(allocates=False)
def resumes_s(pauses: np.ndarray, node: Record, time_s: float) -> float:
    """The first moment from `time_s` on at which the crane may start a service."""
    for pause in range(node.first_pause, node.end_pause):
        if time_s < pauses[pause, 1]:
            return pauses[pause, 1] if time_s >= pauses[pause, 0] else time_s
    return time_s


@kernel(allocates=False)
def paused_s(pauses: np.ndarray, node: Record, from_s: float, to_s: float) -> float:
    """For how long the crane pauses between two times."""
    total_s = 0.0
    for pause in range(node.first_pause, node.end_pause):
        total_s += max(0.0, min(to_s, pauses[pause, 1]) - max(from_s, pauses[pause, 0]))
    return total_s


@kernel(allocates=False)
def was_interrupted(
    pauses: np.ndarray, node: Record, from_s: float, to_s: float, late_s: float
) -> bool:
    """Whether a service that overran by `late_s` was probably interrupted by a pause.

    It must overlap the pause, and overrun by more than half of the pause's length. A service that
    merely ends inside a pause was not interrupted.
    """
    for pause in range(node.first_pause, node.end_pause):
        start_s, end_s = pauses[pause, 0], pauses[pause, 1]
        if from_s < end_s and start_s < to_s and late_s > (end_s - start_s) / 2:
            return True
    return False


@kernel(allocates=False)
def work_ends_s(pauses: np.ndarray, node: Record, from_s: float, work_s: float) -> float:
    """When the crane finishes `work_s` seconds of work begun at `from_s`, given its pauses."""
    end_s = from_s + work_s
    for pause in range(node.first_pause, node.end_pause):
        if from_s < pauses[pause, 1] and pauses[pause, 0] < end_s:
            end_s += pauses[pause, 1] - max(from_s, pauses[pause, 0])
    return end_s
