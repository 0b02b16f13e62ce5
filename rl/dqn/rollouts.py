"""Play episodes with an exploring network. This is what the actors run."""

from typing import NamedTuple

import numpy as np

from rl.dqn.replay import Batch
from rl.dqn.settings import DqnSettings
from rl.dqn.transitions import Trajectories, transitions
from rl.ga.policies import with_planner
from sim.terminal.episodes import Episode
from sim.terminal.metrics import cost_s, working_cranes
from sim.terminal.model import Instances
from sim.terminal.policies.network import Network


class Job(NamedTuple):
    instances: Instances
    network: Network
    settings: DqnSettings
    exploration: float


def roll_out(job: Job) -> Batch:
    instances, settings, policy = job.instances, job.settings, with_planner(job.network)
    rule = policy.compiled(instances.terminal, exploration=job.exploration, keep_steps=True)
    shifts = []
    for index in range(instances.size):
        episode = Episode(instances, index)
        policy.finish(episode, rule)
        by_decision = np.argsort(episode.schedule["decision"])
        if settings.reward == "thesis":
            rewards_s = -_gaps_s(episode)[by_decision]
        else:
            rewards_s = -_accrued_s(episode, rule.steps, settings.makespan_weight)
        queues = episode.terminal.routes.min(axis=1)[by_decision]
        shifts.append((rule.observations.copy(), rule.steps.copy(), queues, rewards_s))
    played = Trajectories(*map(np.array, zip(*shifts, strict=True)))
    if settings.reward == "accrued":
        # Every policy makes the same number of decisions, so a baseline for each step favours
        # none. It takes out what the network would otherwise spend most of its capacity on.
        played = played._replace(rewards_s=played.rewards_s - played.rewards_s.mean(axis=0))
    return transitions(played, settings)


def _accrued_s(episode: Episode, steps: np.ndarray, makespan_weight: float) -> np.ndarray:
    """The cost that accrued between each decision and the next."""
    per_second = makespan_weight * working_cranes(episode.terminal)
    total_s = cost_s(episode.outcome(), episode.terminal, makespan_weight)
    return np.diff(steps["idle_s"] + per_second * steps["now_s"], append=total_s)


def _gaps_s(episode: Episode) -> np.ndarray:
    """By task, the quay crane's wait since its previous move (thesis 3.2.3)."""
    routes, moves = episode.terminal.routes, episode.schedule
    at_quay = np.arange(len(routes)), routes.argmin(axis=1)
    same_crane = np.diff(routes[at_quay]) == 0
    return np.append(0, (moves["start_s"][at_quay][1:] - moves["end_s"][at_quay][:-1]) * same_crane)
