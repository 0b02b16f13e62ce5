"""The config keys of TD learning, and its loop: play, fit the values, and tune the weights."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from cluster import Pool
from cluster.devices import Device
from data import random_stream
from data.settings import Share
from data.snapshots import Snapshot
from rl.learner_settings import Interface, LearnerSettings, Presets
from rl.selection import Progress, Selection
from rl.td.returns import lambda_returns
from rl.td.weights import directions, overshoot_pct, penalised_gain
from sim.decisions.values import Forecast, ValueGuided, ValueNetwork, ValueProblem

Rows = dict[str, np.ndarray]
"""Training examples, with a row for each step: the observations, and the parts of the target."""

# Short episodes are cheap and noisy. So one that takes less than this is made up for by playing
# more of them, up to this many times as many.
MIN_EPISODE_S = 1.0
MAX_REPEATS = 4
EXAMPLES_PER_ROUND = 250_000  # an example is one place at one step; any more are left out at random


class _EpisodeJob(NamedTuple):
    """One training episode, and the change to the weights with which it is played."""

    episode: int
    weight_change: np.ndarray


class Td(LearnerSettings):
    """TD(λ) learning of values, with evolution strategies for the weights that use them.

    Each round plays mirrored pairs of episodes. Their experience trains the value network, and the
    difference within each pair shows which way to move the weights.
    """

    NEEDS = Interface.VALUES
    READS_START_FROM = True
    PRESETS: ClassVar[Presets] = {"td": {"default": {}}}

    method: str = "td"
    rounds: PositiveInt = 8
    pairs: PositiveInt = 2
    """The pairs of episodes in a round. Up to four times as many are played if they are short."""

    validation_instances: PositiveInt = 2
    """Up to four times as many of these are played too."""

    validate_every: PositiveInt = 2
    """The number of rounds between validations."""

    hidden: Annotated[int, Field(ge=1, le=4096)] = 64
    """The size of each of the network's two hidden layers."""

    trace: Share = 0.85
    """TD's λ. At 0, a target rests on the network's next estimate; at 1, on the episode alone."""

    value_step: tuple[Share, Share] = (0.7, 0.3)
    """How far a round moves the values towards their returns, at the start and at the end of
    training. Values change the play that they are learnt from, so full steps would oscillate."""

    updates_per_round: PositiveInt = 120
    batch_size: PositiveInt = 4096
    """It counts places, and is rounded up so that a batch holds all the places of its steps."""

    learning_rate: tuple[PositiveFloat, PositiveFloat] = (5e-3, 1e-3)
    """Of the network, at the start and at the end of training."""

    weight_step: tuple[NonNegativeFloat, NonNegativeFloat] = (0.6, 0.2)
    """The size of a round's step for the weights, at the start and at the end of training."""

    device: Device = "auto"

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, 1

    def check(self, problem: ValueProblem) -> None:
        if self.start_from:
            problem.read_policy(self.start_from)

    def train(
        self, problem: ValueProblem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection[ValueGuided]:
        from rl.td.learner import running_fitter  # which loads torch and RLlib

        repeats = int(np.clip(MIN_EPISODE_S / problem.episode_s, 1, MAX_REPEATS))
        validation = problem.validation(self.validation_instances * repeats, seed, pool.map)
        selection = Selection[ValueGuided](*validation)
        pairs = self.pairs * repeats
        done = 0
        if self.start_from:
            policy = problem.read_policy(self.start_from)
            selection.start_with({str(self.start_from): policy})
        else:
            policy = problem.new_policy(self.hidden, seed)

        def state() -> dict[str, Any]:
            policies = {"kept": _parameters(selection.policy), "latest": _parameters(policy)}
            return selection.state() | policies | {"learner": fitter.state()}

        with running_fitter(policy.network, self.device, seed) as fitter:
            if saved := snapshot.load():
                selection.restore(saved, _with_parameters(policy, *saved["kept"]))
                policy = _with_parameters(policy, *saved["latest"])
                done = saved["history"][-1]["step"]
                fitter.restore(saved["learner"])
            for round_ in self.steps_left(done, selection):
                share = self.share_done(round_ - 1, selection)
                rng = random_stream(seed, "td", round_)
                changes = directions(pairs, len(policy.weights), rng)
                jobs = [
                    _EpisodeJob(round_ * pairs + pair, side * change)
                    for pair, change in enumerate(changes)
                    for side in (1, -1)
                ]
                # A new network knows nothing that is worth keeping, so it takes a full step.
                is_new = round_ == 1 and not self.start_from
                value_step = 1.0 if is_new else _scheduled(self.value_step, share)
                examples = EXAMPLES_PER_ROUND // len(jobs)
                results = pool.map(
                    _play, jobs, problem, policy, seed, self.trace, value_step, examples
                )
                outcomes, rows = zip(*results, strict=True)

                places = rows[0]["obs"].shape[1]
                loss = fitter.fit(
                    _shuffled(rows, rng),
                    self.updates_per_round,
                    math.ceil(self.batch_size / places),
                    _scheduled(self.learning_rate, share),
                )
                gradient = _weight_gradient(changes, outcomes, selection)
                weights = policy.weights + _scheduled(self.weight_step, share) * gradient
                policy = policy.with_parameters(fitter.network(), weights)

                if round_ % self.validate_every == 0 or self.share_done(round_, selection) == 1:
                    selection.offer(policy, round_, round_ * len(jobs), loss=loss)
                    if excess := overshoot_pct(selection.objective, selection.history[-1]):
                        weights = policy.weights + excess * problem.CAUTION
                        policy = policy.with_parameters(policy.network, weights)
                    snapshot.save_if_due(state)
                    progress(self.shown_step(round_, selection), selection)
        return selection


def _play(
    job: _EpisodeJob,
    problem: ValueProblem,
    policy: ValueGuided,
    seed: int,
    trace: float,
    value_step: float,
    examples: int,
) -> tuple[np.ndarray, Rows]:
    """Play one episode on an actor. Returns its outcome, and at most about `examples` examples."""
    network = policy.network
    changed = policy.with_parameters(network, policy.weights + job.weight_change)
    outcome, experience = problem.explore(changed, job.episode, seed)
    steps, places, _ = experience.observations.shape
    order = random_stream(seed, "kept", job.episode).permutation(steps)
    kept = order[: math.ceil(examples / places)]
    rows = {"obs": experience.observations[kept]}
    estimates = network(rows["obs"])
    returns = lambda_returns(experience, network, trace)
    for part, estimate, returned in zip(Forecast._fields, estimates, returns, strict=True):
        rows[part] = estimate + value_step * (returned[kept] - estimate)
    return outcome, rows


def _weight_gradient(
    changes: np.ndarray, outcomes: Sequence[np.ndarray], selection: Selection[ValueGuided]
) -> np.ndarray | float:
    """The direction in which the weights improve, as in `rl.es`.

    It is zero until the first validation, since the values are not yet good enough to tune to.
    """
    if not selection.history:
        return 0.0
    gains = [
        penalised_gain(selection.objective, forwards, backwards, selection.history[-1])
        for forwards, backwards in zip(outcomes[::2], outcomes[1::2], strict=True)
    ]
    return gains @ changes / (np.linalg.norm(gains) or 1)


def _shuffled(parts: Sequence[Rows], rng: np.random.Generator) -> Rows:
    order = rng.permutation(sum(len(part["obs"]) for part in parts))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def _scheduled(first_and_last: tuple[float, float], share_done: float) -> float:
    """The current value of a setting that changes in a straight line during training."""
    return float(np.interp(share_done, (0, 1), first_and_last))


def _parameters(policy: ValueGuided) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """For a snapshot: the network's layers, and the weights."""
    return dict(policy.network.layers), policy.weights


def _with_parameters(
    policy: ValueGuided, layers: dict[str, np.ndarray], weights: np.ndarray
) -> ValueGuided:
    return policy.with_parameters(ValueNetwork(layers), weights)
