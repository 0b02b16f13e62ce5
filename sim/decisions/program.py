"""Turn formulas into a program that one compiled kernel can run, whatever the formulas are.

Compiling each formula with numba would take far too long for genetic programming. So a formula
becomes three-address code over the rows of a table, which has a column for each candidate. With
the variables a and b in rows 0 and 1, `a + 2 * b` becomes:

    row 2 holds the constant 2
    row 3 = row 2 * row 1
    row 4 = row 0 + row 3
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from data.errors import one_of
from sim.decisions.expressions import OPERATORS, Tokens

# The operators' codes, in the order of `OPERATORS`. `apply` relies on this order.
ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, OVER, AT_LEAST, UNDER, AT_MOST, EQUAL, AND, OR, MIN, MAX = (
    range(len(OPERATORS))
)
_CODES: dict[str | float, int] = {operator: code for code, operator in enumerate(OPERATORS)}

_Term = str | float | tuple[int, int, int]
"""What a row holds: a variable, a constant, or an operator's code with its operands' rows."""


class Program(NamedTuple):
    """Every variable, constant and result is a row of `table`, with a column for each candidate."""

    operations: np.ndarray  # for each: operator, left row, right row, result row
    table: np.ndarray  # the caller fills the first rows, which are the variables
    results: np.ndarray  # the row of each formula's value


def assemble(formulas: Sequence[Tokens], variables: Sequence[str], columns: int) -> Program:
    """One program for all the formulas, in which a repeated subexpression is computed only once."""
    rows: dict[_Term, int] = {name: row for row, name in enumerate(variables)}
    operations: list[int] = []
    constants: list[float] = []
    # Read backwards, prefix notation gives an operator after both of its operands. Their rows wait
    # on this stack, and each formula leaves its result there.
    stack: list[int] = []
    for tokens in formulas:
        for token in reversed(tokens):
            term = (_CODES[token], stack.pop(), stack.pop()) if token in _CODES else token
            if term not in rows:
                rows[term] = len(rows)
                if isinstance(term, tuple):
                    operations += *term, rows[term]
                elif isinstance(term, str):
                    one_of("variable", variables)(term)  # raises, since it is none of them
                else:
                    constants.append(term)
            stack.append(rows[term])
    table = np.zeros((len(rows), columns))
    for constant in constants:
        table[rows[constant]] = constant
    return Program(np.array(operations, np.uint32).reshape(-1, 4), table, np.array(stack, np.int64))


@kernel(allocates=False)
def execute(operations: np.ndarray, table: np.ndarray, columns: int) -> None:
    """Run a program on the first `columns` candidates of its table."""
    for line in operations:
        operator, left, right, result = line[0], table[line[1]], table[line[2]], table[line[3]]
        for column in range(columns):
            result[column] = apply(operator, left[column], right[column])


@inner_kernel
def apply(operator: int, left: float, right: float) -> float:
    """One operation. Division by zero gives 1, and comparisons and logic give 1 or 0."""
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
        holds = (left != 0 and right != 0) if operator == AND else (left != 0 or right != 0)
    elif operator == EQUAL:
        holds = left == right
    elif operator >= UNDER:
        holds = left < right if operator == UNDER else left <= right
    else:
        holds = left > right if operator == OVER else left >= right
    return 1.0 if holds else 0.0
