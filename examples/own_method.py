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
        """How many times `train` reports its progress."""
        return self.rounds

    def train(self, problem, pool, seed, progress, snapshot):
        # It plays each policy that it is offered on validation instances, and keeps the best.
        selection = Selection(problem.draw("validation", 100, seed), tune_mch(problem, seed))
        instances = problem.draw("train", 100, seed)
        rng = np.random.default_rng(seed)
        weights = np.zeros(3)
        for step in self.steps_left(0, selection):  # so many rounds, or for --seconds
            nearby = [weights, *(weights + rng.normal(0, 0.15, (7, 3)))]
            costs_s = pool.map(mean_cost_s, nearby, instances)  # on the workers, in parallel
            weights = nearby[np.argmin(costs_s)]
            selection.offer(formula(weights), step, episodes=step * len(nearby) * instances.size)
            progress(self.shown_step(step, selection), selection)
        return selection
