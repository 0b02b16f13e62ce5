"""A hyper-heuristic as a choice of four parts."""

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


class Method(Settings):
    WORDS: ClassVar[dict[str, dict[str, Any]]] = {
        "default": {},
        **{name: {"selection": name} for name in SELECTIONS},
        **{name: {"acceptance": name} for name in ACCEPTANCES},
        "random-start": {"start": "random"},
    }
    """What each word of a method's name sets. A subclass adds those of its problem."""

    selection: Annotated[str, AfterValidator(one_of("selection", SELECTIONS))] = "weighted"
    network: Path | None = None
    """For the `dqn` selection, in place of the one that comes with heuray."""

    acceptance: str = "annealing"
    """Or a Python file that defines `accept`."""

    moves: dict[str, NonNegativeFloat] | None = None
    """With their shares under the `weighted` selection. By default, the problem's own."""

    start: Literal["constructed", "random"] = "constructed"
    heat: float = Field(default=0.15, gt=0, le=100)
    """Annealing's first temperature, as a share of what a heavy move costs."""

    @field_validator("acceptance")
    @classmethod
    def _known_or_file(cls, name: str) -> str:
        return name if name.endswith(".py") else one_of("acceptance", ACCEPTANCES)(name)

    @field_validator("moves")
    @classmethod
    def _some_move(cls, shares: dict[str, float] | None) -> dict[str, float] | None:
        if shares is not None and not any(shares.values()):
            raise InputError("at least one move needs a share above zero")
        return shares and {move: share for move, share in shares.items() if share}

    @classmethod
    def named(cls, name: str) -> Self:
        """Words joined by +, such as `rl1+late`. Later words win."""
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
        own_acceptance = [] if self.acceptance in ACCEPTANCES else [Path(self.acceptance)]
        return [*own_acceptance, *filter(None, [self.network])]

    def acceptance_rule(self) -> Acceptance:
        rules = {
            "annealing": annealing(self.heat),
            "gd": GREAT_DELUGE,
            "fitted-gd": fitted_deluge(self.heat),
            "late": LATE_ACCEPTANCE,
        }
        return rules.get(self.acceptance) or own_rule(Path(self.acceptance))

    def controller(self) -> Controller | None:
        """What sets the search anew for each stretch, if anything does."""
        if self.selection == "dqn":
            return LearnedControl.read(self.network or SHIPPED_NETWORK)
        return ByGain() if self.selection == "gain" else None
