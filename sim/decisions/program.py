"""Formulas as a list of operations on the rows of a table, which a kernel runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from data.errors import one_of
from sim.decisions.expressions import OPERATORS, Tokens

ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, OVER, AT_LEAST, UNDER, AT_MOST, EQUAL, AND, OR, MIN, MAX = (
    range(len(OPERATORS))
)
_CODES: dict[object, int] = {operator: code for code, operator in enumerate(OPERATORS)}


class Program(NamedTuple):
    """Every variable, constant and result is a row of `table`, with a column for each candidate."""

    operations: np.ndarray  # for each: operator, left row, right row, result row
    table: np.ndarray
    results: np.ndarray  # the row of each formula


def assemble(formulas: Sequence[Tokens], variables: Sequence[str], columns: int) -> Program:
    """A part that occurs several times is worked out once."""
    rows: dict[Any, int] = {name: row for row, name in enumerate(variables)}
    stack, operations, constants = list[int](), list[int](), list[Any]()
    for token in (token for tokens in formulas for token in reversed(tokens)):
        part = (_CODES[token], stack.pop(), stack.pop()) if token in _CODES else token
        if part not in rows:
            rows[part] = len(rows)
            if isinstance(part, tuple):
                operations += *part, rows[part]
            elif isinstance(part, str):
                one_of("variable", variables)(part)
            else:
                constants.append(part)
        stack.append(rows[part])
    table = np.zeros((len(rows), columns))
    for constant in constants:
        table[rows[constant]] = constant
    return Program(np.array(operations, np.uint32).reshape(-1, 4), table, np.array(stack, np.int64))


@kernel(allocates=False)
def execute(operations: np.ndarray, table: np.ndarray, columns: int) -> None:
    for line in operations:
        operator, left, right, result = line[0], table[line[1]], table[line[2]], table[line[3]]
        for column in range(columns):
            result[column] = apply(operator, left[column], right[column])


@inner_kernel
def apply(operator: int, left: float, right: float) -> float:
    if operator == ADD:
        return left + right
    if operator == SUBTRACT:
        return left - right
    if operator == MULTIPLY:
        return left * right
    if operator == DIVIDE:
        return left / right if right else 1.0
    if operator >= MIN:
        return min(left, right) if operator == MIN else max(left, right)
    if operator == POWER:
        return left**right
    if operator >= AND:
        true = (left != 0 and right != 0) if operator == AND else (left != 0 or right != 0)
    elif operator == EQUAL:
        true = left == right
    elif operator >= UNDER:
        true = left < right if operator == UNDER else left <= right
    else:
        true = left > right if operator == OVER else left >= right
    return 1.0 if true else 0.0
