"""A Q-network's forward pass, compiled, so that a trained policy needs neither torch nor Ray.

A flat network is a multilayer perceptron over the inputs of all candidates together. A set network
has the form of Deep Sets. For each open candidate c, with inputs x(c):

    encoded(c) = relu(first(x(c)))
    scores(c) = head(relu(second(encoded(c)) + context(mean of encoded over the open candidates)))

`rl.dqn.module` has the same networks in torch. The dueling term is left out here, because it adds
the same amount to every action and so changes no choice.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel

Weights = Mapping[str, np.ndarray]  # each layer is (inputs + 1, outputs), with its bias last


class Layers(NamedTuple):
    """A network's weights, and the working memory of its forward pass."""

    first: np.ndarray
    second: np.ndarray
    head: np.ndarray
    context: np.ndarray  # empty in a flat network

    encoded: np.ndarray  # (candidate, unit): the first layer's outputs, before the ReLU
    pooled: np.ndarray  # their mean after the ReLU; in a flat network, all inputs in one row
    shared: np.ndarray  # the context layer's outputs
    mixed: np.ndarray  # the second layer's outputs for one candidate, plus `shared`
    scores: np.ndarray  # (candidate, output): the head's outputs


def new_layers(weights: Weights, candidates: int) -> Layers:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    first, second, head = (np.array(weights[name]) for name in ("first", "second", "head"))
    is_set = "context" in weights
    return Layers(
        first=first,
        second=second,
        head=head,
        context=np.array(weights["context"]) if is_set else zeros(0, 0),
        encoded=zeros(candidates, first.shape[1]),
        pooled=zeros(first.shape[1] if is_set else len(first) - 1),
        shared=zeros(second.shape[1]),
        mixed=zeros(second.shape[1]),
        scores=zeros(candidates, head.shape[1]),
    )


@kernel(allocates=False, fastmath=True)
def flat_values(layers: Layers, observation: np.ndarray, values: np.ndarray) -> None:
    """Write a flat network's value of each action into `values`."""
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
    """Write a set network's value of each action into `values`.

    A candidate's action gets its score, and a heuristic the score of its candidate in `picks`. An
    action that makes a plan gets the open candidates' mean score, plus its own mean bonus.
    """
    inputs = len(layers.first) - 1
    plans = layers.head.shape[1] - 2
    open_count = 0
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
def _dense(inputs: np.ndarray, layer: np.ndarray, out: np.ndarray, relu_inputs: bool) -> None:
    """Write `inputs @ weights + bias` into `out`, after a ReLU on the inputs if `relu_inputs`.

    The loop is unrolled to take four inputs at a time, which spares most of the writes to `out`.
    """
    count = len(inputs)
    floor = np.float32(0 if relu_inputs else -1e30)
    for unit in range(len(out)):
        out[unit] = layer[count, unit]
    for index in range(0, count - 3, 4):
        x0, x1 = max(inputs[index], floor), max(inputs[index + 1], floor)
        x2, x3 = max(inputs[index + 2], floor), max(inputs[index + 3], floor)
        w0, w1, w2, w3 = layer[index], layer[index + 1], layer[index + 2], layer[index + 3]
        for unit in range(len(out)):
            out[unit] += x0 * w0[unit] + x1 * w1[unit] + x2 * w2[unit] + x3 * w3[unit]
    for index in range(count - count % 4, count):
        x0, w0 = max(inputs[index], floor), layer[index]
        for unit in range(len(out)):
            out[unit] += x0 * w0[unit]
