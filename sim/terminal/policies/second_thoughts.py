"""A network dispatches, and rollouts tell what a rival candidate would have cost instead."""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.chance import mix, uniform
from sim.decisions import Network
from sim.decisions.labels import LABEL, Labels, labels_of
from sim.decisions.view import NONE, score
from sim.terminal.engine.model import Instances, Terminal
from sim.terminal.engine.state import State
from sim.terminal.episodes import Episode, choose
from sim.terminal.policies.learned import VALUE_UNIT_S, Learned, LearnedRule, layout, learned_rule
from sim.terminal.policies.search import Rollouts, new_rollouts, try_twice

# A candidate's chance to be the rival falls by e for every so many seconds that it is behind.
DOUBT_S, LEAST_CHANCE = 35.0, 0.06  # all that are far behind share the least
STEADY_TRUCKS = 20  # rollouts with more are dearer and noisier, so fewer decisions get a label


class Labeller(NamedTuple):
    guide: LearnedRule
    rollouts: Rollouts
    pair: np.ndarray
    labels: np.ndarray  # a LABEL for each decision


def labelled(instances: Instances, guide: Learned, makespan_weight: float, seed: int) -> Labels:
    terminal, network, parts = instances.terminal, guide.policy, []
    assert isinstance(network, Network)
    recorder = network.compiled(layout(terminal), kept_steps=terminal.quay_jobs)
    labeller = Labeller(
        learned_rule(recorder, terminal, guide.mch),
        new_rollouts(guide, terminal, makespan_weight),
        np.zeros(2, np.int64),
        np.zeros(terminal.quay_jobs, LABEL),
    )
    for index in range(instances.size):
        episode = Episode(instances, index)
        while episode.advance():
            episode.dispatch(_label(labeller, episode.terminal, episode.state))
        parts.append(labels_of(recorder.observations, labeller.labels, seed + index))
    return Labels.joined(parts)


@kernel(allocates=False)
def _label(labeller: Labeller, terminal: Terminal, state: State) -> int:
    network, clock = labeller.guide.policy, state.clock[0]
    label, mask = labeller.labels[clock.dispatched], network.decision.mask
    label.picked, label.rival = choose(labeller.guide, terminal, state), NONE
    seed = mix(clock.seed, -2 - clock.dispatched)
    earliest = min(1.0, STEADY_TRUCKS / terminal.trucks) ** 1.5
    for candidate in range(len(mask)):
        if mask[candidate] and candidate != label.picked:
            behind_s = VALUE_UNIT_S * (score(network, candidate) - score(network, label.picked))
            chance = math.exp(-behind_s / DOUBT_S) + LEAST_CHANCE / len(mask)
            draw = uniform(seed, candidate) / chance
            if draw < earliest:
                label.rival, earliest = candidate, draw
    if label.rival != NONE:
        labeller.pair[0], labeller.pair[1] = label.picked, label.rival
        try_twice(labeller.rollouts, terminal, state, labeller.pair, 0)
        totals_s = labeller.rollouts.totals_s
        label.rise = (totals_s[label.rival] - totals_s[label.picked]) / 2
    return label.picked
