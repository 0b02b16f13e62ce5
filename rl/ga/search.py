"""Evolve one plan on DEAP."""

import random
from collections.abc import Callable, Iterable

import numpy as np
from deap import algorithms, base, tools

from rl.evolution import Cost
from sim.decisions.plans import GaSettings

Costs = Callable[[np.ndarray], np.ndarray]  # a whole generation's, in one call


class Plan(list[int]):
    def __init__(self, genes: Iterable[int]) -> None:
        super().__init__(genes)
        self.fitness = Cost()


def evolve(costs: Costs, genes: list[int], first: list[int], settings: GaSettings) -> np.ndarray:
    """The last generation, after the best plan of any. Each gene is one of `genes`.

    `first` gives the length of a plan, and the founder of a seeded population.
    """

    def mutate(plan: Plan) -> tuple[Plan]:
        plan[random.randrange(len(plan))] = random.choice(genes)
        return (plan,)

    toolbox = base.Toolbox()
    toolbox.register("clone", Plan)
    toolbox.register("mate", _swap_one_gene)
    toolbox.register("mutate", mutate)
    if settings.seeded:
        plans = [Plan(first), *(mutate(Plan(first))[0] for _ in range(settings.population - 1))]
    else:
        plans = [Plan(random.choices(genes, k=len(first))) for _ in range(settings.population)]
    best = tools.HallOfFame(1)
    for _ in range(settings.generations):
        for plan, cost in zip(plans, costs(np.array(plans)).tolist(), strict=True):
            plan.fitness.values = (cost,)
        best.update(tools.selBest(plans, 1))
        parents = tools.selTournament(plans, len(plans), settings.tournament)
        plans = algorithms.varAnd(parents, toolbox, settings.crossover, settings.mutation)
    return np.array([best[0], *plans])


def _swap_one_gene(one: Plan, other: Plan) -> tuple[Plan, Plan]:
    gene = random.randrange(len(one))
    one[gene], other[gene] = other[gene], one[gene]
    return one, other
