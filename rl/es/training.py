"""Follow the gradient that mirrored random changes to a network's weights reveal."""

from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar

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
FEWEST_GENERATIONS = 3  # between two validations, however slow the problem
WORK_S = 0.4  # of one generation on one core, by default


class Es(NetworkSettings):
    """Both members of a pair meet the same instances, so that luck cancels out."""

    PRESETS: ClassVar[Presets] = {
        "es": {"default": {"network": {"queues": True, "hidden": (16, 16)}}}
    }

    method: str = "es"
    generations: PositiveInt = 300
    pairs: PositiveInt = 48
    instances: PositiveInt | None = None  # for each pair; by default sized to the problem
    noise: PositiveFloat = 0.05  # the deviation of each weight's change
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (0.03, 0.005)  # first and last
    validate_every: PositiveInt = 15  # generations

    @property
    def steps(self) -> int:
        return self.generations

    def step_sizes(self, problem: DecisionProblem, decisions: float, most: float) -> dict[str, int]:
        usual = max(2 * self.pairs, WORK_S / problem.DECISION_S / decisions)
        most /= FEWEST_GENERATIONS  # for each validation
        if usual * self.validate_every <= most * FEWEST_GENERATIONS:
            return {}
        if usual <= most:
            return {"validate_every": int(most * FEWEST_GENERATIONS / usual)}
        pairs = min(self.pairs, max(2, int(most / 2)))
        instances = max(1, int(most / 2 / pairs))
        return {"pairs": pairs, "instances": instances, "validate_every": FEWEST_GENERATIONS}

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
        first = self.first_network(problem, survey, selection, seed)
        count = self.instances or survey.episodes(WORK_S / problem.DECISION_S / (2 * self.pairs), 1)
        weights, done = _flat(first), 0
        velocity = np.zeros_like(weights)

        def state() -> dict[str, Any]:
            search = [weights, velocity, generation]
            return selection.state() | {"weights": _flat(selection.policy), "search": search}

        if saved := snapshot.load():
            selection.restore(saved, _with_weights(first, saved["weights"]))
            weights, velocity, done = saved["search"]
        for generation in self.steps_left(done, selection):
            pairs = [
                (random_seed(seed, "noise", n), problem.draw("train", count, seed, n * count))
                for n in range((generation - 1) * self.pairs, generation * self.pairs)
            ]
            work_s = 2 * count * self.pairs * selection.episode_s
            gradient = self._gradient(_with_weights(first, weights), pairs, pool, work_s)
            velocity = MOMENTUM * velocity + (1 - MOMENTUM) * gradient
            rate = np.interp(self.share_done(generation, selection), (0, 1), self.learning_rate)
            weights = weights - np.float32(rate) * velocity
            if generation % self.validate_every == 0 or self.share_done(generation, selection) == 1:
                episodes = 2 * count * self.pairs * generation
                selection.offer(_with_weights(first, weights), generation, episodes)
                snapshot.save_if_due(state)
                progress(self.shown_step(generation, selection), selection)
        return selection

    def _gradient(
        self, network: Network, pairs: list[tuple[int, Instances]], pool: Pool, work_s: float
    ) -> np.ndarray:
        """Of the cost, scaled so that each weight's part is about 1, whatever the cost's unit."""
        parts = np.array_split(np.arange(len(pairs)), pool.parts(len(pairs), work_s))
        jobs = [[pairs[index] for index in part] for part in parts]
        rises = np.array(list(chain(*pool.map(_rises, jobs, network, self.noise))), np.float32)
        size = sum(layer.size for layer in network.weights.values())
        directions = np.array([_direction(seed, size) for seed, _ in pairs])
        return rises @ directions / (np.linalg.norm(rises) or 1)


def _rises(pairs: list[tuple[int, Instances]], network: Network, noise: float) -> list[float]:
    """For each pair, how much more its direction costs than the opposite one."""
    weights, rises = _flat(network), []
    for seed, instances in pairs:
        change = np.float32(noise) * _direction(seed, len(weights))
        forth, back = (
            instances.costs(_with_weights(network, weights + each).run(instances)).mean()
            for each in (change, -change)
        )
        rises.append(float(forth - back))
    return rises


def _direction(seed: int, size: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(size, np.float32)


def _flat(network: Network) -> np.ndarray:
    return np.concatenate([network.weights[name].ravel() for name in sorted(network.weights)])


def _with_weights(network: Network, flat: np.ndarray) -> Network:
    shapes = {name: network.weights[name].shape for name in sorted(network.weights)}
    layers = np.split(flat, np.cumsum([rows * columns for rows, columns in shapes.values()])[:-1])
    named = zip(shapes.items(), layers, strict=True)
    return replace(network, weights={name: layer.reshape(shape) for (name, shape), layer in named})
