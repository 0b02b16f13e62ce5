"""A formula that scores each queue, run as a list of operations inside the simulator."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, read_document, write_document
from data.compiled import inner_kernel, kernel
from sim.terminal.episodes import rule
from sim.terminal.features import FEATURES, describe_all
from sim.terminal.model import Terminal
from sim.terminal.policies.base import Policy
from sim.terminal.policies.expressions import OPERATORS, VARIABLES, Tokens, parse, show
from sim.terminal.policies.mch import Mch
from sim.terminal.state import NONE, State, remaining

FORMAT, FORMAT_VERSION = "heuray dispatch formula", 1
ADD, SUBTRACT, MULTIPLY, DIVIDE, OVER, AT_LEAST, UNDER, AT_MOST, AND, OR, MIN, MAX = range(
    len(OPERATORS)
)


class FormulaRule(NamedTuple):
    """Every variable, constant and result is one row of `table`, with a column for each crane."""

    program: np.ndarray  # for each operation: operator, left row, right row, result row
    table: np.ndarray
    result: int


@rule.register(FormulaRule)
@inner_kernel
def _choose(formula: FormulaRule, terminal: Terminal, state: State) -> int:
    describe_all(terminal, state, formula.table)
    run_program(formula.program, formula.table)
    scores, best = formula.table[formula.result], NONE
    for crane in range(len(scores)):
        if remaining(terminal, state, crane) and (
            best == NONE or scores[crane] < scores[best] or np.isnan(scores[best])
        ):
            best = crane
    return best


@kernel(allocates=False)
def run_program(program: np.ndarray, table: np.ndarray) -> None:
    for line in program:
        left, right, result = table[line[1]], table[line[2]], table[line[3]]
        for crane in range(len(result)):
            result[crane] = apply(line[0], left[crane], right[crane])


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
    if operator >= AND:
        true = (left != 0 and right != 0) if operator == AND else (left != 0 or right != 0)
    elif operator >= UNDER:
        true = left < right if operator == UNDER else left <= right
    else:
        true = left > right if operator == OVER else left >= right
    return 1.0 if true else 0.0


@dataclass(frozen=True)
class Formula(Policy):
    """The open queue with the lowest score is chosen."""

    SUFFIX: ClassVar[str] = ".json"

    tokens: Tokens
    mch: Mch | None = None  # tuned for the terminal at hand; it gives `priority` and `limit`

    def __str__(self) -> str:
        return show(self.tokens)

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(parse(text))

    @property
    def needs_mch(self) -> bool:
        return "priority" in self.tokens or "limit" in self.tokens

    def with_mch(self, mch: Mch) -> Self:
        return replace(self, mch=mch)

    def compiled(self, terminal: Terminal) -> FormulaRule:
        table = np.zeros((len(VARIABLES) + len(self.tokens), terminal.cranes))
        if self.needs_mch:
            if self.mch is None:
                raise ValueError("this formula reads mch's parameters: call with_mch first")
            table[len(FEATURES)], table[len(FEATURES) + 1] = self.mch.priorities, self.mch.limit
        program: list[tuple[int, ...]] = []
        stack: list[int] = []
        for row, token in enumerate(reversed(self.tokens), len(VARIABLES)):
            if token in OPERATORS:
                program.append((OPERATORS.index(token), stack.pop(), stack.pop(), row))
            elif not isinstance(token, str):
                table[row] = token
            stack.append(VARIABLES.index(token) if token in VARIABLES else row)
        return FormulaRule(np.array(program, np.uint32).reshape(-1, 4), table, stack.pop())

    def scores(self, parameters: FormulaRule) -> np.ndarray:
        return parameters.table[parameters.result]

    def save(self, path: Path) -> None:
        write_document(path, FORMAT, FORMAT_VERSION, {"formula": str(self)})

    @classmethod
    def load(cls, path: Path) -> Self:
        text = read_document(path, FORMAT, FORMAT_VERSION).get("formula")
        if not isinstance(text, str):
            raise InputError(f'{path}: there is no "formula" text')
        try:
            return cls.parse(text)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
