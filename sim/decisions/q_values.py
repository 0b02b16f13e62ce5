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

from data.compiled import kernel
from sim.decisions.dense import dense, padded

Weights = Mapping[str, np.ndarray]  # each layer is (inputs + 1, outputs), with its bias last

RELU, LINEAR = 0.0, -np.inf  # the floor of a layer's outputs


class Layers(NamedTuple):
    """A network's weights, `padded`, and the working memory of its forward pass."""

    first: np.ndarray
    second: np.ndarray
    head: np.ndarray
    context: np.ndarray  # empty in a flat network
    plans: int  # in a set network, the number of actions that make a plan

    encoded: np.ndarray  # (candidate, unit): the first layer's outputs, and a last row of zeros
    shares: np.ndarray  # by candidate: its weight in their mean
    pooled: np.ndarray  # their mean; in a flat network, all inputs in one row
    shared: np.ndarray  # the context layer's outputs, which act as the second layer's bias
    mixed: np.ndarray  # (candidate, unit): the second layer's outputs
    scores: np.ndarray  # (candidate, output): the head's outputs


def new_layers(weights: Weights, candidates: int) -> Layers:
    def zeros(*shape: int) -> np.ndarray:
        return np.zeros(shape, np.float32)

    first, second, head = (padded(weights[name]) for name in ("first", "second", "head"))
    is_set = "context" in weights
    context = padded(weights["context"]) if is_set else zeros(0, 0)
    if is_set:
        context[-1] += second[-1]
    return Layers(
        first=first,
        second=second,
        head=head,
        context=context,
        plans=weights["head"].shape[1] - 2,
        encoded=zeros(candidates + 1, first.shape[1]),
        shares=zeros(candidates),
        pooled=zeros(first.shape[1] if is_set else len(first) - 1),
        shared=zeros(second.shape[1]),
        mixed=zeros(candidates, second.shape[1]),
        scores=zeros(candidates, head.shape[1]),
    )


@kernel(allocates=False)
def flat_values(layers: Layers, observation: np.ndarray, values: np.ndarray) -> None:
    """Write a flat network's value of each action into `values`."""
    inputs = len(layers.pooled) // len(observation)
    for candidate, row in enumerate(observation):
        for index in range(inputs):
            layers.pooled[candidate * inputs + index] = row[index]
    dense(layers.pooled, layers.first, layers.first[-1], RELU, layers.encoded[0])
    dense(layers.encoded[0], layers.second, layers.second[-1], RELU, layers.mixed[0])
    dense(layers.mixed[0], layers.head, layers.head[-1], LINEAR, layers.scores[0])
    for action in range(len(values)):
        values[action] = layers.scores[0, action]


@kernel(allocates=False)
def set_values(
    layers: Layers, observation: np.ndarray, picks: np.ndarray, values: np.ndarray
) -> None:
    """Write a set network's value of each action into `values`.

    A candidate's action gets its score, and a heuristic the score of its candidate in `picks`. An
    action that makes a plan gets the open candidates' mean score, plus its own mean bonus.

    Each layer has a loop of its own, so that the processor can work on several candidates at once.
    """
    encoded, pooled, mixed, scores = layers.encoded, layers.pooled, layers.mixed, layers.scores
    candidates, flag = len(observation), observation.shape[1] - 1
    open_count = 0
    for candidate in range(candidates):
        if observation[candidate, flag]:
            open_count += 1
            dense(observation[candidate], layers.first, layers.first[-1], RELU, encoded[candidate])
    for candidate in range(candidates):
        layers.shares[candidate] = observation[candidate, flag] / np.float32(open_count)
    # The mean is a layer too, with the shares for inputs and the encodings for weights.
    dense(layers.shares, encoded[: candidates + 1], encoded[-1], LINEAR, pooled)
    dense(pooled, layers.context, layers.context[-1], LINEAR, layers.shared)
    for candidate in range(candidates):
        if observation[candidate, flag]:
            dense(encoded[candidate], layers.second, layers.shared, RELU, mixed[candidate])
    first_candidate = len(picks) + layers.plans
    values[len(picks) : first_candidate] = 0
    for candidate in range(candidates):
        if observation[candidate, flag]:
            dense(mixed[candidate], layers.head, layers.head[-1], LINEAR, scores[candidate])
            score = scores[candidate, 0]
            for plan in range(layers.plans):
                values[len(picks) + plan] += (score + scores[candidate, 1 + plan]) / open_count
            if first_candidate < len(values):
                values[first_candidate + candidate] = score
    for action, picked in enumerate(picks):
        values[action] = scores[picked, 0]
