"""A trainable method of your own: CMA-ES fits a weighted sum of the queues' features.

heuray terminal train --method examples/own_method.py --dataset big --out runs/own
"""

import numpy as np
from deap import cma

from rl import LearnerSettings, Selection
from rl.evolution import Cost
from sim.terminal import Formula, cost_s, tune_mch

# Each weight's natural size, beside a weight of 1 for empty_s.
UNITS = {
    "truck_wait_s": 0.5,
    "yard_wait_s": 0.5,
    "starves_s": 0.2,
    "lead_s": 0.1,
    "loaded_s": 0.2,
    "loading": 50,
}


class Weights(list):
    def __init__(self, values):
        super().__init__(values)
        self.fitness = Cost()


def formula(weights):
    terms = (
        f"{w * unit:.2g} * {name}" for w, (name, unit) in zip(weights, UNITS.items(), strict=True)
    )
    return Formula.parse(" + ".join(["empty_s", *terms]))


def mean_cost_s(weights, instances):
    return cost_s(formula(weights).run(instances), instances.terminal).mean()


class Method(LearnerSettings):
    generations: int = 30
    instances: int = 50

    @property
    def steps(self):
        return self.generations

    def train(self, problem, pool, seed, progress):
        validation = problem.draw("validation", self.validation_instances, seed)
        selection = Selection(validation, tune_mch(problem, seed))
        np.random.seed(seed % 2**32)
        search = cma.Strategy([0.5] * len(UNITS), sigma=0.7, lambda_=16)
        for generation in range(self.generations):
            instances = problem.draw("train", self.instances, seed, generation * self.instances)
            population = search.generate(Weights)
            costs_s = pool.map(mean_cost_s, map(list, population), instances)
            for weights, cost in zip(population, costs_s, strict=True):
                weights.fitness.values = (cost,)
            search.update(population)
            episodes = (generation + 1) * len(population) * self.instances
            selection.offer(formula(search.centroid), episodes)
            progress(generation + 1, selection)
        return selection
