"""Measure for how many decisions one choice goes on changing the costs.

A return that is too short misses what a choice causes, and one that is too long buries that in
noise. No one length suits all problems: an order of stock is forgotten within a few lead times, and
the place of a cluster's first job shows only when the cluster is full.
"""

import math
from functools import partial
from itertools import chain

from cluster import Pool
from data import random_seed
from rl.dqn.settings import DqnSettings
from rl.selection import Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Instances, Network, QNetworkSpec
from sim.decisions.deviations import Effect, effects, long_effect
from sim.decisions.view import replayed_if_crowded

INSTANCES, DEVIATIONS = 12, 3  # the deviations are for each instance

MARGIN = 3  # an effect lasts longer under other policies, and when they explore

# An effect that begins soon and never fades is mostly chance by the time that it is this old.
LONGEST_HORIZON = 1000


def measured_horizon(
    problem: DecisionProblem, survey: Survey, settings: DqnSettings, pool: Pool, seed: int
) -> int:
    """Under one of the rules. A random network may play so badly that no effect ever fades."""
    changes = {"network": QNetworkSpec(queues=True), "from_rules": True, "start_from": None}
    imitating = settings.model_copy(update=changes)
    network = imitating.first_network(problem, survey, Selection.of(problem, 1, seed), seed)
    count = min(INSTANCES, math.ceil(settings.survey_episodes / (1 + DEVIATIONS)))
    jobs = [
        (problem.draw("train", 1, seed, index), random_seed(seed, "horizon", index))
        for index in range(count)
    ]
    found = list(chain(*pool.map(_effects, jobs, network)))
    if not found:
        return LONGEST_HORIZON
    delay, duration = long_effect(found)
    return max(1, min(MARGIN * duration, max(LONGEST_HORIZON, 2 * delay)))


@replayed_if_crowded
def _effects(job: tuple[Instances, int], network: Network) -> list[Effect]:
    instance, seed = job
    return effects(network, instance.layout, partial(instance.start, 0), DEVIATIONS, seed)
