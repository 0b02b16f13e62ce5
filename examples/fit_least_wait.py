"""Fit the weights of the least-wait rule by CMA-ES, on a spread of generated terminals.

python examples/fit_least_wait.py      (about two minutes)
"""

import numpy as np
from deap import cma

from rl.evolution import Cost
from sim.terminal import dataset, tune_mch
from sim.terminal.episodes import play_all
from sim.terminal.generator import varied_terminal
from sim.terminal.policies.weighted import WeightedRule

GUESS = np.array([0.6, 0.5, 0.1, 0, -40, 0.1, 0, 1000])
STEP = np.array([0.3, 0.3, 0.1, 0.1, 40, 0.1, 200, 600])
GENERATIONS, INSTANCES = 60, 3


class Candidate(list):
    def __init__(self, steps):
        super().__init__(steps)
        self.fitness = Cost()


def rule(steps):
    return WeightedRule(*(GUESS + STEP * steps).tolist())


def means(outcomes):
    return outcomes["crane_idle_s"].mean(), outcomes["makespan_s"].mean()


problems = [varied_terminal(0, "train", number, most_cranes=16) for number in range(36)]
problems += [dataset(name) for name in ("small", "big", "small-multi", "big-multi")]
baselines = np.array([means(tune_mch(each).run(each.draw("validation", 40))) for each in problems])

np.random.seed(0)
search = cma.Strategy([0] * len(GUESS), sigma=0.8, lambda_=24)
for generation in range(GENERATIONS):
    shifts = [each.draw("train", INSTANCES, first=generation * INSTANCES) for each in problems]
    candidates = search.generate(Candidate)
    for candidate in candidates:
        idle, makespan = (
            np.array([means(play_all(rule(candidate), s)) for s in shifts]) / baselines
        ).T
        late = np.logaddexp(0, 60 * (makespan - 0.985)) / 60  # starts to bite just short of mch's
        candidate.fitness.values = (np.mean(idle + 8 * late),)
    search.update(candidates)
print(rule(search.centroid))
