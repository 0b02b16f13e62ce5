"""Turn recorded episodes into the transitions that the replay buffer holds.

**n-step returns** (the setting `n_step`). A decision's reward r is minus the cost that accrues
until the next decision. A transition holds the discounted sum of n rewards, and the state after
them, so that a cost reaches the decisions that caused it in few updates:

    R(t) = r(t) + discount * r(t + 1) + ... + discount ** (n - 1) * r(t + n - 1)

There is no off-policy correction for exploring actions among those n. R is computed from the
discounted return G to the episode's end, as R(t) = G(t) - discount ** n * G(t + n).

**A baseline for each step** (the setting `centred`). This is a control variate. The mean cost of
step t, over all episodes of the recording, is taken off each episode's cost at that step:

    r(t) = -(cost(t) - mean over the episodes of cost(t))

Every episode's return changes by the same amount, so no policy is favoured. To keep that true, an
episode that ends early counts as costing zero from then on, and is credited with the later means.
"""

import numpy as np
from scipy.signal import lfilter

from rl.dqn.replay import PLACE_IN_GROUP, Batch
from rl.dqn.rollouts import Recording
from rl.dqn.settings import DqnSettings
from sim.decisions import QNetworkSpec
from sim.decisions.view import NONE


def transitions(recording: Recording, spec: QNetworkSpec, settings: DqnSettings) -> Batch:
    """The transitions of a recording, with rewards in the problem's unit of cost.

    There are three kinds, in this order:

    1. One for each action that the network took. A call of a GA spans at least its whole plan.
    2. One for each step of a GA's plan, as though the network had chosen that candidate itself.
    3. One for each closed candidate that a network without a mask tried first. It is charged the
       penalty, and leads back to the same state.
    """
    steps = recording.steps
    actions = steps["action"]
    plan_lengths = _plan_lengths(actions, spec)
    n_step = np.full(actions.shape, settings.n_step)
    builder = _TransitionBuilder(recording, settings)

    taken = builder.build(actions != NONE, actions, np.maximum(n_step, plan_lengths))

    is_planned = (actions == NONE) | (plan_lengths > 0)
    planned = builder.build(is_planned, spec.first_candidate + steps["picked"], n_step)

    refused = builder.build(steps["refused"] != NONE, steps["refused"], np.zeros_like(n_step))
    refused["rewards"] -= np.float32(settings.penalty_s)
    refused["n_step"] += 1  # no time passes, but the state's value is discounted once

    return {name: np.concatenate([taken[name], planned[name], refused[name]]) for name in taken}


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
        self._group = instance * recording.costs.shape[1] + self._step
        self._by_group = np.argsort(self._group, kind="stable")
        self._returns = _returns(recording.costs, settings)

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
        return batch | {
            "obs": recording.observations[decisions],
            "actions": actions[decisions],
            "rewards": rewards.astype(np.float32),
            "new_obs": recording.observations[decisions + to_next],
            "terminateds": ends_episode,
            "n_step": span.astype(np.float32),
        }


def _returns(costs: np.ndarray, settings: DqnSettings) -> np.ndarray:
    """G(t) = -cost(t) + discount * G(t + 1), for each episode and step."""
    if settings.centred:
        costs = costs - costs.mean(axis=0)
    return lfilter([-1], [1, -settings.discount], costs[:, ::-1])[:, ::-1]
