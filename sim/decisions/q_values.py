"""A Q-network's forward pass, compiled, so that a trained policy needs neither torch nor Ray.

Values are right up to a term that all actions share, which is all that a choice needs.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel

Weights = Mapping[str, np.ndarray]  # each layer is (inputs + 1, outputs), with its bias last


class Layers(NamedTuple):
    first: np.ndarray
    second: np.ndarray
    head: np.ndarray
    context: np.ndarray  # empty in a flat network
    # Working memory:
    encoded: np.ndarray  # (candidate, first)
    pooled: np.ndarray  # their mean; in a flat network, all inputs in one row
    shared: np.ndarray
    mixed: np.ndarray
    scores: np.ndarray  # (candidate, head)


def new_layers(weights: Weights, candidates: int) -> Layers:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    own = {"context": zeros(0, 0)} | {name: np.array(layer) for name, layer in weights.items()}
    first, second, head = (own[name].shape[1] for name in ("first", "second", "head"))
    return Layers(
        **own,
        encoded=zeros(candidates, first),
        pooled=zeros(first if "context" in weights else len(own["first"]) - 1),
        shared=zeros(second),
        mixed=zeros(second),
        scores=zeros(candidates, head),
    )


@kernel(allocates=False, fastmath=True)
def flat_values(layers: Layers, observation: np.ndarray, values: np.ndarray) -> None:
    inputs = len(layers.pooled) // len(observation)
    for candidate, row in enumerate(observation):
        for index in range(inputs):
            layers.pooled[candidate * inputs + index] = row[index]
    _dense(layers.pooled, layers.first, layers.encoded[0], False)
    _dense(layers.encoded[0], layers.second, layers.mixed, True)
    _dense(layers.mixed, layers.head, layers.scores[0], True)
    for action in range(len(values)):
        values[action] = layers.scores[0, action]


@kernel(allocates=False, fastmath=True)
def set_values(
    layers: Layers, observation: np.ndarray, picks: np.ndarray, values: np.ndarray
) -> None:
    """Score each open candidate from its own inputs and the mean of all of them.

    A heuristic gets the score of its pick, and a plan is scored against the mean candidate.
    """
    inputs, plans, open_count = len(layers.first) - 1, layers.head.shape[1] - 2, 0
    layers.pooled[:] = 0
    for candidate, row in enumerate(observation):
        if row[-1]:
            encoded = layers.encoded[candidate]
            _dense(row[:inputs], layers.first, encoded, False)
            open_count += 1
            for unit in range(len(encoded)):
                layers.pooled[unit] += max(encoded[unit], np.float32(0))
    for unit in range(len(layers.pooled)):
        layers.pooled[unit] /= open_count
    _dense(layers.pooled, layers.context, layers.shared, False)
    first_candidate = len(picks) + plans
    values[len(picks) : first_candidate] = 0
    for candidate, row in enumerate(observation):
        if row[-1]:
            scores = layers.scores[candidate]
            _dense(layers.encoded[candidate], layers.second, layers.mixed, True)
            for unit in range(len(layers.mixed)):
                layers.mixed[unit] += layers.shared[unit]
            _dense(layers.mixed, layers.head, scores, True)
            for plan in range(plans):
                values[len(picks) + plan] += (scores[0] + scores[1 + plan]) / open_count
            if first_candidate < len(values):
                values[first_candidate + candidate] = scores[0]
    for action, picked in enumerate(picks):
        values[action] = layers.scores[picked, 0]


@inner_kernel
def _dense(inputs: np.ndarray, layer: np.ndarray, out: np.ndarray, rectify: bool) -> None:
    """`inputs @ weights + bias`, four inputs at a time, which spares most writes to `out`."""
    count, floor = len(inputs), np.float32(0 if rectify else -1e30)
    for unit in range(len(out)):
        out[unit] = layer[count, unit]
    for index in range(0, count - 3, 4):
        a, b = max(inputs[index], floor), max(inputs[index + 1], floor)
        c, d = max(inputs[index + 2], floor), max(inputs[index + 3], floor)
        first, second, third, fourth = (
            layer[index],
            layer[index + 1],
            layer[index + 2],
            layer[index + 3],
        )
        for unit in range(len(out)):
            out[unit] += a * first[unit] + b * second[unit] + c * third[unit] + d * fourth[unit]
    for index in range(count - count % 4, count):
        a, first = max(inputs[index], floor), layer[index]
        for unit in range(len(out)):
            out[unit] += a * first[unit]
