"""A sample of a problem's decisions, taken before training starts.

Learners use it to scale features, to size their work by the length of an episode, and to compare
formulas without playing any episode.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from data import random_stream
from sim.decisions import DecisionProblem, Instances
from sim.decisions.agent import RowActions, hand_over
from sim.decisions.expressions import Tokens
from sim.decisions.network_spec import FeatureScale
from sim.decisions.program import assemble, execute
from sim.decisions.view import Layout, replayed_if_crowded

# A survey plays until it has seen this many decisions, within these limits on its episodes.
WANTED_DECISIONS = 4000
FEWEST_EPISODES = 4
MOST_EPISODES = 200
KEPT_DECISIONS = 600  # are sampled from those
RANDOM_SHARE = 0.1  # of the choices are random, to reach states that the rules avoid


@dataclass(frozen=True)
class Survey:
    """Decisions that arise when the problem's rules play, each rule for an episode in turn."""

    layout: Layout
    decisions_per_episode: float
    table: np.ndarray  # (variable, candidate): the open candidates of all decisions, side by side
    starts: np.ndarray  # each decision's first column in `table`

    @classmethod
    @replayed_if_crowded
    def of(cls, problem: DecisionProblem, seed: int, most_episodes: int = MOST_EPISODES) -> Self:
        rng = random_stream(seed, "survey")
        rules = [problem.rule(name).tokens for name in problem.rules]
        seen: list[np.ndarray] = []
        played = 0
        while played < most_episodes and (played < FEWEST_EPISODES or len(seen) < WANTED_DECISIONS):
            instance = problem.draw("train", 1, seed, played)
            seen += _decisions_of_episode(instance, rules[played % len(rules)], rng)
            played += 1
        real_choices = [each for each in seen if each.shape[1] > 1] or seen
        kept = [real_choices[i] for i in rng.permutation(len(real_choices))[:KEPT_DECISIONS]]
        starts = np.cumsum([0, *(each.shape[1] for each in kept[:-1])])
        return cls(instance.layout, len(seen) / played, np.hstack(kept), starts)

    @property
    def sizes(self) -> np.ndarray:
        """Each decision's number of open candidates."""
        return np.diff(self.starts, append=self.table.shape[1])

    def episodes(self, decisions: float, least: int = 2) -> int:
        """How many episodes make about that many decisions."""
        return max(least, int(decisions // self.decisions_per_episode))

    def values(self, tokens: Tokens) -> np.ndarray:
        """A formula's value for each column of `table`."""
        program = assemble([tokens], self.layout.variables, self.table.shape[1])
        program.table[: len(self.table)] = self.table
        execute(program.operations, program.table, self.table.shape[1])
        return program.table[program.results[0]]

    def scale(self, tokens: Tokens) -> FeatureScale:
        """A formula's median, and half the distance from its 5th to its 95th percentile."""
        values = self.values(tokens)
        values = values[np.isfinite(values)]
        if not len(values):
            values = np.zeros(1)
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95])
        # The fallbacks are for a formula that is nearly or wholly constant.
        spread = (high - low) / 2 or np.ptp(values) or abs(median) or 1
        return FeatureScale(float(median), float(spread))

    def typical_range(self, tokens: Tokens) -> float:
        """The median distance from a formula's lowest to its highest value within a decision.

        Decisions in which all candidates tie are left out. It is 0 if none remain.
        """
        values = self.values(tokens)
        with np.errstate(all="ignore"):
            highest = np.maximum.reduceat(values, self.starts)
            ranges = highest - np.minimum.reduceat(values, self.starts)
        ranges = ranges[np.isfinite(ranges) & (ranges > 0)]
        return float(np.median(ranges)) if len(ranges) else 0.0

    def typical_lead(self, tokens: Tokens) -> float:
        """The median margin by which a formula's lowest value in a decision beats the next."""
        values = self.values(tokens)
        with np.errstate(all="ignore"):
            behind = values - np.repeat(np.fmin.reduceat(values, self.starts), self.sizes)
        leads = np.minimum.reduceat(np.where(behind > 0, behind, np.inf), self.starts)
        leads = leads[np.isfinite(leads)]
        return float(np.median(leads)) if len(leads) else 1.0

    def picks(self, tokens: Tokens) -> np.ndarray:
        """The column that a formula picks in each decision: the first with the lowest value."""
        values = np.nan_to_num(self.values(tokens), nan=np.inf, posinf=np.inf)
        is_lowest = values == np.repeat(np.minimum.reduceat(values, self.starts), self.sizes)
        columns = np.where(is_lowest, np.arange(len(values)), len(values))
        return np.minimum.reduceat(columns, self.starts)

    def disagreement(self, formulas: Sequence[Tokens], reference: Tokens) -> list[float]:
        """For each formula, the share of decisions in which its pick differs from `reference`'s."""
        picks = self.picks(reference)
        return [float(np.mean(self.picks(each) != picks)) for each in formulas]


def _decisions_of_episode(
    instance: Instances, rule: Tokens, rng: np.random.Generator
) -> list[np.ndarray]:
    """Play one episode by a rule. Returns a table (variable, open candidate) for each decision."""
    layout = instance.layout
    parameters = hand_over(RowActions(layout))  # a policy that leaves every choice to this loop
    view = parameters.decision
    view.wanted[:] = True
    program = assemble([rule], layout.variables, layout.most_candidates)
    episode = instance.start(0, parameters)
    tables = []
    while not episode.play():
        open_candidates = np.flatnonzero(view.mask[: view.moment[0]["candidates"]])
        count = len(open_candidates)
        table = view.table[:, open_candidates]
        tables.append(table)
        program.table[: len(table), :count] = table
        execute(program.operations, program.table, count)
        best = program.table[program.results[0], :count].argmin()
        if rng.random() < RANDOM_SHARE:
            episode.take(rng.choice(open_candidates))
        else:
            episode.take(open_candidates[best])
    return tables
