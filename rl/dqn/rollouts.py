"""Play episodes with an exploring network, and record them. This is what the actors run."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from rl.dqn.shortlist import shortlist_size, shortlisted
from sim.decisions import Instances, Network
from sim.decisions.view import replayed_if_crowded


class Recording(NamedTuple):
    """Several episodes, whose decisions follow one another."""

    observations: np.ndarray  # (decision, candidate, width)
    steps: np.ndarray  # a `sim.decisions.network.STEP` record for each decision
    costs: np.ndarray  # what accrued from each decision until the next
    lengths: np.ndarray  # each episode's number of decisions
    chances: np.ndarray | None = None  # (decision, candidate): of being picked, if shortlisted

    @classmethod
    def joined(cls, parts: Sequence["Recording"]) -> Self:
        widest = max(part.observations.shape[1] for part in parts)
        chances = [part.chances for part in parts if part.chances is not None]
        return cls(
            np.concatenate([pad_candidates(part.observations, widest) for part in parts]),
            np.concatenate([part.steps for part in parts]),
            np.concatenate([part.costs for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            np.concatenate([pad_candidates(each, widest) for each in chances]) if chances else None,
        )

    def positions(self) -> tuple[np.ndarray, ...]:
        """Two arrays: each decision's episode, and its index within that episode."""
        return np.nonzero(np.arange(self.lengths.max()) < self.lengths[:, None])


class Episodes(NamedTuple):
    """What one actor plays in one go."""

    instances: Instances
    seeds: np.ndarray  # each decides the random actions of one episode


def timed_record(episodes: Episodes, network: Network, *options: Any) -> tuple[Recording, float]:
    """The recording, and the seconds that an episode took."""
    started_s = time.perf_counter()
    recording = record(network, *episodes, *options)
    return recording, (time.perf_counter() - started_s) / len(episodes.seeds)


@replayed_if_crowded
def record(
    network: Network,
    instances: Instances,
    seeds: np.ndarray,
    exploration: float = 0.0,
    reach: float = 1.0,
    usual_length: int = 128,
) -> Recording:
    """Play each instance with its seed, which decides the random actions.

    `exploration` and `reach` are as in `DqnSettings`. Where exploration keeps to a set network's
    best candidates, the observations are shortlisted.
    """
    spec = network.spec
    rule = network.compiled(instances.layout, kept_steps=2 * usual_length + 2)
    episodes = []
    for index, seed in enumerate(seeds):
        while True:
            rule.exploration[0] = exploration, reach, seed, 0, 0
            episode = network.finish(instances.start(index, rule), rule)
            length = episode.decisions
            if length <= len(rule.steps):
                break
            # The episode overwrote the start of its own record. Play it again with more room.
            rule = network.compiled(instances.layout, kept_steps=length * 3 // 2)
        steps, chances = rule.steps[:length].copy(), None
        if shortlist_size(spec, reach):
            observations, chances = shortlisted(
                rule.observations, steps, spec, exploration, reach, seed
            )
        else:
            widest = steps["candidates"].max()
            observations = rule.observations[:length, :widest].copy()
            # The rows beyond a decision's candidates still hold what earlier episodes left there.
            observations[np.arange(widest) >= steps["candidates"][:, None]] = 0
        costs = episode.step_costs(steps["cost"])
        episodes.append(Recording(observations, steps, costs, np.array([length]), chances))
    return Recording.joined(episodes)


def pad_candidates(column: np.ndarray, candidates: int) -> np.ndarray:
    """An array (decision, candidate, ...), with closed candidates added if it has too few."""
    if column.shape[1] >= candidates:
        return column
    padded = np.zeros((len(column), candidates, *column.shape[2:]), column.dtype)
    padded[:, : column.shape[1]] = column
    return padded
