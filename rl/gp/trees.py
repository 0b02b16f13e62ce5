"""DEAP's trees and their variation. All of it stays on the driver; workers get token tuples."""

import random
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from deap import algorithms, base, gp

from rl.evolution import Cost
from rl.gp.settings import GpSettings
from rl.survey import Survey
from sim.decisions.expressions import OPERATORS, Tokens, parse, subtree_end

FIRST_DEPTHS, MUTANT_DEPTHS = (2, 4), (0, 2)
FOUNDERS_SHARE = 0.6  # of the first generation grows from given formulas, where there are any
_PRIMITIVES = {name: gp.Primitive(name, [object, object], object) for name in OPERATORS}


class Tree(gp.PrimitiveTree):
    def __init__(self, nodes: Any) -> None:
        super().__init__(nodes)
        self.fitness = Cost()

    def __deepcopy__(self, memo: Any) -> "Tree":
        """DEAP copies each parent in case its child is too deep. Nodes never change."""
        return Tree(self)

    def is_deeper(self, depth: int) -> bool:
        return len(self) > 2 * depth and self.height > depth  # each level takes two nodes

    @classmethod
    def of(cls, tokens: Tokens) -> "Tree":
        return cls(_PRIMITIVES.get(t) or gp.Terminal(t, False, object) for t in tokens)  # type: ignore[arg-type]

    def tokens(self) -> Tokens:
        return tuple(node.name if node.arity else node.value for node in self)


def _rounded(value: float) -> float:
    """To two figures, which a person can read."""
    return float(f"{value:.2g}")


def _constant() -> float:
    return _rounded(10 ** random.uniform(-1, 2))


class Breeder:
    def __init__(self, settings: GpSettings, survey: Survey) -> None:
        self._settings, self._survey = settings, survey
        variables = dict.fromkeys(settings.variables or survey.layout.features)
        self._parts = {variable: parse(variable) for variable in variables}
        self._primitives = primitives = gp.PrimitiveSet("score", 0)
        for operator in dict.fromkeys(settings.operators):
            primitives.addPrimitive(max, 2, operator)  # DEAP wants a callable, but never calls it
        for variable in variables:
            primitives.addTerminal(variable, variable)
        for copy in range(1 + len(variables) // 6):
            primitives.addEphemeralConstant(f"constant{copy}", _constant)
        self._grow = partial(gp.genGrow, min_=MUTANT_DEPTHS[0], max_=MUTANT_DEPTHS[1])
        limited = gp.staticLimit(lambda tree: tree.is_deeper(settings.max_depth), False)
        self._toolbox = base.Toolbox()
        self._toolbox.register("clone", Tree)
        self._toolbox.register("mate", limited(gp.cxOnePoint))
        self._toolbox.register("mutate", limited(self._mutated))

    def tokens(self, tree: Tree) -> Tokens:
        """With the variables that are formulas written out."""
        return tuple(part for t in tree.tokens() for part in self._parts.get(t, (t,)))  # type: ignore[arg-type]

    def first_generation(self, founders: Sequence[Tokens] = ()) -> list[Tree]:
        size, trees = self._settings.population, [Tree.of(each) for each in founders]
        while founders and len(trees) < FOUNDERS_SHARE * size:
            trees.append(self._refined(Tree(random.choice(trees))))
        while len(trees) < size:
            trees.append(Tree(gp.genHalfAndHalf(self._primitives, *FIRST_DEPTHS)))
        return trees

    def next_generation(self, trees: list[Tree]) -> list[Tree]:
        settings = self._settings
        merits = np.fmax([tree.fitness.wvalues[0] for tree in trees], -np.inf)  # NaN loses
        draws = [random.randrange(len(trees)) for _ in range(len(trees) * settings.tournament)]
        rivals = np.reshape(draws, (len(trees), -1))
        parents = [trees[n] for n in rivals[range(len(trees)), merits[rivals].argmax(axis=1)]]
        rates = settings.crossover, settings.mutation
        children = algorithms.varOr(parents, self._toolbox, settings.population - 1, *rates)
        return [trees[merits.argmax()], *children]

    def _mutated(self, tree: Tree) -> tuple[Tree]:
        if self._settings.refinement and random.random() < self._settings.refinement:
            return (self._refined(tree),)
        return gp.mutUniform(tree, self._grow, self._primitives)

    def _refined(self, tree: Tree) -> Tree:
        tokens = tree.tokens()
        constants = [index for index, token in enumerate(tokens) if isinstance(token, float)]
        if constants and random.random() < 0.4:
            index = random.choice(constants)
            changed = _rounded(float(tokens[index]) * random.lognormvariate(0, 0.4))
            return Tree.of((*tokens[:index], changed, *tokens[index + 1 :]))
        conditions = [index for index, token in enumerate(tokens) if token in (">", "<=")]
        if conditions and random.random() < 0.3:  # it then holds in fewer cases
            start = random.choice(conditions)
            return Tree.of((*tokens[:start], "*", *self._condition(tokens), *tokens[start:]))
        start = random.choice([0, random.randrange(len(tokens))])
        end = subtree_end(tokens, start)
        own = self._survey.contrast(self.tokens(Tree.of(tokens[start:end]))) or 1.0
        if random.random() < 0.5:
            term, weight = self._condition(tokens), own * 10 ** random.uniform(-1, 0.7)
        else:
            term = Tree(gp.genGrow(self._primitives, 0, 1)).tokens()
            other = self._survey.contrast(self.tokens(Tree.of(term))) or own
            weight = own / other * 10 ** random.uniform(-1.2, 0.3)
        added = (random.choice("+-"), *tokens[start:end], "*", _rounded(weight), *term)
        return Tree.of((*tokens[:start], *added, *tokens[end:]))

    def _condition(self, tokens: Tokens) -> Tokens:
        """A bound or a band on a variable, among the values that it has where the formula picks."""
        used = [token for token in tokens if token in self._parts]
        name = str(random.choice(used if used and random.random() < 0.5 else list(self._parts)))
        values = self._survey.values(self._parts[name])[
            self._survey.picks(self.tokens(Tree.of(tokens)))
        ]
        low, high = sorted(
            map(_rounded, random.choices(np.nan_to_num(values, posinf=0, neginf=0), k=2))
        )
        above, below = (">", name, low), ("<=", name, high)
        return random.choice([above, below, ("*", *above, *below), ("*", *above, *below)])
