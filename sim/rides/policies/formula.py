"""A policy that scores each pair of a request and a vehicle by a formula, such as GP evolves."""

from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import field_validator

from data import read_document, write_document
from sim.decisions.expressions import parse
from sim.decisions.formula import FORMAT
from sim.decisions.program import Program, assemble, execute
from sim.rides.policies.scoring import FEATURES, ScoringPolicy

_WORST_SCORE = 1e9


class FormulaPolicy(ScoringPolicy):
    SUFFIX: ClassVar[str] = ".json"

    formula: str
    about: dict[str, Any] = {}  # noqa: RUF012  # JSON that says how it was trained

    @field_validator("formula")
    @classmethod
    def _read_only_features(cls, text: str) -> str:
        assemble([parse(text)], FEATURES, 1)
        return text

    def scores(self, features: np.ndarray, time_s: float) -> np.ndarray:
        """The formula's value for each pair. It is kept finite, and NaN counts as the worst."""
        operations, constants, (result,) = self._program
        table = np.empty((len(constants), features.shape[1]))
        table[: len(FEATURES)] = features
        table[len(FEATURES) :] = constants[len(FEATURES) :]
        execute(operations, table, table.shape[1])
        return np.fmax(np.fmin(table[result], _WORST_SCORE), -_WORST_SCORE)

    def save(self, path: Path) -> None:
        write_document(path, *FORMAT, {"features": FEATURES, **self.model_dump()})

    @classmethod
    def load(cls, path: Path) -> Self:
        document = read_document(path, *FORMAT)
        settings = {key: value for key, value in document.items() if key != "features"}
        return cls.checked(settings, path)

    @cached_property
    def _program(self) -> Program:
        return assemble([parse(self.formula)], FEATURES, 1)
