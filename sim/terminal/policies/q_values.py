"""A Q-network's forward pass, compiled, so that a trained policy needs neither torch nor Ray.

Values are right up to a term that all actions share, which is all that a choice needs.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.terminal.policies.observation import PLAN, Design
from sim.terminal.state import NONE


def layer_sizes(design: Design, cranes: int) -> dict[str, tuple[int, int]]:
    """Inputs and outputs of each layer. The head's last output is the dueling state value."""
    (first, second), features = design.hidden, len(design.features)
    if design.shape == "flat":
        inputs, outputs, context = cranes * features, len(design.actions(cranes)), {}
    else:
        inputs, outputs, context = features, 1 + len(design.visions), {"context": (first, second)}
    layers = {"first": (inputs, first), "second": (first, second), "head": (second, outputs + 1)}
    return layers | context


class Layers(NamedTuple):
    """Each layer is (inputs + 1, outputs), with its bias in the last row."""

    first: np.ndarray
    second: np.ndarray
    head: np.ndarray
    context: np.ndarray  # empty in a flat network
    # Working memory:
    encoded: np.ndarray  # (queue, first)
    pooled: np.ndarray
    shared: np.ndarray
    mixed: np.ndarray
    scores: np.ndarray  # (queue, head)


def new_layers(weights: Mapping[str, np.ndarray], cranes: int) -> Layers:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    own = {"context": zeros(0, 0)} | {name: np.array(layer) for name, layer in weights.items()}
    first, second, head = (own[name].shape[1] for name in ("first", "second", "head"))
    return Layers(
        **own,
        encoded=zeros(cranes, first),
        pooled=zeros(first),
        shared=zeros(second),
        mixed=zeros(second),
        scores=zeros(cranes, head),
    )


@kernel(allocates=False)
def q_values(layers: Layers, observation: np.ndarray, closed: float, values: np.ndarray) -> None:
    """Fill `values` by action. `closed` is what the first input of a closed queue reads."""
    inputs, picks = observation[: -len(values)], observation[-len(values) :]
    if len(layers.context):
        _set_values(layers, inputs, picks, closed, values)
    else:
        _dense(inputs, layers.first, layers.encoded[0], False)
        _dense(layers.encoded[0], layers.second, layers.mixed, True)
        _dense(layers.mixed, layers.head, layers.scores[0], True)
        for action in range(len(values)):
            values[action] = layers.scores[0, action]
    for action, pick in enumerate(picks):
        if pick == NONE:
            values[action] = -np.inf


@kernel(allocates=False)
def _set_values(
    layers: Layers, inputs: np.ndarray, picks: np.ndarray, closed: float, values: np.ndarray
) -> None:
    """Score each open queue from its own features and the mean of all of them."""
    width, open_queues = len(layers.first) - 1, 0
    layers.pooled[:] = 0
    layers.scores[:] = 0
    for crane, encoded in enumerate(layers.encoded):
        if inputs[crane * width] > np.float32(closed):
            _dense(inputs[crane * width : (crane + 1) * width], layers.first, encoded, False)
            open_queues += 1
            for unit in range(len(encoded)):
                layers.pooled[unit] += max(encoded[unit], np.float32(0))
    for unit in range(len(layers.pooled)):
        layers.pooled[unit] /= open_queues
    _dense(layers.pooled, layers.context, layers.shared, False)
    for crane, encoded in enumerate(layers.encoded):
        if inputs[crane * width] > np.float32(closed):
            _dense(encoded, layers.second, layers.mixed, True)
            for unit in range(len(layers.mixed)):
                layers.mixed[unit] += layers.shared[unit]
            _dense(layers.mixed, layers.head, layers.scores[crane], True)
    plan = 0
    for action, pick in enumerate(picks):
        if pick == PLAN:  # a plan is scored against the mean queue
            plan += 1
            values[action] = (
                layers.scores[:, 0].sum() + layers.scores[:, plan].sum()
            ) / open_queues
        elif pick >= 0:
            values[action] = layers.scores[int(pick), 0]


@kernel(allocates=False, fastmath=True)
def _dense(inputs: np.ndarray, layer: np.ndarray, out: np.ndarray, rectify: bool) -> None:
    """`inputs @ weights + bias`. Rectifying the inputs here lets their zeros be skipped."""
    for unit in range(len(out)):
        out[unit] = layer[len(inputs), unit]
    for index, value in enumerate(inputs):
        if value > 0 or not rectify:
            row = layer[index]
            for unit in range(len(out)):
                out[unit] += value * row[unit]
