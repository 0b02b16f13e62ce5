"""The training examples of policy iteration.

A label belongs to one decision of a network. It names the network's pick and a rival candidate,
and gives the rise: how much more the episode costs if the rival is taken in place of the pick.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sim.decisions.network import Network, NetworkRule
from sim.decisions.policy import Episode
from sim.decisions.view import NONE, Layout

LABEL = np.dtype([("picked", "i8"), ("rival", "i8"), ("rise", "f4")])
KEPT_CANDIDATES = 8  # of each observation, so that labels from problems of any size fit one batch
DEVIATIONS = 8  # the most labels that `by_deviation` takes from one instance
RIVAL_REACH = 0.4  # a rival is the second best candidate, or with this chance one further down


class Labels(NamedTuple):
    observations: np.ndarray  # (label, KEPT_CANDIDATES, width): the pick, the rival, and others
    rises: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Labels"]) -> "Labels":
        observations = np.concatenate([part.observations for part in parts])
        return cls(observations, np.concatenate([part.rises for part in parts]))


def labels_of(observations: np.ndarray, labels: np.ndarray, seed: int) -> Labels:
    """Make `Labels` from an observation and a LABEL record for each decision.

    Decisions that have no rival are left out.
    """
    has_rival = labels["rival"] != NONE
    observations = observations[has_rival]
    labels = labels[has_rival]
    missing = max(0, KEPT_CANDIDATES - observations.shape[1])
    observations = np.pad(observations, ((0, 0), (0, missing), (0, 0)))
    # Sort each decision's candidates: the pick, the rival, open ones at random, then closed ones.
    decisions = np.arange(len(labels))
    is_open = observations[:, :, -1]
    keys = np.random.default_rng(seed).random(is_open.shape) - is_open
    keys[decisions, labels["picked"]] = -3
    keys[decisions, labels["rival"]] = -2
    kept = keys.argsort(axis=1)[:, :KEPT_CANDIDATES]
    return Labels(observations[decisions[:, None], kept], labels["rise"])


def by_deviation(
    network: Network, layout: Layout, start: Callable[[NetworkRule], Episode], seed: int
) -> Labels:
    """Label one instance by replaying it, each time with a rival taken at a single decision.

    This suits any problem, since it needs no model of the future. `start` begins the instance anew.
    """
    # A first play finds out how much room the record needs. A deviation may lengthen the episode.
    probe = network.compiled(layout)
    length = network.finish(start(probe), probe).decisions
    usual = network.compiled(layout, kept_steps=4 * length)
    deviating = network.compiled(layout, kept_steps=4 * length)
    usual_cost = network.finish(start(usual), usual).cost

    steps = usual.steps[:length]
    in_use = np.arange(layout.most_candidates) < steps["candidates"][:, None]
    is_open = usual.observations[:length, :, -1] * in_use
    rng = np.random.default_rng(seed)
    decisions = rng.permutation(np.flatnonzero(is_open.sum(axis=1) > 1))[:DEVIATIONS]
    labels = np.zeros(len(decisions), LABEL)
    for index, step in enumerate(decisions):
        deviating.exploration[0] = 0, RIVAL_REACH, rng.integers(2**62), step + 1
        rise = network.finish(start(deviating), deviating).cost - usual_cost
        picked = steps["picked"][step]
        rival = deviating.steps["picked"][step]
        labels[index] = picked, rival if rival != picked else NONE, rise
    observations = usual.observations[decisions] * is_open[decisions, :, None]
    used = steps["candidates"].max()  # so that the room for more candidates changes no draw
    return labels_of(observations[:, :used], labels, seed)
