"""Cut an evolved formula down to what earns its place."""

import math
from collections.abc import Callable, Iterator

from sim.decisions.expressions import OPERATORS, Tokens, subtree_end
from sim.decisions.program import apply


def fold(tokens: Tokens) -> Tokens:
    """Work out operations on constants, and drop those that change nothing."""
    if len(tokens) == 1:
        return tokens
    operator, middle = tokens[0], subtree_end(tokens, 1)
    left, right = fold(tokens[1:middle]), fold(tokens[middle:])
    if isinstance(left[0], float) and isinstance(right[0], float):
        value = apply(OPERATORS.index(operator), left[0], right[0])
        if math.isfinite(value):
            return (float(f"{value:.3g}"),)
    if left == right and (
        same := {"-": (0.0,), "/": (1.0,), "min": left, "max": left}.get(str(operator))
    ):
        return same
    if (operator, *right) in {("+", 0), ("-", 0), ("*", 1), ("/", 1)}:
        return left
    if (operator, *left) in {("+", 0), ("*", 1)}:
        return right
    return (operator, *left, *right)


def prune(tokens: Tokens, costs: Callable[[list[Tokens]], list[float]], node_cost: float) -> Tokens:
    """Replace operations by one of their operands while a node saved is worth what it loses."""
    while True:
        options = list(dict.fromkeys([tokens, fold(tokens), *map(fold, _shortened(tokens))]))
        totals = [c + node_cost * len(o) for c, o in zip(costs(options), options, strict=True)]
        best = min(zip(totals, options, strict=True), key=lambda pair: (pair[0], len(pair[1])))[1]
        if len(best) == len(tokens):
            return tokens
        tokens = best


def _shortened(tokens: Tokens) -> Iterator[Tokens]:
    for start, token in enumerate(tokens):
        if token in OPERATORS:
            middle, end = subtree_end(tokens, start + 1), subtree_end(tokens, start)
            yield tokens[:start] + tokens[start + 1 : middle] + tokens[end:]
            yield tokens[:start] + tokens[middle:]
