"""A trainable method of your own: hill climbing on the weights of a formula.

heuray terminal train --method examples/own_method.py --dataset big --out runs/own
"""

import numpy as np

from rl import LearnerSettings, Selection
from sim.terminal import Formula, cost_s, tune_mch


def formula(weights):
    text = "empty_s + {:.2f} * truck_wait_s + {:.2f} * yard_wait_s + {:.2f} * lead_s"
    return Formula.parse(text.format(*weights))


def mean_cost_s(weights, instances):
    return cost_s(formula(weights).run(instances), instances.terminal).mean()


class Method(LearnerSettings):
    rounds: int = 15  # fields like this one can be set in a config

    @property
    def steps(self):
        return self.rounds

    def train(self, problem, pool, seed, progress, snapshot):
        selection = Selection(problem.draw("validation", 100, seed), tune_mch(problem, seed))
        instances = problem.draw("train", 100, seed)
        rng, weights = np.random.default_rng(seed), np.zeros(3)
        for step in range(1, self.rounds + 1):
            nearby = [weights, *(weights + rng.normal(0, 0.15, (7, 3)))]
            weights = nearby[np.argmin(pool.map(mean_cost_s, nearby, instances))]
            selection.offer(formula(weights), step, episodes=step * len(nearby) * instances.size)
            progress(step, selection)
        return selection
