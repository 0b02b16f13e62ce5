"""Fit the weights behind `regret_s` by evolution strategies, on a spread of generated terminals.

The gradient is estimated by antithetic sampling: each random change to the weights is played with
both signs, on the same shifts of a new terminal.

python examples/fit_pair_weights.py      (about a minute on one core)
"""

import numpy as np

from sim.terminal import Formula, outlook
from sim.terminal.spread import any_shift

# For each field of PairWeights, its first guess and the standard deviation of its random changes.
GUESS = np.array([-0.7, 0.75, 0.2, 0.6, 0.5, 0.1, 10, 0, 0.15, 80, 1400, 1.15, 30, 20, 0.05])
STEP = np.array([0.15, 0.15, 0.08, 0.15, 0.15, 0.05, 12, 25, 0.06, 50, 400, 0.07, 10, 5, 0.025])
LEARNING_RATES = [2.5] * 9 + [1.2] * 5  # one for each generation
CHANGES = 90  # tried in each generation
TASKS = 3000  # played for each change, over as many shifts as that takes
LARGEST_RISE = 0.12  # as a share of the idle time, so that no one terminal decides


def cost_and_idle_s(weights, shifts):
    # The blur and the temperature must stay positive, and the warming must not be negative.
    weights[-3:] = np.maximum(weights[-3:], [1, 5, 0])
    outlook.PAIR_WEIGHTS = outlook.PairWeights(*weights.tolist())
    outcomes = Formula.parse("regret_s").run(shifts)
    return np.array([shifts.costs(outcomes).mean(), outcomes["crane_idle_s"].mean()])


def rise(weights, change, number):
    """How much more `weights + change` costs than `weights - change`, on terminal `number`."""
    problem = any_shift(0, "train", number, most_cranes=24)
    count = max(1, TASKS // len(problem.task_names))
    shifts = problem.draw("train", count, seed=0, first=100 * number)
    cost_plus, idle_plus = cost_and_idle_s(weights + change, shifts)
    cost_minus, idle_minus = cost_and_idle_s(weights - change, shifts)
    share_of_idle = 2 * (cost_plus - cost_minus) / (idle_plus + idle_minus)
    return np.clip(share_of_idle, -LARGEST_RISE, LARGEST_RISE)


rng = np.random.default_rng(0)
history = [GUESS]
for generation, rate in enumerate(LEARNING_RATES):
    weights = history[-1]
    changes = STEP * rng.standard_normal((CHANGES, len(GUESS)))
    numbered = enumerate(changes, start=1 + generation * CHANGES)
    rises = np.array([rise(weights, change, number) for number, change in numbered])
    history.append(weights - rate * rises @ changes / CHANGES / rises.std())
# The mean of the last three generations is less noisy than the last alone.
print(outlook.PairWeights(*np.mean(history[-3:], axis=0).round(2).tolist()))
