"""A formula that scores each candidate, as a policy."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, read_document, write_document
from data.compiled import inner_kernel
from sim.decisions.encoding import Encoding
from sim.decisions.expressions import Tokens, parse, show
from sim.decisions.policy import Policy
from sim.decisions.program import assemble, execute
from sim.decisions.view import Layout, View, lowest, new_view, picker, scorer

FORMAT = ("heuray dispatch formula", 1)


class FormulaRule(NamedTuple):
    decision: View
    operations: np.ndarray
    result: int  # the row of the view's table that holds the scores


@picker.register(FormulaRule)
@inner_kernel
def _pick(formula: FormulaRule) -> int:
    view = formula.decision
    execute(formula.operations, view.table, view.moment[0].candidates)
    return lowest(view, view.table[formula.result])


@scorer.register(FormulaRule)
@inner_kernel
def _score(formula: FormulaRule, candidate: int) -> float:
    return formula.decision.table[formula.result, candidate]


@dataclass(frozen=True)
class Formula(Policy):
    """The open candidate with the lowest score is chosen."""

    SUFFIX: ClassVar[str] = ".json"

    tokens: Tokens
    columns: tuple[str, ...] = ()  # the features of the problem that it was made for
    encoding: Encoding | None = None  # of an ordinary Gymnasium environment

    def __str__(self) -> str:
        return show(self.tokens)

    @classmethod
    def parse(cls, text: str, columns: tuple[str, ...] = ()) -> Self:
        """From text such as `"empty_s + 0.7 * truck_wait_s"`."""
        return cls(parse(text), columns)

    def compiled(self, layout: Layout) -> FormulaRule:
        program = assemble([self.tokens], layout.variables, layout.most_candidates)
        view = new_view(layout, program.table, self.tokens)
        return FormulaRule(view, program.operations, int(program.results[0]))

    def reads(self, name: str) -> bool:
        return name in self.tokens

    def scores(self, parameters: FormulaRule) -> np.ndarray:
        return parameters.decision.table[parameters.result]

    def save(self, path: Path) -> None:
        encoding = {"encoding": self.encoding.model_dump()} if self.encoding else {}
        write_document(path, *FORMAT, {"formula": str(self), "features": self.columns, **encoding})

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path, *FORMAT)
        stored = document.get("encoding")
        match {"features": []} | document:
            case {"formula": str(text), "features": list(columns)}:
                try:
                    encoding = Encoding.checked(stored, "encoding") if stored else None
                    return cls(parse(text), tuple(map(str, columns)), encoding)
                except InputError as error:
                    raise InputError(f"{path}: {error}") from None
        raise InputError(f'{path}: it needs a "formula" text, and any "features" as a list')
