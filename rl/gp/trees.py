"""Breed formulas as DEAP's trees. The trees stay on the driver, and workers get plain tokens.

Besides the usual subtree crossover and subtree mutation, there is a gentler mutation, called a
refinement. A random subtree usually ruins a good formula, because its values have the wrong scale.
A refinement uses the survey to make a change whose effect is small enough to have a chance.
"""

import random
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from deap import algorithms, base, gp

from rl.evolution import Cost
from rl.gp.settings import GpSettings
from rl.survey import Survey
from sim.decisions.expressions import OPERATORS, Tokens, parse, subtree_end

FIRST_DEPTHS = (2, 4)  # the least and greatest depth of a random tree in the first generation
MUTANT_DEPTHS = (0, 2)  # the same for a subtree that a mutation grows
FOUNDERS_SHARE = 0.6  # of the first generation grows from given formulas, where there are any
VARIABLES_PER_CONSTANT = 6  # among the terminals from which a random leaf is drawn

# A refinement tries these in turn, each with its chance, and otherwise adds a term.
CHANGE_CONSTANT_CHANCE = 0.4
NARROW_CONDITION_CHANCE = 0.3

_PRIMITIVES: dict[str | float, gp.Primitive] = {
    name: gp.Primitive(name, [object, object], object) for name in OPERATORS
}


class Tree(gp.PrimitiveTree):
    """A formula with its fitness. Like `Tokens`, it lists its nodes in prefix order."""

    def __init__(self, nodes: Iterable[gp.Primitive | gp.Terminal]) -> None:
        super().__init__(nodes)
        self.fitness = Cost()

    def __deepcopy__(self, memo: object) -> "Tree":
        """A shallow copy will do, as nodes never change. DEAP copies every parent, so it counts."""
        return Tree(self)

    def is_deeper(self, depth: int) -> bool:
        # Each level takes at least two nodes, so a short tree needs no walk to find its height.
        return len(self) > 2 * depth and self.height > depth

    @classmethod
    def of(cls, tokens: Tokens) -> "Tree":
        return cls(_PRIMITIVES.get(token) or gp.Terminal(token, False, object) for token in tokens)

    def tokens(self) -> Tokens:
        return tuple(node.name if node.arity else node.value for node in self)


def _rounded(value: float) -> float:
    """To two significant figures, which a person can read."""
    return float(f"{value:.2g}")


def _constant() -> float:
    """A random constant, log-uniform from 0.1 to 100."""
    return _rounded(10 ** random.uniform(-1, 2))


