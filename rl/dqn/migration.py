"""Read the replay buffers in snapshots of release 0.1, whose observations are flat vectors."""

import numpy as np

from rl.dqn.transitions import Batch
from sim.decisions import QNetworkSpec


def unflatten_observations(columns: Batch, spec: QNetworkSpec) -> Batch:
    """The same buffer with a row for each candidate. A buffer that has rows is left as it is."""
    flat = (name for name in ("obs", "new_obs") if name in columns and columns[name].ndim == 2)
    return columns | {name: _rows(columns[name], spec) for name in flat}


def _rows(flat: np.ndarray, spec: QNetworkSpec) -> np.ndarray:
    """A flat observation has each candidate's inputs, and then the pick of each action.

    It has no flag for an open candidate. A closed one has its first input at the lowest value.
    """
    candidates = (flat.shape[1] - spec.first_candidate) // (spec.inputs + spec.queues)
    inputs, picks = np.split(flat, [candidates * spec.inputs], axis=1)
    inputs = inputs.reshape(len(flat), candidates, spec.inputs)
    is_picked = picks[:, None, : len(spec.heuristics)] == np.arange(candidates)[:, None]
    is_open = inputs[:, :, :1] > -spec.input_range
    return np.concatenate([inputs, is_picked, is_open], axis=2, dtype=np.float32)
