"""Train a network by evolution strategies with antithetic sampling.

Each generation draws random directions e(i) for the weights w, and plays each as a mirrored pair.
The differences in cost estimate the gradient, with no backpropagation:

    d(i) = cost(w + noise * e(i)) - cost(w - noise * e(i))
    gradient = sum over i of d(i) * e(i) / |d|

Both members of a pair play the same instances (common random numbers), so that an instance's
difficulty cancels out of d. Dividing by the length of d makes the step independent of the cost's
unit. The weights then take a step of gradient descent with momentum.
"""

from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from cluster import Pool
from data import random_seed
from data.snapshots import Snapshot
from rl.first_network import NetworkSettings
from rl.learner_settings import Presets
from rl.selection import Progress, Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network

MOMENTUM = 0.8
MIN_GENERATIONS_PER_VALIDATION = 3  # however slow the problem
GENERATION_S = 0.4  # by default, a generation is sized to take about this long on one core


class _Pair(NamedTuple):
    """A direction, which travels to a worker as its seed, and the instances to play it on."""

    seed: int
    instances: Instances


class Es(NetworkSettings):
    """Evolution strategies."""

    PRESETS: ClassVar[Presets] = {
        "es": {"default": {"network": {"queues": True, "hidden": (16, 16)}}}
    }

    method: str = "es"
    generations: PositiveInt = 300
    pairs: PositiveInt = 48
    """The number of directions in a generation. Each is played forwards and backwards."""

    instances: PositiveInt | None = None
    """The number of instances for each pair. By default it is sized to the problem."""

    imitates: bool = False
    """Whether the weights begin as an imitation of the best rule, and not at random.

    Near a strong rule nearly every random change is for the worse. The steps then make the network
    follow the rule ever more firmly, until no change alters a pick and the gradient is zero.
    """

    noise: PositiveFloat = 0.05
    """The standard deviation of each weight's random change."""

    learning_rate: tuple[PositiveFloat, PositiveFloat] = (0.03, 0.005)
    """At the start and at the end of training. It changes in a straight line."""

    validate_every: PositiveInt = 15
    """The number of generations between validations."""

    @property
    def steps(self) -> int:
        return self.generations

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        """It first validates after fewer generations, and then makes the generations smaller."""
        usual_episodes = max(2 * self.pairs, GENERATION_S / problem.DECISION_S / decisions)
        if usual_episodes * self.validate_every <= most:
            return {}
        most_per_generation = most / MIN_GENERATIONS_PER_VALIDATION
        if usual_episodes <= most_per_generation:
            return {"validate_every": int(most / usual_episodes)}
        pairs = min(self.pairs, max(2, int(most_per_generation / 2)))
        return {
            "pairs": pairs,
            "instances": max(1, int(most_per_generation / 2 / pairs)),
            "validate_every": MIN_GENERATIONS_PER_VALIDATION,
        }

    def train(
        self,
        problem: DecisionProblem,
        pool: Pool,
        seed: int,
        progress: Progress,
        snapshot: Snapshot,
    ) -> Selection[Network]:
        problem = problem.tuned(seed)
        selection = Selection[Network].of(problem, self.validation_instances, seed, pool)
        survey = Survey.of(problem, seed, self.survey_episodes)
        first = self.first_network(problem, survey, selection, seed, self.imitates)
        decisions_per_member = GENERATION_S / problem.DECISION_S / (2 * self.pairs)
        per_pair = self.instances or survey.episodes(decisions_per_member, least=1)
        episodes_per_generation = 2 * per_pair * self.pairs
        weights = _flat(first)
        velocity = np.zeros_like(weights)
        done = 0

        def state() -> dict[str, Any]:
            search = [weights, velocity, generation]
            return selection.state() | {"weights": _flat(selection.policy), "search": search}

        if saved := snapshot.load():
            selection.restore(saved, _with_weights(first, saved["weights"]))
            weights, velocity, done = saved["search"]
        for generation in self.steps_left(done, selection):
            pairs = []
            for number in range((generation - 1) * self.pairs, generation * self.pairs):
                instances = problem.draw("train", per_pair, seed, number * per_pair)
                pairs.append(_Pair(random_seed(seed, "noise", number), instances))
            work_s = episodes_per_generation * selection.episode_s
            gradient = self._gradient(_with_weights(first, weights), pairs, pool, work_s)
            velocity = MOMENTUM * velocity + (1 - MOMENTUM) * gradient
            rate = np.interp(self.share_done(generation, selection), (0, 1), self.learning_rate)
            weights = weights - np.float32(rate) * velocity
            if generation % self.validate_every == 0 or self.share_done(generation, selection) == 1:
                episodes = episodes_per_generation * generation
                selection.offer(_with_weights(first, weights), generation, episodes)
                snapshot.save_if_due(state)
                progress(self.shown_step(generation, selection), selection)
        return selection

    def _gradient(
        self, network: Network, pairs: list[_Pair], pool: Pool, work_s: float
    ) -> np.ndarray:
        """The estimate of the cost's gradient, in which each weight's part is of the order of 1.

        `work_s` is about how long the pairs take to play, which decides how finely they are split.
        """
        parts = np.array_split(np.arange(len(pairs)), pool.parts(len(pairs), work_s))
        jobs = [[pairs[index] for index in part] for part in parts]
        results = pool.map(_cost_differences, jobs, network, self.noise)
        differences = np.array(list(chain(*results)), np.float32)
        size = sum(layer.size for layer in network.weights.values())
        directions = np.array([_direction(pair.seed, size) for pair in pairs])
        return differences @ directions / (np.linalg.norm(differences) or 1)


def _cost_differences(pairs: list[_Pair], network: Network, noise: float) -> list[float]:
    """For each pair, how much more a step in its direction costs than the opposite step."""
    weights = _flat(network)
    differences = []
    for seed, instances in pairs:
        change = np.float32(noise) * _direction(seed, len(weights))
        forwards = instances.costs(_with_weights(network, weights + change).run(instances))
        backwards = instances.costs(_with_weights(network, weights - change).run(instances))
        differences.append(float(forwards.mean() - backwards.mean()))
    return differences


def _direction(seed: int, size: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(size, np.float32)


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
