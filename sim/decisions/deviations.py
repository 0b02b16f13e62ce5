"""Label a network's decisions by replaying an instance, and taking a rival candidate at some.

This suits any problem, since it needs no model of the future. The replay meets the same random
events as the usual play, so the rise in cost is caused by the deviation alone.

A whole replay for one label is dear where episodes are long. But in many such problems, as in an
inventory or a queue, a deviation is forgotten after a while, and the two plays cost the same from
then on. The first replays measure how long that takes. If it is short, each later replay deviates
at many decisions, spaced so far apart that one's effect has faded before the next.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from sim.decisions.labels import LABEL, Labels, labels_of
from sim.decisions.network import Network, NetworkRule
from sim.decisions.policy import Episode
from sim.decisions.view import NONE, Layout

Start = Callable[[NetworkRule], Episode]  # begins one instance anew

REPLAYS = 8  # of each instance
RIVAL_REACH = 0.4  # a rival is the second best candidate, or with this chance one further down
MEASURED_EFFECTS = 12  # deviations that changed the cost, from which the spacing is chosen
FADED_SHARE = 0.9  # of those effects must fade within the spacing


class _Play(NamedTuple):
    rule: NetworkRule  # with the record of each decision
    costs: np.ndarray  # accrued before each decision, and at the end

    @classmethod
    def of(cls, network: Network, rule: NetworkRule, start: Start) -> Self:
        episode = network.finish(start(rule), rule)
        return cls(rule, np.append(rule.steps["cost"][: episode.decisions], episode.cost))


class Effect(NamedTuple):
    """When a deviation changed the costs, in decisions from it."""

    delay: int  # until the first change
    duration: int  # until the last; one that does not fade has the length of the whole episode


def by_deviation(network: Network, layout: Layout, starts: Sequence[Start], seed: int) -> Labels:
    labeller = _Labeller(network, layout, seed)
    return Labels.joined([labeller.labels(start) for start in starts])


def effects(network: Network, layout: Layout, start: Start, count: int, seed: int) -> list[Effect]:
    """Of so many single deviations in one instance, but for those that change no cost."""
    labeller = _Labeller(network, layout, seed)
    labeller.labels(start, count)
    return labeller.effects


class _Labeller:
    def __init__(self, network: Network, layout: Layout, seed: int) -> None:
        self._network, self._layout, self._rng = network, layout, np.random.default_rng(seed)
        self.effects: list[Effect] = []  # of single deviations

    def labels(self, start: Start, replays: int = REPLAYS) -> Labels:
        network, layout = self._network, self._layout
        # A first play finds how much room the record needs. A deviation may lengthen the episode.
        probe = network.compiled(layout)
        length = network.finish(start(probe), probe).decisions
        usual = _Play.of(network, network.compiled(layout, kept_steps=length + 1), start)
        deviating = network.compiled(layout, kept_steps=4 * length + 1)

        steps, observations = usual.rule.steps[:length], usual.rule.observations[:length]
        # Only so many rows, so that the room for more candidates changes no random draw.
        observations = observations[:, : steps["candidates"].max(initial=0)]
        in_use = np.arange(observations.shape[1]) < steps["candidates"][:, None]
        is_open = observations[:, :, -1] * in_use
        choices = np.flatnonzero(is_open.sum(axis=1) > 1)
        decisions, labels = [np.zeros(0, int)], [np.zeros(0, LABEL)]
        for first in self._rng.permutation(choices)[:replays]:
            if spacing := self._spacing(length):
                first %= spacing
            deviating.exploration[0] = 0, RIVAL_REACH, self._rng.integers(2**62), first + 1, spacing
            replay = _Play.of(network, deviating, start)
            if not spacing:
                self._note_effect(usual, replay, first)
            deviations = np.arange(first, min(length, len(replay.costs) - 1), spacing or length)
            decisions.append(deviations)
            labels.append(_compared(usual, replay, deviations, is_open))
        chosen = np.concatenate(decisions)
        shown = observations[chosen] * is_open[chosen, :, None]
        return labels_of(shown, np.concatenate(labels), int(self._rng.integers(2**62)))

    def _spacing(self, length: int) -> int:
        """0 for a single deviation."""
        if len(self.effects) < MEASURED_EFFECTS:
            return 0
        duration = long_effect(self.effects).duration
        return duration if duration < length / 4 else 0

    def _note_effect(self, usual: _Play, replay: _Play, deviation: int) -> None:
        own, other = np.diff(usual.costs), np.diff(replay.costs)
        shared = min(len(own), len(other))
        differs = ~np.isclose(own[:shared], other[:shared])
        differs[-1] |= len(own) != len(other)
        if len(changes := np.flatnonzero(differs) + 1 - deviation):
            duration = len(usual.costs) if differs[-1] else changes[-1]
            self.effects.append(Effect(int(changes[0]), int(duration)))


def long_effect(effects: Sequence[Effect]) -> Effect:
    """A delay and a duration that few of these effects exceed."""
    return Effect(*np.quantile(effects, FADED_SHARE, axis=0, method="higher").tolist())


def _compared(
    usual: _Play, replay: _Play, deviations: np.ndarray, is_open: np.ndarray
) -> np.ndarray:
    """A LABEL for each deviation, with the rise in cost until the next one, or until the end.

    It has no rival if the replay had not yet come back to the usual play's decision.
    """
    ends = np.append(deviations, -1)
    labels = np.zeros(len(deviations), LABEL)
    labels["rise"] = np.diff(replay.costs[ends] - usual.costs[ends])
    labels["picked"] = usual.rule.steps["picked"][deviations]
    rivals = replay.rule.steps["picked"][deviations]
    shown = (each.rule.observations[deviations, : is_open.shape[1]] for each in (usual, replay))
    is_back = ~(np.not_equal(*shown).any(axis=2) * is_open[deviations]).any(axis=1)
    is_back &= (
        usual.rule.steps["candidates"][deviations] == replay.rule.steps["candidates"][deviations]
    )
    labels["rival"] = np.where(is_back & (rivals != labels["picked"]), rivals, NONE)
    return labels
