"""Trained policies, read from their files. Nothing here needs Ray or torch."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from data import InputError
from rl.ga.policies import with_planner
from sim.decisions import Formula, Network
from sim.decisions.encoding import MASK, Encoder, mask_or_none, without_mask
from sim.decisions.rows import RowPicker
from sim.decisions.view import Layout


def read_policy(path: Path, layout: Layout | None = None) -> Formula | Network:
    """With a layout, a policy that cannot serve it is refused."""
    if path.suffix.lower() == ".onnx":
        raise InputError(f"{path} is an exported model; give the file that it was exported from")
    policy = (
        Formula.load(path) if path.suffix == Formula.SUFFIX else with_planner(Network.load(path))
    )
    try:
        if layout:
            policy.compiled(layout)
    except InputError as error:
        raise InputError(f"{path} does not fit this problem: {error}") from None
    return policy


def read_portable_policy(path: Path) -> Formula | Network:
    """One that can run with nothing but its file."""
    policy = read_policy(path)
    if not policy.columns or policy.HANDS_OVER:
        cause = "calls a GA" if policy.HANDS_OVER else "does not list its problem's features"
        raise InputError(f"{path} {cause}, so only its problem's own commands can run it")
    return read_policy(path, Layout(policy.columns, 1))


def load_policy(path: Path | str) -> Callable[..., int]:
    """A trained network or formula, as a function `act(observation, mask=None)` for one thread.

    The observation has a row for each candidate, with the problem's features as columns. The mask
    marks the rows that may be picked, and the result is a row. A policy for an ordinary Gymnasium
    environment takes that environment's own observation and mask, and gives its own action.

    Args:
        path: The `.safetensors` or `.json` file that training wrote.
    """
    return as_function(read_portable_policy(Path(path)))


def as_function(policy: Formula | Network) -> Callable[..., int]:
    encoder = policy.encoding and Encoder(policy.encoding)
    first_action = policy.encoding.first_action if policy.encoding else 0
    picker, room = None, 0

    def act(observation: Any, mask: ArrayLike | None = None) -> int:
        nonlocal picker, room
        rows = observation
        if isinstance(observation, Mapping):
            mask = observation.get(MASK) if mask is None else mask
            rows = without_mask(observation)
        if encoder:
            rows, mask = encoder.rows(observation), mask_or_none(mask)
        if picker is None or len(rows) > room:
            room = max(1, len(rows))
            picker = RowPicker(policy.compiled(Layout(policy.columns, room)), policy.columns)
        return first_action + picker.pick(rows, mask)

    return act
