"""Turn played episodes into the rows of the replay buffer."""

from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from rl.dqn.replay import Batch
from rl.dqn.settings import DqnSettings
from sim.terminal.policies.network import VALUE_UNIT_S
from sim.terminal.state import NONE


class Trajectories(NamedTuple):
    """Every array starts with the axes (episode, decision)."""

    observations: np.ndarray
    steps: np.ndarray  # the network's STEP records
    queues: np.ndarray  # that were dispatched
    rewards_s: np.ndarray


def transitions(played: Trajectories, settings: DqnSettings) -> Batch:
    """One n-step row for each action; a GA's row spans at least its plan.

    Each step of a plan also counts as a choice of that queue (thesis 5.3.3), and an empty queue
    that was tried earns its penalty and leads nowhere.
    """
    design, actions, refused = settings.network, played.steps["action"], played.steps["refused"]
    first_queue = len(design.heuristics) + len(design.visions)
    visions = np.zeros(max(first_queue, actions.max() + 1), int)
    visions[len(design.heuristics) : first_queue] = design.visions
    vision = np.where(actions == NONE, 0, visions[actions])
    planned, n_step = (actions == NONE) | (vision > 0), np.full(actions.shape, settings.n_step)

    penalties = _rows(played, settings.discount, refused != NONE, refused, 0 * n_step)
    penalties["rewards"] -= np.float32(settings.penalty_s / VALUE_UNIT_S)
    penalties["n_step"] += 1
    parts = [
        _rows(played, settings.discount, actions != NONE, actions, np.maximum(n_step, vision)),
        _rows(played, settings.discount, planned, first_queue + played.queues, n_step),
        penalties,
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in penalties}


def _rows(
    played: Trajectories, discount: float, where: np.ndarray, actions: np.ndarray, spans: np.ndarray
) -> Batch:
    length = where.shape[1]
    to_go = lfilter([1], [1, -discount], played.rewards_s[:, ::-1])[:, ::-1]
    to_go = np.pad(to_go, ((0, 0), (0, 1)))
    episode, start = np.nonzero(where)
    end = np.minimum(start + spans[where], length)
    earned_s = to_go[episode, start] - discount ** (end - start) * to_go[episode, end]
    return {
        "obs": played.observations[episode, start],
        "actions": actions[where],
        "rewards": (earned_s / VALUE_UNIT_S).astype(np.float32),
        "new_obs": played.observations[episode, np.minimum(end, length - 1)],
        "terminateds": end == length,
        "n_step": (end - start).astype(np.float32),
    }