class Breeder:
    """Makes each generation from the last. It draws from Python's generator; see `seeded_deap`."""

    def __init__(self, settings: GpSettings, survey: Survey) -> None:
        self._settings = settings
        self._survey = survey
        # A variable is one leaf of a tree, though the user may have defined it as a whole formula.
        variables = dict.fromkeys(settings.variables or survey.layout.features)
        self._definitions: dict[str | float, Tokens] = {name: parse(name) for name in variables}

        primitives = gp.PrimitiveSet("score", 0)
        for operator in dict.fromkeys(settings.operators):
            primitives.addPrimitive(max, 2, operator)  # DEAP wants a callable, but never calls it
        for variable in variables:
            primitives.addTerminal(variable, variable)
        for copy in range(1 + len(variables) // VARIABLES_PER_CONSTANT):
            primitives.addEphemeralConstant(f"constant{copy}", _constant)
        self._primitives = primitives

        self._grow = partial(gp.genGrow, min_=MUTANT_DEPTHS[0], max_=MUTANT_DEPTHS[1])
        # A child that is too deep is replaced by one of its parents.
        limit_depth = gp.staticLimit(lambda tree: tree.is_deeper(settings.max_depth), False)
        self._toolbox = base.Toolbox()
        self._toolbox.register("clone", Tree)
        self._toolbox.register("mate", limit_depth(gp.cxOnePoint))
        self._toolbox.register("mutate", limit_depth(self._mutated))

    def tokens(self, tree: Tree) -> Tokens:
        """The tree as a formula that can be played."""
        return self._expanded(tree.tokens())

    def first_generation(self, founders: Sequence[Tokens] = ()) -> list[Tree]:
        """The founders, refinements of them, and random trees by ramped half-and-half."""
        size = self._settings.population
        trees = [Tree.of(each) for each in founders]
        while founders and len(trees) < FOUNDERS_SHARE * size:
            trees.append(self._refined(random.choice(trees)))
        while len(trees) < size:
            trees.append(Tree(gp.genHalfAndHalf(self._primitives, *FIRST_DEPTHS)))
        return trees

    def next_generation(self, trees: list[Tree]) -> list[Tree]:
        """The best tree unchanged, and children of parents that won a tournament."""
        settings = self._settings
        merits = np.fmax([tree.fitness.wvalues[0] for tree in trees], -np.inf)  # NaN loses
        draws = [random.randrange(len(trees)) for _ in range(len(trees) * settings.tournament)]
        tournaments = np.reshape(draws, (len(trees), settings.tournament))
        winners = tournaments[range(len(trees)), merits[tournaments].argmax(axis=1)]
        parents = [trees[index] for index in winners]
        children = algorithms.varOr(
            parents, self._toolbox, settings.population - 1, settings.crossover, settings.mutation
        )
        return [trees[merits.argmax()], *children]

    def _expanded(self, tokens: Tokens) -> Tokens:
        """With each variable replaced by its definition."""
        return tuple(part for token in tokens for part in self._definitions.get(token, (token,)))

    def _mutated(self, tree: Tree) -> tuple[Tree]:
        if self._settings.refinement and random.random() < self._settings.refinement:
            return (self._refined(tree),)
        return gp.mutUniform(tree, self._grow, self._primitives)

    def _refined(self, tree: Tree) -> Tree:
        """A copy with one constant rescaled, one condition narrowed, or one term added."""
        tokens = tree.tokens()
        constants = [index for index, token in enumerate(tokens) if isinstance(token, float)]
        if constants and random.random() < CHANGE_CONSTANT_CHANCE:
            index = random.choice(constants)
            changed = _rounded(float(tokens[index]) * random.lognormvariate(0, 0.4))
            return Tree.of((*tokens[:index], changed, *tokens[index + 1 :]))
        conditions = [index for index, token in enumerate(tokens) if token in (">", "<=")]
        if conditions and random.random() < NARROW_CONDITION_CHANCE:
            # Conditions give 1 or 0, so a product of two holds only where both do.
            start = random.choice(conditions)
            return Tree.of((*tokens[:start], "*", *self._condition(tokens), *tokens[start:]))
        return Tree.of(self._with_term_added(tokens))

    def _with_term_added(self, tokens: Tokens) -> Tokens:
        """Turn the whole formula, or one subtree, into `subtree + weight * term`, or its minus.

        The term is a condition or a small random tree. The weight is drawn so that the term varies
        between a decision's candidates by a modest multiple of what the subtree does.
        """
        start = random.choice([0, random.randrange(len(tokens))])
        end = subtree_end(tokens, start)
        subtree = tokens[start:end]
        subtree_range = self._survey.typical_range(self._expanded(subtree)) or 1.0
        if random.random() < 0.5:
            term = self._condition(tokens)
            weight = subtree_range * 10 ** random.uniform(-1, 0.7)
        else:
            term = Tree(gp.genGrow(self._primitives, 0, 1)).tokens()
            term_range = self._survey.typical_range(self._expanded(term)) or subtree_range
            weight = subtree_range / term_range * 10 ** random.uniform(-1.2, 0.3)
        extended = (random.choice("+-"), *subtree, "*", _rounded(weight), *term)
        return (*tokens[:start], *extended, *tokens[end:])

    def _condition(self, tokens: Tokens) -> Tokens:
        """A random test of one variable: that it is above a value, below one, or between two.

        The values are ones that the variable has for candidates which the formula picks, so the
        test is likely to change some picks. It favours variables that the formula already uses.
        """
        used = [token for token in tokens if token in self._definitions]
        if used and random.random() < 0.5:
            name = random.choice(used)
        else:
            name = random.choice(list(self._definitions))
        picks = self._survey.picks(self._expanded(tokens))
        values = self._survey.values(self._definitions[name])[picks]
        limits = random.choices(np.nan_to_num(values, posinf=0, neginf=0), k=2)
        low, high = sorted(_rounded(limit) for limit in limits)
        above = (">", name, low)
        below = ("<=", name, high)
        between = ("*", *above, *below)
        return random.choice([above, below, between, between])
