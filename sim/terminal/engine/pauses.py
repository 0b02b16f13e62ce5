"""A crane's clock, which stands still in its pauses. `node` is its NODE record."""

from typing import Any

import numpy as np

from data.compiled import kernel


@kernel(allocates=False)
def resumes_s(pauses: np.ndarray, node: Any, time_s: float) -> float:
    """The first moment from then on at which it may start a service."""
    for pause in range(node.first_pause, node.end_pause):
        if time_s < pauses[pause, 1]:
            return pauses[pause, 1] if time_s >= pauses[pause, 0] else time_s
    return time_s


@kernel(allocates=False)
def paused_s(pauses: np.ndarray, node: Any, from_s: float, to_s: float) -> float:
    total_s = 0.0
    for pause in range(node.first_pause, node.end_pause):
        total_s += max(0.0, min(to_s, pauses[pause, 1]) - max(from_s, pauses[pause, 0]))
    return total_s


@kernel(allocates=False)
def sat_out_pause(pauses: np.ndarray, node: Any, from_s: float, to_s: float, late_s: float) -> bool:
    """Of a service that ended so late. One that is merely finished in a pause did not."""
    for pause in range(node.first_pause, node.end_pause):
        start_s, end_s = pauses[pause, 0], pauses[pause, 1]
        if from_s < end_s and start_s < to_s and late_s > (end_s - start_s) / 2:
            return True
    return False


@kernel(allocates=False)
def done_s(pauses: np.ndarray, node: Any, from_s: float, work_s: float) -> float:
    """When it is through with so much work, begun then."""
    end_s = from_s + work_s
    for pause in range(node.first_pause, node.end_pause):
        if from_s < pauses[pause, 1] and pauses[pause, 0] < end_s:
            end_s += pauses[pause, 1] - max(from_s, pauses[pause, 0])
    return end_s
