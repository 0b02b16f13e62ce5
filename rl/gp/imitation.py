"""Evolve short formulas that pick what another policy picked. No episode is played for this."""

from collections.abc import Sequence

import numpy as np

from rl.evolution import seeded_deap
from rl.gp.settings import GpSettings
from rl.gp.simplify import fold, prune
from rl.gp.training import Gp
from rl.gp.trees import Breeder
from rl.survey import Survey
from sim.decisions.expressions import Tokens

SETTINGS: GpSettings = Gp(population=150, generations=40, max_depth=8)
AGREEMENT_PER_NODE = 0.002  # the share of picks that one more node must gain


def imitations(
    survey: Survey, picks: np.ndarray, founders: Sequence[Tokens], seed: int
) -> dict[Tokens, float]:
    """Ever longer formulas, each with the share of `picks` that it matches, which ever rises.

    `picks` has a column of the survey's table for each of its decisions.
    """
    agreement: dict[Tokens, float] = {}

    def disagreements(formulas: Sequence[Tokens]) -> list[float]:
        for each in formulas:
            if each not in agreement:
                agreement[each] = float(np.mean(survey.picks(each) == picks))
        return [1 - agreement[each] for each in formulas]

    features = survey.layout.features
    disagreements([*((name,) for name in features), *(("-", 0.0, name) for name in features)])
    breeder, simplest = Breeder(SETTINGS, survey), max(agreement, key=agreement.__getitem__)
    with seeded_deap(seed):
        trees = breeder.first_generation([*founders, simplest])
        for _ in range(SETTINGS.generations):
            formulas = [fold(breeder.tokens(tree)) for tree in trees]
            for tree, formula, missed in zip(trees, formulas, disagreements(formulas), strict=True):
                tree.fitness.values = (missed + AGREEMENT_PER_NODE * len(formula),)
            trees = breeder.next_generation(trees)
    best = breeder.tokens(trees[0])
    for node_cost in AGREEMENT_PER_NODE * np.array([1, 4, 16]):
        best = prune(best, disagreements, node_cost)
    return _pareto_front(agreement)


def _pareto_front(agreement: dict[Tokens, float]) -> dict[Tokens, float]:
    front: dict[Tokens, float] = {}
    needed = 0.0
    for formula in sorted(agreement, key=lambda each: (len(each), -agreement[each])):
        if agreement[formula] - AGREEMENT_PER_NODE * len(formula) > needed or not front:
            front[formula] = agreement[formula]
            needed = agreement[formula] - AGREEMENT_PER_NODE * len(formula)
    return front
