"""Evolve one plan, with DEAP's generational GA and tournament selection."""

import random
from collections.abc import Callable, Iterable

import numpy as np
from deap import algorithms, base, tools

from rl.evolution import Cost
from sim.decisions.plans import GaSettings

Costs = Callable[[np.ndarray], np.ndarray]
"""From a whole generation, with a plan in each row, to the cost of each plan."""


class Plan(list[int]):
    def __init__(self, genes: Iterable[int]) -> None:
        super().__init__(genes)
        self.fitness = Cost()


def evolve(
    costs: Costs, genes: list[int], base_plan: list[int], settings: GaSettings
) -> np.ndarray:
    """The best plan of any generation, followed by the last offspring, which are not yet costed.

    Args:
        genes: The values that a gene may take.
        base_plan: A good rule's plan. All plans have its length. With `settings.seeded`, the first
            generation consists of it and its mutants.
    """

    def mutate(plan: Plan) -> tuple[Plan]:
        plan[random.randrange(len(plan))] = random.choice(genes)
        return (plan,)

    toolbox = base.Toolbox()
    toolbox.register("clone", Plan)
    toolbox.register("mate", _swap_one_gene)
    toolbox.register("mutate", mutate)
    if settings.seeded:
        plans = [Plan(base_plan) for _ in range(settings.population)]
        for plan in plans[1:]:
            mutate(plan)
    else:
        plans = [Plan(random.choices(genes, k=len(base_plan))) for _ in range(settings.population)]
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
