"""DEAP's trees and their variation. All of it stays on the driver; workers get token tuples."""

import random
from functools import partial
from typing import Any

from deap import algorithms, base, gp, tools

from rl.evolution import Cost
from rl.gp.settings import GpSettings
from sim.terminal.policies.expressions import Tokens

FIRST_DEPTHS, MUTANT_DEPTHS = (2, 4), (0, 2)


class Tree(gp.PrimitiveTree):
    def __init__(self, nodes: Any) -> None:
        super().__init__(nodes)
        self.fitness = Cost()

    def tokens(self) -> Tokens:
        return tuple(node.name if node.arity else node.value for node in self)


def _constant() -> float:
    """From 0.1 to 100 on a log scale, to two figures, which a planner can read."""
    return float(f"{10 ** random.uniform(-1, 2):.2g}")


class Breeder:
    def __init__(self, settings: GpSettings) -> None:
        self._settings = settings
        self._primitives = primitives = gp.PrimitiveSet("score", 0)
        for operator in dict.fromkeys(settings.operators):
            primitives.addPrimitive(max, 2, operator)  # DEAP wants a callable, but never calls it
        for variable in dict.fromkeys(settings.variables):
            primitives.addTerminal(variable, variable)
        for copy in range(1 + len(settings.variables) // 6):
            primitives.addEphemeralConstant(f"constant{copy}", _constant)
        mutate = partial(
            gp.mutUniform, expr=partial(gp.genGrow, min_=MUTANT_DEPTHS[0], max_=MUTANT_DEPTHS[1])
        )
        limited = gp.staticLimit(lambda tree: tree.height, settings.max_depth)
        self._toolbox = base.Toolbox()
        self._toolbox.register("clone", Tree)
        self._toolbox.register("mate", limited(gp.cxOnePoint))
        self._toolbox.register("mutate", limited(lambda tree: mutate(tree, pset=primitives)))

    def first_generation(self) -> list[Tree]:
        size = self._settings.population
        return [Tree(gp.genHalfAndHalf(self._primitives, *FIRST_DEPTHS)) for _ in range(size)]

    def tree(self, tokens: Tokens) -> Tree:
        nodes = self._primitives.mapping
        return Tree(
            nodes[t] if isinstance(t, str) else gp.Terminal(t, False, object) for t in tokens
        )

    def next_generation(self, trees: list[Tree]) -> list[Tree]:
        settings = self._settings
        parents = tools.selTournament(trees, len(trees), settings.tournament)
        rates = settings.crossover, settings.mutation
        children = algorithms.varOr(parents, self._toolbox, len(trees) - 1, *rates)
        return [*tools.selBest(trees, 1), *children]
