"""Train a network by evolution strategies with antithetic sampling.

Each generation draws random directions e(i) for the weights w, and plays each as a mirrored pair.
The differences in cost estimate the gradient, with no backpropagation:

    d(i) = cost(w + noise * e(i)) - cost(w - noise * e(i))
    gradient = sum over i of r(i) * e(i) / |r|

Here r(i) is the rank of d(i) by size, with its sign, so neither the cost's unit nor one ruinous
episode matters. Both members of a pair play the same instances (common random numbers), so that an
instance's difficulty cancels out of d.

After each step of gradient descent, the weights are scaled back to their first length. Left alone
they would grow, since a firmer policy suffers less from the noise, until the noise changed no pick
and learning stopped. What is validated is a moving average of the weights (Polyak averaging).

Each generation starts before the last one's results are in, so that no worker waits for the slowest
episode. Its gradient is therefore one step old when it is used, on any number of workers.
"""

import math
import time
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from cluster import Pool
from cluster.pool import Started
from data import random_seed
from data.settings import Share
from data.snapshots import Snapshot
from rl.first_network import NetworkSettings
from rl.learner_settings import Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Network

AVERAGED_SHARE = 0.1  # of the generations so far, which the moving average mostly spans
USUAL_PAIRS, FEWEST_PAIRS, MOST_PAIRS = 48, 12, 4096
MEMBER_S = 0.001  # by default, each member of a pair plays for about this long
PAIRS_PER_WORKER = 4  # at least, under a budget of time, so that all finish at about the same time


class _Generation(NamedTuple):
    weights: np.ndarray
    noise: float
    first_pair: int  # pairs are numbered through the whole training
    pairs: int


class _Arena(NamedTuple):
    """What is the same in every generation."""

    problem: DecisionProblem
    network: Network  # whose weights are replaced
    instances: int  # for each pair
    seed: int


class _Played(NamedTuple):
    differences: list[float]  # for each pair, how much more its step costs than the opposite one
    seconds: float


class Es(NetworkSettings):
    """Evolution strategies."""

    PRESETS: ClassVar[Presets] = {
        "es": {"default": {"network": {"queues": True, "hidden": (16, 16)}}}
    }

    method: str = "es"
    generations: PositiveInt = 400
    from_rules: bool = False
    """Whether the network sees what the rules pick, and begins as the best of them. That holds it
    back in the end, so by default it does so only if a budget of time allows few generations."""

    pairs: PositiveInt | None = None
    """The number of directions in a generation, each played forwards and backwards. By default it
    is 48, or under a budget of time as many as let `generations` fit into that."""

    instances: PositiveInt | None = None
    """The number of instances for each pair. By default it is sized to the problem."""

    noise: PositiveFloat = 0.06
    """The standard deviation of each weight's random change, at the start."""

    last_noise: Share = 0.3
    """The share of that which is left at the end."""

    learning_rate: tuple[PositiveFloat, PositiveFloat] = (0.025, 0.001)
    """At the start and at the end of training. It changes in a straight line."""

    validate_every: PositiveInt = 20

    @property
    def steps(self) -> int:
        return self.generations

    def step_sizes(self, problem: DecisionProblem, most: float, workers: int) -> dict[str, int]:
        """It first validates after fewer generations, and then makes the generations smaller."""
        generations = int(most / (2 * _fewest_pairs(workers)))
        if generations >= self.validate_every:
            return {}
        sizes = {"instances": 1, "validate_every": max(1, generations), "from_rules": True}
        return sizes if generations else sizes | {"pairs": max(2, int(most / 2))}

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Any]:
        problem = problem.tuned(seed)
        selection = Selection[Any].of(problem, self.validation_instances, seed, pool)
        survey = Survey.of(problem, seed, self.survey_episodes)
        first = self.first_network(problem, survey, selection, seed)
        instances = self.instances or survey.episodes(MEMBER_S / problem.DECISION_S, least=1)
        weights = average = _flat(first)
        length = np.linalg.norm(weights)
        arena = _Arena(problem, first, instances, seed)
        done = 0
        pair_s = 2 * instances * selection.episode_s  # until it has been measured
        ahead = _Generation(weights, self.noise, 0, self._pairs(math.inf, pool))

        def state() -> dict[str, Any]:
            search = {"search": [weights, generation], "average": average, "ahead": list(ahead)}
            best = _flat(selection.policy if selection.improved else first)
            return selection.state() | {"weights": best} | search

        offered = None
        if saved := snapshot.load():
            best = _with_weights(first, saved["weights"])
            selection.restore(saved, best if saved["best"]["step"] else selection.policy)
            weights, *_, done = saved["search"]  # the snapshot of release 1309e9e has more
            average = saved.get("average", weights)
            offered = _with_weights(first, average)
            ahead = ahead._replace(weights=weights, first_pair=done * ahead.pairs)
            ahead = _Generation(*saved.get("ahead", ahead))
        playing = _start(ahead, arena, pool, pair_s)
        for generation in self.steps_left(done, selection):
            share = self.share_done(generation - 1, selection)
            current, results = ahead, playing
            played = current.first_pair + current.pairs
            pairs = self._pairs(pair_s if generation > done + 1 else math.inf, pool)
            ahead = _Generation(weights, self.noise * self.last_noise**share, played, pairs)
            playing = _start(ahead, arena, pool, pair_s)
            gradient, pair_s = _gradient(current, results(), seed)
            weights = weights - np.float32(np.interp(share, (0, 1), self.learning_rate)) * gradient
            weights *= length / np.linalg.norm(weights)
            average = average + (weights - average) / max(1.0, AVERAGED_SHARE * generation)
            episodes = 2 * instances * played
            if self.validates(generation, episodes, selection):
                offered = _with_weights(first, average)
                selection.offer(offered, generation, episodes)
                snapshot.save_if_due(state)
                progress(self.shown_step(generation, selection), selection)
        if offered:
            selection.prefer_latest(offered)
        return selection

    def _pairs(self, pair_s: float, pool: Pool) -> int:
        """More time, or more workers, make the gradient more exact, and not the steps more."""
        if self.pairs or not self.seconds:
            return self.pairs or USUAL_PAIRS
        workers = max(1, pool.workers)
        affordable = workers * self.seconds / self.generations / max(pair_s, 1e-6)
        return int(min(MOST_PAIRS, max(affordable, _fewest_pairs(workers))))


