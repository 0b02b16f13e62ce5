"""Play episodes with an exploring network, and record them. This is what the actors run."""

from typing import NamedTuple

import numpy as np

from sim.decisions import Instances, Network
from sim.decisions.view import replayed_if_crowded

FIRST_CAPACITY = 256  # decisions that can be recorded, until an episode turns out to be longer


class Recording(NamedTuple):
    """Several episodes. In `observations` and `steps`, they follow one another."""

    observations: np.ndarray  # (decision, candidate, width)
    steps: np.ndarray  # a `sim.decisions.network.STEP` record for each decision
    costs: np.ndarray  # (episode, decision), with zeros after an episode's end
    lengths: np.ndarray  # each episode's number of decisions

    def positions(self) -> tuple[np.ndarray, ...]:
        """Two arrays: each decision's episode, and its index within that episode."""
        return np.nonzero(np.arange(self.costs.shape[1]) < self.lengths[:, None])


@replayed_if_crowded
def record(
    network: Network,
    instances: Instances,
    seeds: np.ndarray,
    exploration: float = 0.0,
    reach: float = 1.0,
) -> Recording:
    """Play instance `i` once for each of `seeds[i]`, which decide the random actions.

    `exploration` and `reach` are as in `DqnSettings`.
    """
    rule = network.compiled(instances.layout, kept_steps=FIRST_CAPACITY)
    episodes = []
    for (index, _), seed in np.ndenumerate(seeds):
        while True:
            rule.exploration[0] = exploration, reach, seed, 0, 0
            episode = network.finish(instances.start(index, rule), rule)
            length = episode.decisions
            if length <= len(rule.steps):
                break
            # The episode overwrote the start of its own record. Play it again with more room.
            rule = network.compiled(instances.layout, kept_steps=length * 3 // 2)
        steps = rule.steps[:length].copy()
        observations = rule.observations[:length, : steps["candidates"].max()].copy()
        episodes.append((observations, steps, episode.step_costs(steps["cost"])))
    return _joined(episodes)


def _joined(episodes: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Recording:
    """One recording from each episode's observations, steps and costs."""
    episode_observations, episode_steps, episode_costs = zip(*episodes, strict=True)
    lengths = np.array([len(each) for each in episode_steps])
    steps = np.concatenate(episode_steps)
    widest = steps["candidates"].max()
    observations = np.concatenate([pad_candidates(each, widest) for each in episode_observations])
    # The rows beyond a decision's candidates still hold what earlier episodes left there.
    is_unused = np.arange(widest) >= steps["candidates"][:, None]
    observations[is_unused] = 0
    costs = np.zeros((len(lengths), lengths.max()))
    costs[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(episode_costs)
    return Recording(observations, steps, costs, lengths)


def pad_candidates(observations: np.ndarray, candidates: int) -> np.ndarray:
    """The observations with closed candidates added, if they have fewer than `candidates`."""
    missing = candidates - observations.shape[1]
    return np.pad(observations, ((0, 0), (0, missing), (0, 0))) if missing > 0 else observations
