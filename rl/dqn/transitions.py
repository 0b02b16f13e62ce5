"""Turn played episodes into the rows of the replay buffer."""

import numpy as np
from scipy.signal import lfilter

from rl.dqn.replay import PLACE, Batch
from rl.dqn.rollouts import Played
from rl.dqn.settings import DqnSettings
from sim.decisions import QNetworkSpec
from sim.decisions.view import NONE


def transitions(played: Played, spec: QNetworkSpec, settings: DqnSettings) -> Batch:
    """One n-step row for each action, with its reward in the problem's unit of cost.

    A GA's row spans at least its plan, and each step of the plan also counts as a choice of that
    candidate. A closed candidate that was tried earns its penalty and leads nowhere.
    """
    actions, refused = played.steps["action"], played.steps["refused"]
    visions = np.zeros(max(spec.first_candidate, actions.max() + 1), int)
    visions[len(spec.heuristics) : spec.first_candidate] = spec.visions
    vision = np.where(actions == NONE, 0, visions[actions])
    planned, n_step = (actions == NONE) | (vision > 0), np.full(actions.shape, settings.n_step)
    episode, step = played.places()
    group = episode // settings.plays * played.costs.shape[1] + step
    order = np.argsort(group, kind="stable")
    to_go = _rewards_to_go(played.costs, settings)

    def rows(where: np.ndarray, taken: np.ndarray, spans: np.ndarray) -> Batch:
        first = order[where[order]]
        own, start = episode[first], step[first]
        span = np.minimum(spans[first], played.lengths[own] - start)
        is_last = start + span == played.lengths[own]
        later = np.where(is_last, 0, settings.discount**span * to_go[own, start + span - is_last])
        place = np.arange(len(first)) - np.searchsorted(group[first], group[first])
        return ({PLACE: place} if settings.plays > 1 else {}) | {
            "obs": played.observations[first],
            "actions": taken[first],
            "rewards": (to_go[own, start] - later).astype(np.float32),
            "new_obs": played.observations[first + span - is_last],
            "terminateds": is_last,
            "n_step": span.astype(np.float32),
        }

    penalties = rows(refused != NONE, refused, 0 * n_step)
    penalties["rewards"] -= np.float32(settings.penalty_s)
    penalties["n_step"] += 1
    parts = [
        rows(actions != NONE, actions, np.maximum(n_step, vision)),
        rows(planned, spec.first_candidate + played.steps["picked"], n_step),
        penalties,
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in penalties}


def _rewards_to_go(costs: np.ndarray, settings: DqnSettings) -> np.ndarray:
    """An episode that ends early is still credited with the means of the steps that it spared."""
    costs = costs - costs.mean(axis=0) if settings.centred else costs
    return lfilter([-1], [1, -settings.discount], costs[:, ::-1])[:, ::-1]
