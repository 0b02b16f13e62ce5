"""Let a compiled policy pick among rows that come from Python."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from data.compiled import kernel
from sim.decisions.view import NONE, Layout, nan_error, pick, show_rows, shows_nan

_NO_CANDIDATE, _NAN = -2, -3


def pick_row(
    parameters: Any,
    layout: Layout,
    observation: ArrayLike,
    mask: ArrayLike,
    step: int = 0,
    cost: float = 0.0,
) -> int:
    """The row that the policy picks, or NONE. Our kernels check no bounds, so this does."""
    rows, is_open = np.asarray(observation, np.float64, "C"), np.asarray(mask, np.bool_, "C")
    shape = layout.most_candidates, len(layout.features)
    if rows.shape != shape or is_open.shape != shape[:1]:
        raise InputError(
            f"an observation must have the shape {shape}, for (most candidates, features), and its "
            f"action_mask {shape[:1]}; these have {rows.shape} and {is_open.shape}"
        )
    if is_open is not mask and np.count_nonzero(is_open != mask):  # such as row numbers, or -inf
        raise InputError("the action_mask must hold only 1 for a row that counts, and 0")
    row = _pick_row(parameters, rows, is_open, step, cost)
    if row == _NO_CANDIDATE:
        raise InputError("the action_mask allows no row, yet the episode is not over")
    if row == _NAN:
        raise nan_error(parameters.decision, layout.features)
    return row


@kernel(allocates=False)
def _pick_row(
    parameters: Any, observation: np.ndarray, mask: np.ndarray, step: int, cost: float
) -> int:
    view = parameters.decision
    view.moment[0].step, view.moment[0].cost = step, cost
    if not show_rows(view, observation, mask):
        return _NO_CANDIDATE
    if shows_nan(view, observation.shape[1]):
        return _NAN
    candidate = pick(parameters)
    return NONE if candidate == NONE else view.rows[candidate]
