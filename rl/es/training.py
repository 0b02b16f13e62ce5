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
"""

import math
import time
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from cluster import Pool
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
TRAINED_PER_VALIDATED = 4  # episodes, at least
PAIRS_PER_WORKER = 4  # at least, under a budget of time, so that all finish at about the same time


class _Generation(NamedTuple):
    """All that a worker needs to play any pair, given its number."""

    problem: DecisionProblem
    network: Network
    noise: float
    instances: int  # for each pair
    seed: int


class Es(NetworkSettings):
    """Evolution strategies."""

    PRESETS: ClassVar[Presets] = {
        "es": {"default": {"network": {"queues": True, "hidden": (16, 16)}}}
    }

    method: str = "es"
    generations: PositiveInt = 400
    from_rules: bool = False
    """Whether the network sees what the rules pick, and begins as the best of them. That holds it
    back in the end, so by default it does so only if a budget of time allows few episodes."""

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
    """The number of generations between validations."""

    @property
    def steps(self) -> int:
        return self.generations

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        """It first validates after fewer generations, and then makes the generations smaller."""
        generations = int(most / (2 * FEWEST_PAIRS))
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
        if not selection.best:  # the network begins at random, and has to beat the rules
            selection.start_with({name: problem.rule(name) for name in problem.rules})
        instances = self.instances or survey.episodes(MEMBER_S / problem.DECISION_S, least=1)
        weights = average = _flat(first)
        length = np.linalg.norm(weights)
        done = played = 0  # generations, and pairs
        pair_s = 2 * instances * selection.episode_s  # until it has been measured

        def state() -> dict[str, Any]:
            search = {"search": [weights, generation], "average": average, "pairs": played}
            best = _flat(selection.policy if selection.improved else first)
            return selection.state() | {"weights": best} | search

        offered = None
        if saved := snapshot.load():
            best = _with_weights(first, saved["weights"])
            selection.restore(saved, best if saved["best"]["step"] else selection.policy)
            weights, *_, done = saved["search"]  # the snapshot of release 1309e9e has more
            average = saved.get("average", weights)
            offered = _with_weights(first, average)
            played = saved.get("pairs", done * (self.pairs or USUAL_PAIRS))
        for generation in self.steps_left(done, selection):
            share = self.share_done(generation - 1, selection)
            noise = self.noise * self.last_noise**share
            shared = _Generation(problem, _with_weights(first, weights), noise, instances, seed)
            pairs = range(played, played + self._pairs(pair_s if played else math.inf, pool))
            gradient, pair_s = _gradient(shared, pairs, pool, pair_s)
            played = pairs.stop
            weights = weights - np.float32(np.interp(share, (0, 1), self.learning_rate)) * gradient
            weights *= length / np.linalg.norm(weights)
            average = average + (weights - average) / max(1.0, AVERAGED_SHARE * generation)
            episodes = 2 * instances * played
            if self._validates(generation, episodes, selection):
                offered = _with_weights(first, average)
                selection.offer(offered, generation, episodes)
                snapshot.save_if_due(state)
                progress(self.shown_step(generation, selection), selection)
        if offered:
            selection.prefer_latest(offered)
        return selection

    def _validates(self, generation: int, episodes: int, selection: Selection) -> bool:
        """Generations that are sized by time may be small, and validation must not swamp them."""
        if self.share_done(generation, selection) == 1:
            return True
        if self.seconds and not self.pairs and selection.history:
            since = episodes - selection.history[-1]["episodes"]
            if since < TRAINED_PER_VALIDATED * self.validation_instances:
                return False
        return generation % self.validate_every == 0

    def _pairs(self, pair_s: float, pool: Pool) -> int:
        """More time, or more workers, make the gradient more exact, and not the steps more."""
        if self.pairs or not self.seconds:
            return self.pairs or USUAL_PAIRS
        workers = max(1, pool.workers)
        affordable = workers * self.seconds / self.generations / max(pair_s, 1e-6)
        return int(min(MOST_PAIRS, max(affordable, FEWEST_PAIRS, PAIRS_PER_WORKER * workers)))


def _gradient(
    generation: _Generation, pairs: range, pool: Pool, pair_s: float
) -> tuple[np.ndarray, float]:
    """The estimate, in which each weight's part is of the order of 1, and a pair's seconds.

    `pair_s` is the last such figure, which decides how finely the pairs are split.
    """
    parts = np.array_split(pairs, pool.parts(len(pairs), len(pairs) * pair_s))
    results, seconds = zip(*pool.map(_cost_differences, parts, generation), strict=True)
    differences = np.array(list(chain(*results)))
    sizes = np.abs(differences)
    ranks = (np.sign(differences) * np.sort(sizes).searchsorted(sizes, "right")).astype(np.float32)
    size = len(_flat(generation.network))
    directions = np.array([_direction(generation.seed, pair, size) for pair in pairs])
    return ranks @ directions / (np.linalg.norm(ranks) or 1), sum(seconds) / len(pairs)


def _cost_differences(pairs: np.ndarray, generation: _Generation) -> tuple[list[float], float]:
    """For each pair, how much more its step costs than the opposite one. Also the seconds taken."""
    problem, network, noise, count, seed = generation
    started_s, weights, differences = time.perf_counter(), _flat(network), []
    for pair in pairs.tolist():
        instances = problem.draw("train", count, seed, pair * count)
        change = np.float32(noise) * _direction(seed, pair, len(weights))
        forwards = instances.costs(_with_weights(network, weights + change).run(instances))
        backwards = instances.costs(_with_weights(network, weights - change).run(instances))
        differences.append(float(forwards.mean() - backwards.mean()))
    return differences, time.perf_counter() - started_s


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
