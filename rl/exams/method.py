"""A hyper-heuristic as a choice of four parts."""

from inspect import isfunction
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, NonNegativeFloat, field_validator

from data import InputError, Settings
from data.errors import one_of
from data.user_code import load_user_code
from rl.exams.acceptances import GREAT_DELUGE, LATE_ACCEPTANCE, annealing
from rl.exams.parts import Acceptance
from rl.exams.selections import SELECTIONS
from sim.exams.moves import MOVES

STRONG_MOVES = {"eject": 60.0, "kempe": 38.0, "swap": 1.5, "periods": 0.5}
PAPER_MOVES = dict.fromkeys(MOVES[:4], 1.0)
ACCEPTANCES = ("annealing", "gd", "late")
OWN_MEMORY = 100_000  # cells after the scale, for a user's rule

_PAPER: dict[str, Any] = {"acceptance": "gd", "moves": PAPER_MOVES, "start": "random"}
_WORDS: dict[str, dict[str, Any]] = {
    "default": {},
    **{f"{name}-gd": {"selection": name, **_PAPER} for name in ("rl1", "rl2", "rl3", "sr")},
    **{name: {"selection": name} for name in SELECTIONS},
    **{name: {"acceptance": name} for name in ACCEPTANCES},
    "strong-moves": {"moves": STRONG_MOVES},
    "paper-moves": {"moves": PAPER_MOVES},
    "all-moves": {"moves": STRONG_MOVES | PAPER_MOVES},
    "saturation-start": {"start": "saturation"},
    "random-start": {"start": "random"},
}


class Method(Settings):
    """The defaults are the best combination measured."""

    selection: Annotated[str, AfterValidator(one_of("selection", SELECTIONS))] = "weighted"
    acceptance: str = "annealing"
    """Or a Python file that defines `accept`."""

    moves: dict[Annotated[str, AfterValidator(one_of("move", MOVES))], NonNegativeFloat] = Field(
        default=STRONG_MOVES
    )
    """With their shares under the `weighted` selection."""

    start: Literal["saturation", "random"] = "saturation"
    heat: float = Field(default=0.15, gt=0, le=100)
    """Annealing's first temperature, as a share of what moving a heavy exam costs."""

    @field_validator("acceptance")
    @classmethod
    def _known_or_file(cls, name: str) -> str:
        return name if name.endswith(".py") else one_of("acceptance", ACCEPTANCES)(name)

    @field_validator("moves")
    @classmethod
    def _some_move(cls, shares: dict[str, float]) -> dict[str, float]:
        if not any(shares.values()):
            raise InputError("at least one move needs a share above zero")
        return {move: share for move, share in shares.items() if share}

    @classmethod
    def named(cls, name: str) -> Self:
        """Words joined by +, such as `rl1-gd+saturation-start`. Later words win."""
        parts: dict[str, Any] = {}
        for word in name.split("+"):
            parts |= (
                {"acceptance": word}
                if word.endswith(".py")
                else _WORDS[one_of("method", _WORDS)(word)]
            )
        return cls(**parts)

    @property
    def inputs(self) -> list[Path]:
        return [] if self.acceptance in ACCEPTANCES else [Path(self.acceptance)]

    def acceptance_rule(self) -> Acceptance:
        for path in self.inputs:
            if not isfunction(accept := load_user_code(path, "accept")):
                raise InputError(f"{path}: accept must be a plain function")
            return Acceptance(lambda scale: np.append(scale, np.zeros(OWN_MEMORY)), accept)
        return {"annealing": annealing(self.heat), "gd": GREAT_DELUGE, "late": LATE_ACCEPTANCE}[
            self.acceptance
        ]