def _fewest_pairs(workers: int) -> int:
    return max(FEWEST_PAIRS, PAIRS_PER_WORKER * workers)


def _start(generation: _Generation, arena: _Arena, pool: Pool, pair_s: float) -> Started[_Played]:
    """`pair_s` is about how long a pair takes, which decides how finely the pairs are split."""
    count = generation.pairs
    pairs = generation.first_pair + np.arange(count)
    parts = np.array_split(pairs, pool.parts(count, count * pair_s))
    return pool.start(_play, parts, generation, arena)


def _gradient(
    generation: _Generation, played: list[_Played], seed: int
) -> tuple[np.ndarray, float]:
    """The estimate, in which each weight's part is of the order of 1, and a pair's seconds."""
    differences = np.concatenate([each.differences for each in played])
    sizes = np.abs(differences)
    ranks = (np.sign(differences) * np.sort(sizes).searchsorted(sizes, "right")).astype(np.float32)
    pairs = range(generation.first_pair, generation.first_pair + generation.pairs)
    directions = np.array([_direction(seed, pair, len(generation.weights)) for pair in pairs])
    pair_s = sum(each.seconds for each in played) / len(pairs)
    return ranks @ directions / (np.linalg.norm(ranks) or 1), pair_s


def _play(pairs: np.ndarray, generation: _Generation, arena: _Arena) -> _Played:
    problem, network, count, seed = arena
    started_s, weights, differences = time.perf_counter(), generation.weights, []
    for pair in pairs.tolist():
        instances = problem.draw("train", count, seed, pair * count)
        change = np.float32(generation.noise) * _direction(seed, pair, len(weights))
        forwards = instances.costs(_with_weights(network, weights + change).run(instances))
        backwards = instances.costs(_with_weights(network, weights - change).run(instances))
        differences.append(float(forwards.mean() - backwards.mean()))
    return _Played(differences, time.perf_counter() - started_s)


def _direction(seed: int, pair: int, size: int) -> np.ndarray:
    return np.random.default_rng(random_seed(seed, "noise", pair)).standard_normal(size, np.float32)


def _flat(network: Network) -> np.ndarray:
    """All of a network's weights in one vector, with the layers in the order of their names."""
    return np.concatenate([network.weights[name].ravel() for name in sorted(network.weights)])


def _with_weights(network: Network, flat: np.ndarray) -> Network:
    """The inverse of `_flat`."""
    weights = {}
    start = 0
    for name in sorted(network.weights):
        layer = network.weights[name]
        weights[name] = flat[start : start + layer.size].reshape(layer.shape)
        start += layer.size
    return replace(network, weights=weights)
