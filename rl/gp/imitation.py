"""Evolve short formulas that pick what another policy picked. No episode is played for this."""

import math
import time
from collections.abc import Sequence

import numpy as np

from rl.evolution import seeded_deap
from rl.gp.settings import GpSettings
from rl.gp.simplify import fold, prune
from rl.gp.training import Gp
from rl.gp.trees import Breeder
from rl.survey import Survey
from sim.decisions.expressions import Tokens, parse

SETTINGS: GpSettings = Gp(population=150, generations=40, max_depth=8)
AGREEMENT_PER_NODE = 0.002  # the share of picks that one more node must gain
LEAST_WEIGHT = 0.05  # of a term in the linear fit, as a share of the greatest


def imitations(
    survey: Survey,
    picks: np.ndarray,
    founders: Sequence[Tokens],
    seed: int,
    seconds: float = math.inf,
) -> dict[Tokens, float]:
    """Ever longer formulas, each with the share of `picks` that it matches, which ever rises.

    `picks` has a column of the survey's table for each of its decisions. Breeding ends early
    after `seconds`.
    """
    agreement: dict[Tokens, float] = {}
    end_s = time.perf_counter() + seconds

    def disagreements(formulas: Sequence[Tokens]) -> list[float]:
        for each in formulas:
            if each not in agreement:
                agreement[each] = float(np.mean(survey.picks(each) == picks))
        return [1 - agreement[each] for each in formulas]

    features = survey.layout.features
    disagreements([*((name,) for name in features), *(("-", 0.0, name) for name in features)])
    breeder, simplest = Breeder(SETTINGS, survey), max(agreement, key=agreement.__getitem__)
    with seeded_deap(seed):
        trees = breeder.first_generation([*founders, simplest, _linear_fit(survey, picks)])
        for _ in range(SETTINGS.generations):
            formulas = [fold(breeder.tokens(tree)) for tree in trees]
            for tree, formula, missed in zip(trees, formulas, disagreements(formulas), strict=True):
                tree.fitness.values = (missed + AGREEMENT_PER_NODE * len(formula),)
            trees = breeder.next_generation(trees)
            if time.perf_counter() > end_s:
                break
    best = breeder.tokens(trees[0])
    for node_cost in AGREEMENT_PER_NODE * np.array([1, 4, 16]):
        best = prune(best, disagreements, node_cost)
    return _pareto_front(agreement)


def _linear_fit(survey: Survey, picks: np.ndarray) -> Tokens:
    """The weighted sum of features that best explains the picks, by a conditional logit model.

    That takes a candidate's chance of being picked to be in proportion to exp(-its score).
    """
    from scipy.optimize import minimize  # it takes a while to load, and only this needs it

    names = survey.layout.features
    spreads = np.array([survey.typical_range((name,)) or np.inf for name in names])
    values = np.nan_to_num(survey.table[: len(names)], posinf=0, neginf=0) / spreads[:, None]
    excess = values - np.repeat(values[:, picks], survey.sizes, axis=1)  # over the pick's

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        merits = -weights @ excess
        totals = np.logaddexp.reduceat(merits, survey.starts)
        chances = np.exp(merits - np.repeat(totals, survey.sizes))
        return totals.sum() + weights @ weights / 2, weights - excess @ chances

    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    terms = [
        f"{weight / spread:.2g} * {name}"
        for name, weight, spread in zip(names, weights, spreads, strict=True)
        if abs(weight) > LEAST_WEIGHT * np.abs(weights).max()
    ]
    return parse(" + ".join(terms).replace("+ -", "- ") or "0")


def _pareto_front(agreement: dict[Tokens, float]) -> dict[Tokens, float]:
    front: dict[Tokens, float] = {}
    needed = 0.0
    for formula in sorted(agreement, key=lambda each: (len(each), -agreement[each])):
        if agreement[formula] - AGREEMENT_PER_NODE * len(formula) > needed or not front:
            front[formula] = agreement[formula]
            needed = agreement[formula] - AGREEMENT_PER_NODE * len(formula)
    return front
