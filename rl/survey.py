"""A first look at a problem, from which learners take the scale of its features and their work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from data import random_stream
from sim.decisions import DecisionProblem
from sim.decisions.agent import RowActions, hand_over
from sim.decisions.expressions import Tokens
from sim.decisions.network_spec import Scale
from sim.decisions.program import assemble, execute
from sim.decisions.view import Layout

DECISIONS = 4000  # it plays so many, within these numbers of episodes
FEWEST_EPISODES, MOST_EPISODES = 4, 200
KEPT = 600  # decisions
RANDOM_SHARE = 0.1


@dataclass(frozen=True)
class Survey:
    """Some of the decisions that the problem's rules meet, with some random choices mixed in."""

    layout: Layout
    decisions_per_episode: float
    table: np.ndarray  # (variable, candidate): the open candidates of all kept decisions
    starts: np.ndarray  # each decision's first column

    @classmethod
    def of(cls, problem: DecisionProblem, seed: int, most_episodes: int = MOST_EPISODES) -> Self:
        rng, seen, played = random_stream(seed, "survey"), list[np.ndarray](), 0
        rules = [problem.rule(name).tokens for name in problem.rules]
        while played < most_episodes and (played < FEWEST_EPISODES or len(seen) < DECISIONS):
            instances = problem.draw("train", 1, seed, played)
            layout, view = (
                instances.layout,
                (parameters := hand_over(RowActions(instances.layout))).decision,
            )
            view.wanted[:] = True
            rule = assemble([rules[played % len(rules)]], layout.variables, layout.most_candidates)
            episode, played = instances.start(0, parameters), played + 1
            while not episode.play():
                is_open = np.flatnonzero(view.mask[: view.moment[0]["candidates"]])
                seen.append(view.table[:, is_open])
                rule.table[: len(view.table), : len(is_open)] = seen[-1]
                execute(rule.operations, rule.table, len(is_open))
                best = rule.table[rule.results[0], : len(is_open)].argmin()
                episode.take(rng.choice(is_open) if rng.random() < RANDOM_SHARE else is_open[best])
        choices = [each for each in seen if each.shape[1] > 1] or seen
        kept = [choices[index] for index in rng.permutation(len(choices))[:KEPT]]
        starts = np.cumsum([0, *(each.shape[1] for each in kept[:-1])])
        return cls(layout, len(seen) / played, np.hstack(kept), starts)

    @property
    def sizes(self) -> np.ndarray:
        """The open candidates of each kept decision."""
        return np.diff(self.starts, append=self.table.shape[1])

    def episodes(self, decisions: float, least: int = 2) -> int:
        """How many episodes make about that many decisions."""
        return max(least, int(decisions // self.decisions_per_episode))

    def values(self, tokens: Tokens) -> np.ndarray:
        program = assemble([tokens], self.layout.variables, self.table.shape[1])
        program.table[: len(self.table)] = self.table
        execute(program.operations, program.table, self.table.shape[1])
        return program.table[program.results[0]]

    def scale(self, tokens: Tokens) -> Scale:
        values = self.values(tokens)
        values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
        low, middle, high = np.quantile(values, [0.05, 0.5, 0.95])
        return Scale(float(middle), float((high - low) / 2 or np.ptp(values) or abs(middle) or 1))

    def contrast(self, tokens: Tokens) -> float:
        """How far a formula's values typically lie apart within one decision."""
        values = self.values(tokens)
        with np.errstate(all="ignore"):
            spans = np.maximum.reduceat(values, self.starts) - np.minimum.reduceat(
                values, self.starts
            )
        spans = spans[np.isfinite(spans) & (spans > 0)]
        return float(np.median(spans)) if len(spans) else 0.0

    def lead(self, tokens: Tokens) -> float:
        """How far a formula's lowest value in a decision typically lies below the next."""
        values = self.values(tokens)
        with np.errstate(all="ignore"):
            behind = values - np.repeat(np.fmin.reduceat(values, self.starts), self.sizes)
        leads = np.minimum.reduceat(np.where(behind > 0, behind, np.inf), self.starts)
        return float(np.median(leads[np.isfinite(leads)])) if np.isfinite(leads).any() else 1.0

    def picks(self, tokens: Tokens) -> np.ndarray:
        """The column that a formula picks in each decision."""
        values = np.nan_to_num(self.values(tokens), nan=np.inf, posinf=np.inf)
        is_lowest = values == np.repeat(np.minimum.reduceat(values, self.starts), self.sizes)
        return np.minimum.reduceat(
            np.where(is_lowest, np.arange(len(values)), len(values)), self.starts
        )

    def disagreement(self, formulas: Sequence[Tokens], reference: Tokens) -> list[float]:
        """For each formula, the share of decisions in which it picks another candidate."""
        picks = self.picks(reference)
        return [float(np.mean(self.picks(each) != picks)) for each in formulas]
