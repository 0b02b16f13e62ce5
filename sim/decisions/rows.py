"""Let a compiled policy pick among rows that come from Python."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numba
import numpy as np
from numba._dispatcher import compute_fingerprint
from numpy.typing import ArrayLike

from data import InputError
from data.compiled import kernel
from sim.decisions.view import NONE, CrowdedError, nan_error, pick, show_rows, shows_nan

_NO_CANDIDATE, _NAN = -2, -3

_entry_points: dict[bytes, Callable[..., int]] = {}  # by the types of a policy's parameters


class RowPicker:
    """Our kernels check no bounds, so this does. It has working memory, as the parameters have."""

    def __init__(self, parameters: Any, features: tuple[str, ...]) -> None:
        self.parameters, self._features = parameters, features
        self._every_row = np.ones(len(parameters.decision.mask), np.bool_)
        # Finding the types of the parameters would take most of a decision, so it is done once.
        if (types := compute_fingerprint(parameters)) not in _entry_points:
            examples = parameters, np.zeros((1, 1)), self._every_row, 0, 0.0
            _entry_points[types] = _pick_row.compile(tuple(map(numba.typeof, examples)))
        self._entry_point = _entry_points[types]

    def pick(
        self, observation: ArrayLike, mask: ArrayLike | None, step: int = 0, cost: float = 0.0
    ) -> int:
        """The row that the policy picks, or NONE. With no mask, any row may be picked."""
        if type(observation) is not np.ndarray:
            observation = _in_order_of(self._features, observation)
        try:
            rows = np.asarray(observation, np.float64, "C")
        except (TypeError, ValueError):
            rows = np.zeros(1)
        if rows.ndim != 2 or rows.shape[1] != len(self._features):
            raise self._shape_error(observation, rows)
        if len(rows) > len(self._every_row):
            raise CrowdedError
        is_open = self._every_row[: len(rows)] if mask is None else _as_flags(mask, len(rows))
        row = self._entry_point(self.parameters, rows, is_open, step, cost)
        if row >= NONE:
            return row
        if row == _NAN:
            raise nan_error(self.parameters.decision, self._features)
        raise InputError("the action_mask allows no row, yet the episode is not over")

    def _shape_error(self, observation: ArrayLike, rows: np.ndarray) -> InputError:
        if not rows.size:
            return InputError("a decision must have at least one row to choose from")
        found = f"the shape {rows.shape}" if rows.ndim > 1 else f"{observation!r:.80}"
        return InputError(
            f"a decision must have a row for each candidate, with a number for each of the "
            f"{len(self._features)} features; this one has {found}"
        )


def _in_order_of(features: tuple[str, ...], rows: Any) -> Any:
    """A DataFrame, or a list of dicts or named tuples, is read by name."""
    if hasattr(rows, "columns"):
        return rows[list(features)] if _has_names(list(rows.columns), features) else rows
    first = rows[0] if isinstance(rows, list | tuple) and rows else None
    if isinstance(first, tuple):
        fields = getattr(first, "_fields", features)
        if fields != features and _has_names(fields, features):
            return [[getattr(row, name) for name in features] for row in rows]
    elif hasattr(first, "keys") and _has_names(list(cast(Any, first).keys()), features):
        return [[row[name] for name in features] for row in rows]
    return rows


def _has_names(names: Sequence[object], features: tuple[str, ...]) -> bool:
    """False if the names say nothing against reading by position."""
    if not (missing := [name for name in features if name not in names]):
        return True
    if any(name in features and features.index(name) != at for at, name in enumerate(names)):
        raise InputError(f"the rows have no {missing[0]!r}; their names are {names!s:.200}")
    return False


def _as_flags(mask: ArrayLike, rows: int) -> np.ndarray:
    flags = np.asarray(mask, np.bool_, "C")
    if flags.shape != (rows,):
        raise InputError(
            f"the action_mask must have the shape ({rows},), with an entry for each row; this one "
            f"has {flags.shape}. A wrapper that changes the actions must change the mask too"
        )
    if flags is not mask and np.count_nonzero(flags != mask):  # such as row numbers, or -inf
        raise InputError("the action_mask must hold only 1 for a row that counts, and 0")
    return flags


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
