"""What search teaches a network: how much more than its own pick a rival candidate costs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from sim.decisions.network import Network
from sim.decisions.policy import Episode
from sim.decisions.view import NONE, Layout

LABEL = np.dtype([("picked", "i8"), ("rival", "i8"), ("rise", "f4")])
ROWS = 8  # of an observation are kept, so that labels from problems of any size fit one batch
DEVIATIONS, REACH = 8, 0.4  # for each episode; the chance of passing over the next best too


class Labels(NamedTuple):
    observations: np.ndarray  # (label, ROWS, width): the pick, its rival, and some other open ones
    rises: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> "Labels":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def labels_of(observations: np.ndarray, labels: np.ndarray, seed: int) -> Labels:
    """From an observation and a LABEL for each decision. Those with no rival are left out."""
    kept = labels["rival"] != NONE
    observations, labels = observations[kept], labels[kept]
    observations = np.pad(observations, ((0, 0), (0, max(0, ROWS - observations.shape[1])), (0, 0)))
    decisions = np.arange(len(labels))
    keys = np.random.default_rng(seed).random(observations.shape[:2]) - observations[:, :, -1]
    keys[decisions, labels["picked"]], keys[decisions, labels["rival"]] = -3, -2
    rows = observations[decisions[:, None], keys.argsort(axis=1)[:, :ROWS]]
    return Labels(rows, labels["rise"])


def by_deviation(
    network: Network, layout: Layout, start: Callable[[Any], Episode], seed: int
) -> Labels:
    """For any problem: play an instance again and again, each time with one other pick."""
    length = network.finish(start(rule := network.compiled(layout)), rule).decisions
    own, other = (network.compiled(layout, kept_steps=4 * length) for _ in range(2))
    cost, rng = network.finish(start(own), own).cost, np.random.default_rng(seed)
    steps = own.steps[:length]
    is_open = own.observations[:length, :, -1] * (
        np.arange(layout.most_candidates) < steps["candidates"][:, None]
    )
    choices = rng.permutation(np.flatnonzero(is_open.sum(axis=1) > 1))[:DEVIATIONS]
    labels = np.zeros(len(choices), LABEL)
    for index, step in enumerate(choices):
        other.exploration[0] = 0, REACH, rng.integers(2**62), step + 1
        rise = network.finish(start(other), other).cost - cost
        picked, rival = steps["picked"][step], other.steps["picked"][step]
        labels[index] = picked, rival if rival != picked else NONE, rise
    return labels_of(own.observations[choices] * is_open[choices, :, None], labels, seed)
