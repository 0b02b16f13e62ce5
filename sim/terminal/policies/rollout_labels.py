"""Training data for approximate policy iteration, from rollouts of the network itself.

The network dispatches a shift. At some decisions a *rival* to its pick is drawn, and both are
rolled out on the same futures. The difference in their costs is the label.
"""

import math
from typing import NamedTuple

import numpy as np

from data.compiled import kernel
from sim.chance import mix, uniform
from sim.decisions import Network
from sim.decisions.labels import LABEL, Labels, labels_of
from sim.decisions.view import NONE, score
from sim.terminal.engine.model import ShiftBatch, Terminal
from sim.terminal.engine.state import State
from sim.terminal.episodes import Episode, choose
from sim.terminal.policies.learned import VALUE_UNIT_S, Learned, LearnedRule, layout, learned_rule
from sim.terminal.policies.search import Rollouts, add_antithetic_pair, new_rollouts

# A candidate's chance to be the rival falls by a factor of e for each so many seconds by which the
# network puts it behind its pick.
RIVAL_TEMPERATURE_S = 35.0
LEAST_CHANCE = 0.06  # it is shared among all candidates, however far behind they are
# In a larger fleet than this, rollouts cost more and are noisier, so fewer decisions get a label.
STEADY_TRUCKS = 20


class Labeller(NamedTuple):
    guide: LearnedRule
    rollouts: Rollouts
    pair: np.ndarray  # working memory, for the pick and its rival
    labels: np.ndarray  # a LABEL for each decision


def labelled(instances: ShiftBatch, guide: Learned, makespan_weight: float, seed: int) -> Labels:
    """Play the shifts with the guide, which must be a network, and label its decisions."""
    terminal, network = instances.terminal, guide.policy
    assert isinstance(network, Network)
    recorder = network.compiled(layout(terminal), kept_steps=terminal.quay_jobs)
    labeller = Labeller(
        learned_rule(recorder, terminal, guide.mch),
        new_rollouts(guide, terminal, makespan_weight),
        np.zeros(2, np.int64),
        np.zeros(terminal.quay_jobs, LABEL),
    )
    parts = []
    for index in range(instances.size):
        episode = Episode(instances, index)
        while episode.advance():
            episode.dispatch(_label(labeller, episode.terminal, episode.state))
        parts.append(labels_of(recorder.observations, labeller.labels, seed + index))
    return Labels.joined(parts)


@kernel(allocates=False)
def _label(labeller: Labeller, terminal: Terminal, state: State) -> int:
    """Return the network's pick, and record this decision's label if a rival is drawn."""
    network, clock = labeller.guide.policy, state.clock[0]
    label, mask = labeller.labels[clock.dispatched], network.decision.mask
    label.picked = choose(labeller.guide, terminal, state)
    label.rival = NONE
    seed = mix(clock.seed, -2 - clock.dispatched)
    # Each candidate draws a number, scaled by its chance. The lowest one under this bar wins.
    lowest_draw = min(1.0, STEADY_TRUCKS / terminal.trucks) ** 1.5
    for candidate in range(len(mask)):
        if mask[candidate] and candidate != label.picked:
            behind_s = VALUE_UNIT_S * (score(network, candidate) - score(network, label.picked))
            chance = math.exp(-behind_s / RIVAL_TEMPERATURE_S) + LEAST_CHANCE / len(mask)
            draw = uniform(seed, candidate) / chance
            if draw < lowest_draw:
                label.rival, lowest_draw = candidate, draw
    if label.rival != NONE:
        labeller.pair[0], labeller.pair[1] = label.picked, label.rival
        add_antithetic_pair(labeller.rollouts, terminal, state, labeller.pair, 0)
        totals_s = labeller.rollouts.totals_s
        label.rise = (totals_s[label.rival] - totals_s[label.picked]) / 2
    return label.picked
