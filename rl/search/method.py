"""The settings that describe a hyper-heuristic, and the short names for them."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, field_validator

from data import InputError, Settings
from data.errors import one_of
from rl.search.accept import (
    GREAT_DELUGE,
    LATE_ACCEPTANCE,
    Acceptance,
    annealing,
    fitted_deluge,
    own_rule,
)
from rl.search.control import ByGain, Controller, LearnedControl
from rl.search.select import SELECTIONS

ACCEPTANCES = ("annealing", "gd", "fitted-gd", "late")
SHIPPED_NETWORK = Path(__file__).with_name("control") / "dqn.safetensors"


class HyperHeuristic(Settings):
    """A choice of four parts: move selection, move acceptance, the moves and the first solution."""

    WORDS: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {},
        **{name: {"selection": name} for name in SELECTIONS},
        **{name: {"acceptance": name} for name in ACCEPTANCES},
        "random-start": {"start": "random"},
    }
    """The settings that each word in a method's name stands for. A problem may add more words."""

    selection: Annotated[str, AfterValidator(one_of("selection", SELECTIONS))] = "weighted"
    """The rule that selects the next kind of move."""

    network: Path | None = None
    """A trained controller for the `dqn` selection, in place of the one that comes with heuray."""

    acceptance: str = "annealing"
    """The rule that accepts or rejects a move, or a Python file that defines `accept`."""

    moves: dict[str, NonNegativeFloat] | None = None
    """The moves to use, each with its frequency under `weighted`. By default, the problem's own."""

    start: Literal["constructed", "random"] = "constructed"
    """Whether the first solution comes from the problem's construction heuristic, or is random."""

    heat: float = Field(default=0.15, gt=0, le=100)
    """Annealing's first temperature, as a multiple of the problem's `heavy_move`."""

    @field_validator("acceptance")
    @classmethod
    def _known_or_file(cls, name: str) -> str:
        return name if name.endswith(".py") else one_of("acceptance", ACCEPTANCES)(name)

    @field_validator("moves")
    @classmethod
    def _drop_unused_moves(cls, shares: dict[str, float] | None) -> dict[str, float] | None:
        if shares is None:
            return None
        if not any(shares.values()):
            raise InputError("at least one move needs a share above zero")
        return {move: share for move, share in shares.items() if share}

    @classmethod
    def named(cls, name: str) -> Self:
        """The method that a name such as `rl1+late` stands for.

        Each part is one of `WORDS`, an acceptance rule's file, or a controller's file. Where two
        parts set the same thing, the later one wins.
        """
        parts: dict[str, Any] = {}
        for word in name.split("+"):
            if word.endswith(".py"):
                parts["acceptance"] = word
            elif word.endswith(".safetensors"):
                parts |= {"selection": "dqn", "network": word}
            else:
                parts |= cls.WORDS[one_of("method", cls.WORDS)(word)]
        return cls(**parts)

    @property
    def inputs(self) -> list[Path]:
        """The user's files that it reads."""
        files = []
        if self.acceptance not in ACCEPTANCES:
            files.append(Path(self.acceptance))
        if self.network:
            files.append(self.network)
        return files

    def acceptance_rule(self) -> Acceptance:
        rules = {
            "annealing": annealing(self.heat),
            "gd": GREAT_DELUGE,
            "fitted-gd": fitted_deluge(self.heat),
            "late": LATE_ACCEPTANCE,
        }
        return rules.get(self.acceptance) or own_rule(Path(self.acceptance))

    def controller(self) -> Controller | None:
        """The controller that the selection calls for, or None if it needs none."""
        if self.selection == "dqn":
            return LearnedControl.read(self.network or SHIPPED_NETWORK)
        return ByGain() if self.selection == "gain" else None
