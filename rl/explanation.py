"""What a policy does, from a record of its own decisions."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from cluster import Pool
from data import random_stream
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Policy
from sim.decisions.agent import RowActions, hand_over
from sim.decisions.expressions import Tokens
from sim.decisions.rows import RowPicker
from sim.decisions.view import Layout, replayed_if_crowded

MOST_DECISIONS = 2000  # that are kept, from all episodes
MOST_ROWS = 40_000  # likewise, so that decisions among very many candidates stay quick


@dataclass(frozen=True)
class Decisions:
    """Decisions that a policy met as it played, each with at least two candidates."""

    policy: Policy
    survey: Survey  # their candidates
    progress: np.ndarray  # how far into its episode each was, from 0 to 1
    picks: np.ndarray  # the column of the survey's table that the policy picked in each

    @classmethod
    def of(
        cls, policy: Policy, problem: DecisionProblem, episodes: int, seed: int, pool: Pool
    ) -> Self | None:
        """On training instances. None if the policy never had a choice."""
        instances, tables, progress = problem.draw("train", episodes, seed), [], []
        pool = pool.for_work_of(episodes * problem.pace.episode_s if problem.pace else 0)
        for seen in pool.map(_played, range(instances.size), policy, instances):
            tables += seen
            progress += (np.arange(len(seen)) / max(1, len(seen))).tolist()
        choices = [number for number, table in enumerate(tables) if table.shape[1] > 1]
        if not choices:
            return None
        most = MOST_ROWS // int(np.mean([tables[number].shape[1] for number in choices]))
        kept = random_stream(seed, "explain").permutation(choices)[: min(MOST_DECISIONS, most + 1)]
        sizes = [tables[number].shape[1] for number in kept]
        layout, table = Layout(problem.features, max(sizes)), np.hstack([tables[n] for n in kept])
        survey = Survey(layout, len(tables) / instances.size, table, np.cumsum([0, *sizes[:-1]]))
        return cls(policy, survey, np.array(progress)[kept], _picks(policy, survey, table))

    def importance(self, seed: int) -> dict[str, float]:
        """For each feature, the share of picks that change when its values are shuffled.

        This is permutation importance. A feature that all candidates of a decision share is
        shuffled among the decisions, so that they still share it.
        """
        survey, shares = self.survey, {}
        for index, name in enumerate(survey.layout.features):
            rng, table = random_stream(seed, "shuffle", name), survey.table.copy()
            first_values = table[index, survey.starts]
            if np.array_equal(table[index], np.repeat(first_values, survey.sizes)):
                table[index] = np.repeat(rng.permutation(first_values), survey.sizes)
            else:
                table[index] = rng.permutation(table[index])
            shares[name] = float(np.mean(_picks(self.policy, survey, table) != self.picks))
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def departures(self, rule: Tokens) -> np.ndarray:
        """For each decision, whether the policy's pick differs from the rule's in any feature."""
        table = self.survey.table
        return (table[:, self.picks] != table[:, self.survey.picks(rule)]).any(axis=0)


@replayed_if_crowded
def _played(index: int, policy: Policy, instances: Instances) -> list[np.ndarray]:
    """A table of (feature, open candidate) for each decision of one episode."""
    layout = instances.layout
    watcher, picker = hand_over(RowActions(layout)), _picker(policy, layout)
    episode, view, tables = instances.start(index, watcher), watcher.decision, []
    while not episode.play():
        candidates = np.flatnonzero(view.mask[: view.moment[0]["candidates"]])
        tables.append(view.table[: len(layout.features), candidates])
        episode.take(candidates[picker.pick(tables[-1].T, None)])
    return tables


def _picks(policy: Policy, survey: Survey, table: np.ndarray) -> np.ndarray:
    picker, rows = _picker(policy, survey.layout), np.ascontiguousarray(table.T)
    spans = pairwise([*survey.starts, len(rows)])
    return np.array([start + picker.pick(rows[start:end], None) for start, end in spans])


def _picker(policy: Policy, layout: Layout) -> RowPicker:
    return RowPicker(policy.compiled(layout), layout.features)
