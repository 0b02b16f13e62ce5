"""Play episodes with an exploring network, and turn them into n-step transitions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rl.dqn.replay import Batch
from rl.dqn.settings import DqnSettings
from sim.terminal.episodes import Episode
from sim.terminal.policies.network import Network
from sim.terminal.problem import Problem

REWARD_UNIT_S = 200.0

Weights = dict[str, np.ndarray]
# Starts rollouts with these weights and this exploration; its result waits for the transitions.
Collector = Callable[[Weights, float], Callable[[], list[Batch]]]


class Job(NamedTuple):
    problem: Problem
    network: Network
    settings: DqnSettings
    exploration: float
    episodes: int
    seed: int


def roll_out(job: Job) -> Batch:
    terminal, settings = job.problem.terminal, job.settings
    instances = job.problem.draw("train", job.episodes, job.seed)
    rule = job.network.compiled(terminal, job.exploration, keep_steps=True)
    per_second = settings.makespan_weight * terminal.cranes
    observations, actions, rewards = [], [], []
    for index in range(instances.size):
        episode = Episode(instances, index)
        episode.play(rule)
        outcome, steps = episode.outcome(), rule.steps
        total_s = outcome["crane_idle_s"] + per_second * outcome["makespan_s"]
        rewards.append(-np.diff(steps["idle_s"] + per_second * steps["now_s"], append=total_s))
        observations.append(rule.observations.copy())
        actions.append(steps["action"].copy())
    # Every policy makes the same number of decisions, so a baseline for each step favours none.
    # It takes out what the network would otherwise spend most of its capacity on.
    centred = (np.array(rewards) - np.mean(rewards, axis=0)) / REWARD_UNIT_S
    return transitions(np.array(observations), np.array(actions), centred, settings)


def transitions(
    observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, settings: DqnSettings
) -> Batch:
    """One row for each decision of (episode, step) arrays."""
    episodes, length = actions.shape
    to_go = np.zeros((episodes, length + 1))
    for step in reversed(range(length)):
        to_go[:, step] = rewards[:, step] + settings.discount * to_go[:, step + 1]
    episode, start = np.divmod(np.arange(actions.size), length)
    end = np.minimum(start + settings.n_step, length)
    earned = to_go[episode, start] - settings.discount ** (end - start) * to_go[episode, end]
    return {
        "obs": observations[episode, start],
        "actions": actions[episode, start],
        "rewards": earned.astype(np.float32),
        "new_obs": observations[episode, np.minimum(end, length - 1)],
        "terminateds": end == length,
        "n_step": (end - start).astype(np.float32),
    }
