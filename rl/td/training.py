"""Play episodes on actors, fit values to their TD(λ) returns, and tune the weights around them."""

from typing import Annotated, Any, ClassVar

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
from rl.td.weights import penalised_gain, directions, overshoot_pct
from sim.decisions.values import Forecast, ValueGuided, ValueNetwork, ValueProblem

Rows = dict[str, np.ndarray]  # observations and targets, one row a step

LEAST_PLAY_S = 1.0  # episodes shorter than this are noisy and cheap, so more of them are played
MOST_REPEATS = 4
ROWS_PER_ROUND = 250_000  # of steps times places


class Td(LearnerSettings):
    """Each round plays pairs of episodes, which serve both the network and the weights."""

    NEEDS = Interface.VALUES
    PRESETS: ClassVar[Presets] = {"td": {"default": {}}}

    method: str = "td"
    rounds: PositiveInt = 16
    pairs: PositiveInt = 2  # of episodes in a round; up to four times as many where they are short
    validation_instances: PositiveInt = 2  # likewise
    validate_every: PositiveInt = 2  # rounds
    hidden: Annotated[int, Field(ge=1, le=4096)] = 64
    trace: Share = 0.85  # TD's λ
    # How far a round moves the values towards its returns, first and last. Values change the play
    # that they are learnt from, so whole steps would swing.
    value_step: tuple[Share, Share] = (0.7, 0.3)
    updates_per_round: PositiveInt = 120
    batch_size: PositiveInt = 4096  # places, in whole steps
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (5e-3, 1e-3)
    weight_step: tuple[NonNegativeFloat, NonNegativeFloat] = (0.6, 0.2)
    device: Device = "auto"

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, 1

    def check(self, problem: Any) -> None:
        if self.start_from:
            problem.read_policy(self.start_from)

    def train(
        self, problem: ValueProblem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection[Any]:
        from rl.td.learner import running_fitter  # which loads torch and RLlib

        repeats = int(np.clip(LEAST_PLAY_S / problem.episode_s, 1, MOST_REPEATS))
        validation = problem.validation(self.validation_instances * repeats, seed, pool.map)
        selection, pairs, done = Selection[Any](*validation), self.pairs * repeats, 0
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
                selection.restore(saved, _with(policy, saved["kept"]))
                policy, done = _with(policy, saved["latest"]), saved["history"][-1]["step"]
                fitter.restore(saved["learner"])
            for round_ in self.steps_left(done, selection):
                share, rng = (
                    self.share_done(round_ - 1, selection),
                    random_stream(seed, "td", round_),
                )
                changes = directions(pairs, len(policy.weights), rng)
                jobs = [
                    (round_ * pairs + pair, side * change)
                    for pair, change in enumerate(changes)
                    for side in (1, -1)
                ]
                step = _now(self.value_step, share) if round_ > 1 or self.start_from else 1.0
                shared = problem, policy, seed, self.trace, step, ROWS_PER_ROUND // len(jobs)
                outcomes, rows = zip(*pool.map(_explore, jobs, *shared), strict=True)
                loss = fitter.fit(
                    _shuffled(rows, rng),
                    self.updates_per_round,
                    -(-self.batch_size // rows[0]["obs"].shape[1]),
                    _now(self.learning_rate, share),
                )
                ascent = _ascent(changes, outcomes, selection)
                weights = policy.weights + _now(self.weight_step, share) * ascent
                policy = policy.with_parameters(fitter.network(), weights)
                if round_ % self.validate_every == 0 or self.share_done(round_, selection) == 1:
                    selection.offer(policy, round_, round_ * len(jobs), loss=loss)
                    if excess := overshoot_pct(selection.objective, selection.history[-1]):
                        weights = policy.weights + excess * problem.CAUTION
                        policy = policy.with_parameters(policy.network, weights)
                    snapshot.save_if_due(state)
                    progress(self.shown_step(round_, selection), selection)
        return selection


def _explore(
    job: tuple[int, np.ndarray],
    problem: ValueProblem,
    policy: ValueGuided,
    seed: int,
    trace: float,
    step: float,
    most_rows: int,
) -> tuple[np.ndarray, Rows]:
    (number, change), network = job, policy.network
    changed = policy.with_parameters(network, policy.weights + change)
    outcome, experience = problem.explore(changed, number, seed)
    steps, places, _ = experience.observations.shape
    kept = random_stream(seed, "kept", number).permutation(steps)[: -(-most_rows // places)]
    rows = {"obs": experience.observations[kept]}
    ends = zip(network(rows["obs"]), lambda_returns(experience, network, trace), strict=True)
    targets = (said + step * (returned[kept] - said) for said, returned in ends)
    return outcome, rows | dict(zip(Forecast._fields, targets, strict=True))


def _ascent(changes: np.ndarray, outcomes: tuple[np.ndarray, ...], selection: Selection) -> Any:
    """The weights rest until the first validation, since the values are not yet worth tuning to."""
    if not selection.history:
        return 0.0
    pairs = zip(outcomes[::2], outcomes[1::2], strict=True)
    gains = [penalised_gain(selection.objective, *pair, selection.history[-1]) for pair in pairs]
    return gains @ changes / (np.linalg.norm(gains) or 1)


def _shuffled(parts: tuple[Rows, ...], rng: np.random.Generator) -> Rows:
    order = rng.permutation(sum(len(part["obs"]) for part in parts))
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def _now(first_and_last: tuple[float, float], share_done: float) -> float:
    return float(np.interp(share_done, (0, 1), first_and_last))


def _parameters(policy: ValueGuided) -> tuple[dict[str, np.ndarray], np.ndarray]:
    return dict(policy.network.layers), policy.weights


def _with(policy: ValueGuided, parameters: list[Any]) -> ValueGuided:
    return policy.with_parameters(ValueNetwork(parameters[0]), parameters[1])
