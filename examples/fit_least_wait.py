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

# The first eight weights of a WeightedRule. The search moves each from its guess, in units of STEP.
GUESS = np.array([0.6, 0.5, 0.1, 0, -40, 0.1, 0, 1000])
STEP = np.array([0.3, 0.3, 0.1, 0.1, 40, 0.1, 200, 600])
GENERATIONS = 60
INSTANCES = 3  # new ones of each terminal, in each generation


class Candidate(list):
    """An individual as DEAP expects it: a list of numbers that has a `fitness`."""

    def __init__(self, steps):
        super().__init__(steps)
        self.fitness = Cost()


def rule(steps):
    return WeightedRule(*(GUESS + STEP * steps).tolist())


def means(outcomes):
    return outcomes["crane_idle_s"].mean(), outcomes["makespan_s"].mean()


def cost(steps, shifts_by_terminal, baselines):
    """The idle time as a share of the mch baseline's, plus a penalty for a longer makespan."""
    figures = np.array([means(play_all(rule(steps), shifts)) for shifts in shifts_by_terminal])
    idle, makespan = (figures / baselines).T
    # A smooth max(0, x), which begins to rise just below the baseline's makespan.
    lateness = np.logaddexp(0, 60 * (makespan - 0.985)) / 60
    return np.mean(idle + 8 * lateness)


problems = [varied_terminal(0, "train", number, most_cranes=16) for number in range(36)]
problems += [dataset(name) for name in ("small", "big", "small-multi", "big-multi")]
baselines = np.array([means(tune_mch(each).run(each.draw("validation", 40))) for each in problems])

np.random.seed(0)
search = cma.Strategy([0] * len(GUESS), sigma=0.8, lambda_=24)
for generation in range(GENERATIONS):
    shifts = [each.draw("train", INSTANCES, first=generation * INSTANCES) for each in problems]
    candidates = search.generate(Candidate)
    for candidate in candidates:
        candidate.fitness.values = (cost(candidate, shifts, baselines),)
    search.update(candidates)
print(rule(search.centroid))
