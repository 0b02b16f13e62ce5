"""Turn recorded episodes into the transitions that the replay buffer holds.

**n-step returns** (the setting `n_step`). A decision's reward r is minus the cost that accrues
until the next decision. A transition holds the discounted sum of n rewards, and the state after
them, so that a cost reaches the decisions that caused it in few updates:

    R(t) = r(t) + discount * r(t + 1) + ... + discount ** (n - 1) * r(t + n - 1)

There is no off-policy correction for exploring actions among those n. R is computed from the
discounted return G to the episode's end, as R(t) = G(t) - discount ** n * G(t + n).

**Returns to a horizon** (without `n_step`). Here n is measured, as the number of decisions after
which a choice makes no more difference (see `horizon`). The value of the state after them would
then add nothing but its own errors, so it is left out, as if the episode had ended. The mean R of
the instance's plays is taken off, and decisions with a single candidate are not stored.

**A baseline for each step** (the setting `centred`). This is a control variate. The mean cost of
step t, over all episodes of the recording, is taken off each episode's cost at that step:

    r(t) = -(cost(t) - mean over the episodes of cost(t))

Every episode's return changes by the same amount, so no policy is favoured. To keep that true, an
episode that ends early counts as costing zero from then on, and is credited with the later means.
"""

import numpy as np
from scipy.signal import lfilter

from rl.dqn.rollouts import Recording
from rl.dqn.settings import DqnSettings
from sim.decisions import QNetworkSpec
from sim.decisions.view import NONE

Batch = dict[str, np.ndarray]
"""Transitions, one to a row, in columns that have RLlib's names."""

PLACE_IN_GROUP = "place"  # a column: the row's index within its group
CHANCES = "chances"  # a column of shortlisted transitions, as in `Recording`


def transitions(recording: Recording, spec: QNetworkSpec, settings: DqnSettings, n: int) -> Batch:
    """The n-step transitions of a recording, with rewards in the problem's unit of cost.

    There are three kinds, in this order:

    1. One for each action that the network took. A call of a GA spans at least its whole plan.
    2. One for each step of a GA's plan, as though the network had chosen that candidate itself.
    3. One for each closed candidate that a network without a mask tried first. It is charged the
       penalty, and leads back to the same state.
    """
    steps = recording.steps
    actions = steps["action"]
    plan_lengths = _plan_lengths(actions, spec)
    n_step = np.full(actions.shape, n)
    builder = _TransitionBuilder(recording, settings)

    is_taken = actions != NONE
    if not settings.n_step:
        is_taken &= steps["candidates"] > 1
    kinds = [builder.build(is_taken, actions, np.maximum(n_step, plan_lengths))]

    if spec.visions:
        is_planned = (actions == NONE) | (plan_lengths > 0)
        kinds.append(builder.build(is_planned, spec.first_candidate + steps["picked"], n_step))

    if not spec.masked:
        spans = 0 * n_step if settings.n_step else n_step
        kinds.append(refused := builder.build(steps["refused"] != NONE, steps["refused"], spans))
        refused["rewards"] -= np.float32(settings.penalty_s)
        if settings.n_step:
            refused["n_step"] += 1  # no time passes, but the state's value is discounted once

    if len(kinds) == 1:
        return kinds[0]
    return {name: np.concatenate([kind[name] for kind in kinds]) for name in kinds[0]}


def _plan_lengths(actions: np.ndarray, spec: QNetworkSpec) -> np.ndarray:
    """For each decision, how many decisions its action plans. It is 0 unless that calls a GA."""
    by_action = np.zeros(max(spec.first_candidate, actions.max() + 1), int)
    by_action[len(spec.heuristics) : spec.first_candidate] = spec.visions
    return np.where(actions == NONE, 0, by_action[actions])


class _TransitionBuilder:
    """Cuts n-step transitions out of one recording."""

    def __init__(self, recording: Recording, settings: DqnSettings) -> None:
        self._recording = recording
        self._settings = settings
        self._episode, self._step = recording.positions()
        # The plays of an instance follow one another. Their decisions at one step are a group.
        instance = self._episode // settings.plays
        self._group = instance * recording.lengths.max() + self._step
        self._by_group = np.argsort(self._group, kind="stable")
        costs = np.zeros((len(recording.lengths), recording.lengths.max()))
        costs[self._episode, self._step] = recording.costs
        self._returns = _returns(costs, settings)

    def build(self, wanted: np.ndarray, actions: np.ndarray, spans: np.ndarray) -> Batch:
        """A transition from each wanted decision, with the members of a group side by side.

        Each argument has a value for every decision: whether it is wanted, the action to store,
        and its n, which the episode's end may cut short.
        """
        recording, settings = self._recording, self._settings
        decisions = self._by_group[wanted[self._by_group]]
        episode = self._episode[decisions]
        step = self._step[decisions]
        length = recording.lengths[episode]
        span = np.minimum(spans[decisions], length - step)
        ends_episode = step + span == length
        # No state follows an episode's end. The last one stands in, and the loss ignores it.
        to_next = span - ends_episode
        later_return = settings.discount**span * self._returns[episode, step + to_next]
        rewards = self._returns[episode, step] - np.where(ends_episode, 0, later_return)

        batch = {}
        if settings.plays > 1:
            group = self._group[decisions]
            batch[PLACE_IN_GROUP] = np.arange(len(decisions)) - np.searchsorted(group, group)
        if recording.chances is not None:
            batch[CHANCES] = recording.chances[decisions]
        batch |= {
            "obs": recording.observations[decisions],
            "actions": actions[decisions],
            "rewards": rewards.astype(np.float32),
        }
        if not settings.n_step:
            return batch
        return batch | {
            "new_obs": recording.observations[decisions + to_next],
            "terminateds": ends_episode,
            "n_step": span.astype(np.float32),
        }


def _returns(costs: np.ndarray, settings: DqnSettings) -> np.ndarray:
    """G(t) = -cost(t) + discount * G(t + 1), for each episode and step."""
    if settings.centred:
        costs = costs - costs.mean(axis=0)
    if not settings.n_step and settings.plays > 1:
        by_instance = costs.reshape(-1, settings.plays, costs.shape[1])
        costs = (by_instance - by_instance.mean(axis=1, keepdims=True)).reshape(costs.shape)
    return lfilter([-1], [1, -settings.discount], costs[:, ::-1])[:, ::-1]
