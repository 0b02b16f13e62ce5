"""The training examples of policy iteration.

A label belongs to one decision of a network. It names the network's pick and a rival candidate,
and gives the rise: how much more the episode costs if the rival is taken in place of the pick.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sim.decisions.view import NONE

LABEL = np.dtype([("picked", "i8"), ("rival", "i8"), ("rise", "f4")])
KEPT_CANDIDATES = 8  # of each observation, so that labels from problems of any size fit one batch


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
