"""Trained policies, read from their files. Nothing here needs Ray or torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from rl.ga.policies import with_planner
from sim.decisions import Formula, Network
from sim.decisions.rows import pick_row
from sim.decisions.view import Layout


def read_policy(path: Path, layout: Layout | None = None) -> Formula | Network:
    """With a layout, a policy that cannot serve it is refused."""
    policy = (
        Formula.load(path) if path.suffix == Formula.SUFFIX else with_planner(Network.load(path))
    )
    try:
        if layout:
            policy.compiled(layout)
    except InputError as error:
        raise InputError(f"{path} does not fit this problem: {error}") from None
    return policy


def load_policy(path: Path | str) -> Callable[[ArrayLike, ArrayLike], int]:
    """A trained network or formula, as a function from `(observation, mask)` to a row.

    Args:
        path: The `.safetensors` or `.json` file that training wrote.

    Returns:
        A function for one thread. Its observation has a row for each candidate, and the problem's
        features as columns. The mask marks the rows that may be picked.
    """
    policy = read_policy(Path(path))
    if not policy.columns or policy.HANDS_OVER:
        cause = "calls a GA" if policy.HANDS_OVER else "does not list its problem's features"
        raise InputError(f"{path} {cause}, so only its problem's own commands can run it")
    read_policy(Path(path), Layout(policy.columns, 1))
    compiled: dict[int, tuple[Any, Layout]] = {}

    def act(observation: ArrayLike, mask: ArrayLike) -> int:
        rows = np.size(mask)
        if rows not in compiled:
            layout = Layout(policy.columns, rows)
            compiled[rows] = policy.compiled(layout), layout
        return pick_row(*compiled[rows], observation, mask)

    return act
