"""Shorten an evolved formula, so that a person can read it."""

import math
from collections.abc import Callable, Iterator

from sim.decisions.expressions import OPERATORS, Tokens, subtree_end
from sim.decisions.program import apply


def fold(tokens: Tokens) -> Tokens:
    """Constant folding, and identities such as x * 1 = x. New constants keep three figures."""
    if len(tokens) == 1:
        return tokens
    operator = tokens[0]
    middle = subtree_end(tokens, 1)
    left = fold(tokens[1:middle])
    right = fold(tokens[middle:])
    if isinstance(left[0], float) and isinstance(right[0], float):
        value = apply(OPERATORS.index(operator), left[0], right[0])
        if math.isfinite(value):
            return (float(f"{value:.3g}"),)
    if left == right:
        if operator == "-":
            return (0.0,)
        if operator == "/":
            return (1.0,)  # also for 0 / 0, since division by zero gives 1
        if operator in ("min", "max"):
            return left
    if (operator, *right) in {("+", 0), ("-", 0), ("*", 1), ("/", 1)}:
        return left
    if (operator, *left) in {("+", 0), ("*", 1)}:
        return right
    return (operator, *left, *right)


def prune(tokens: Tokens, costs: Callable[[list[Tokens]], list[float]], node_cost: float) -> Tokens:
    """Greedily replace an operation with one of its operands, for as long as that pays.

    It minimises a formula's cost plus `node_cost` for each of its nodes. A tie goes to the shorter.
    """
    while True:
        options = list(dict.fromkeys([tokens, fold(tokens), *map(fold, _shortened(tokens))]))
        ranks = {
            option: (cost + node_cost * len(option), len(option))
            for option, cost in zip(options, costs(options), strict=True)
        }
        best = min(options, key=lambda option: ranks[option])
        if len(best) == len(tokens):
            return tokens
        tokens = best


def _shortened(tokens: Tokens) -> Iterator[Tokens]:
    """Every formula in which one operation has given way to its left or its right operand."""
    for start, token in enumerate(tokens):
        if token in OPERATORS:
            middle = subtree_end(tokens, start + 1)
            end = subtree_end(tokens, start)
            yield tokens[:start] + tokens[start + 1 : middle] + tokens[end:]
            yield tokens[:start] + tokens[middle:]
