"""Replay buffers in the snapshots of release 0.1, whose observations are flat."""

import numpy as np

from rl.dqn.replay import OBSERVATIONS, Batch
from sim.decisions import QNetworkSpec


def with_rows(columns: Batch, spec: QNetworkSpec) -> Batch:
    """A flat observation has each candidate's features, and then what each action picks."""
    return columns | {
        name: _rows(columns[name], spec) for name in OBSERVATIONS if columns[name].ndim == 2
    }


def _rows(flat: np.ndarray, spec: QNetworkSpec) -> np.ndarray:
    count = (flat.shape[1] - spec.first_candidate) // (spec.inputs + spec.queues)
    inputs, picks = np.split(flat, [count * spec.inputs], axis=1)
    inputs = inputs.reshape(len(flat), count, spec.inputs)
    picked = picks[:, None, : len(spec.heuristics)] == np.arange(count)[:, None]
    is_open = inputs[:, :, :1] > -spec.input_range
    return np.concatenate([inputs, picked, is_open], axis=2, dtype=np.float32)
