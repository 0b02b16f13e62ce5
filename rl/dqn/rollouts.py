"""Play episodes with an exploring network, and record them. This is what the actors run."""

from typing import NamedTuple

import numpy as np

from sim.decisions import Instances, Network


class Played(NamedTuple):
    """Episodes, one after another."""

    observations: np.ndarray  # (decision, candidate, width)
    steps: np.ndarray  # the network's STEP records
    costs: np.ndarray  # (episode, decision), with zeros after an episode's end
    lengths: np.ndarray  # by episode

    def places(self) -> tuple[np.ndarray, ...]:
        """Each decision's episode, and its number in that."""
        return np.nonzero(np.arange(self.costs.shape[1]) < self.lengths[:, None])


def record(
    network: Network,
    instances: Instances,
    seeds: np.ndarray,
    exploration: float = 0.0,
    reach: float = 1.0,
) -> Played:
    """Play instance `i` once for each of `seeds[i]`, which decide the random actions."""
    rule, episodes = network.compiled(instances.layout, kept_steps=256), []
    for (index, _), seed in np.ndenumerate(seeds):
        while True:
            rule.exploration[0] = exploration, reach, seed, 0
            episode = network.finish(instances.start(index, rule), rule)
            if (length := episode.decisions) <= len(rule.steps):
                break
            rule = network.compiled(instances.layout, kept_steps=length * 3 // 2)
        steps = rule.steps[:length].copy()
        observations = rule.observations[:length, : steps["candidates"].max()].copy()
        episodes.append((observations, steps, episode.step_costs(steps["cost"])))
    return _joined(episodes)


def _joined(episodes: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Played:
    seen, steps, step_costs = zip(*episodes, strict=True)
    lengths, records = np.array(list(map(len, steps))), np.concatenate(steps)
    widest = records["candidates"].max()
    observations = np.concatenate([widened(each, widest) for each in seen])
    observations[np.arange(widest) >= records["candidates"][:, None]] = (
        0  # left by earlier episodes
    )
    costs = np.zeros((len(lengths), lengths.max()))
    costs[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(step_costs)
    return Played(observations, records, costs, lengths)


def widened(observations: np.ndarray, candidates: int) -> np.ndarray:
    """With closed candidates added, if it has fewer than that."""
    missing = candidates - observations.shape[1]
    return np.pad(observations, ((0, 0), (0, missing), (0, 0))) if missing > 0 else observations
