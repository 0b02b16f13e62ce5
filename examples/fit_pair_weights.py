"""Fit the weights behind `regret_s` by evolution strategies, on a spread of generated terminals.

python examples/fit_pair_weights.py      (about a minute on one core)
"""

import numpy as np

from sim.terminal import Formula, outlook
from sim.terminal.spread import any_shift

GUESS = np.array([-0.7, 0.75, 0.2, 0.6, 0.5, 0.1, 10, 0, 0.15, 80, 1400, 1.15, 30, 20, 0.05])
STEP = np.array([0.15, 0.15, 0.08, 0.15, 0.15, 0.05, 12, 25, 0.06, 50, 400, 0.07, 10, 5, 0.025])
RATES, PAIRS, TASKS = [2.5] * 9 + [1.2] * 5, 90, 3000
LARGEST_RISE = 0.12  # as a share of the idle time, so that no one terminal decides


def cost_and_idle_s(weights, shifts):
    weights[-3:] = np.maximum(weights[-3:], [1, 5, 0])
    outlook.PAIR_WEIGHTS = outlook.PairWeights(*weights.tolist())
    outcomes = Formula.parse("regret_s").run(shifts)
    return np.array([shifts.costs(outcomes).mean(), outcomes["crane_idle_s"].mean()])


def rise(weights, change, number):
    problem = any_shift(0, "train", number, most_cranes=24)
    shifts = problem.draw("train", max(1, TASKS // len(problem.task_names)), 0, 100 * number)
    forth, back = (cost_and_idle_s(weights + each, shifts) for each in (change, -change))
    return np.clip(2 * (forth - back)[0] / (forth + back)[1], -LARGEST_RISE, LARGEST_RISE)


rng, path = np.random.default_rng(0), [GUESS]
for generation, rate in enumerate(RATES):
    changes = STEP * rng.standard_normal((PAIRS, len(GUESS)))
    numbered = enumerate(changes, 1 + generation * PAIRS)
    rises = np.array([rise(path[-1], change, number) for number, change in numbered])
    path.append(path[-1] - rate * rises @ changes / PAIRS / rises.std())
print(outlook.PairWeights(*np.mean(path[-3:], axis=0).round(2).tolist()))
