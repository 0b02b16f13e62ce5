"""What a Q-network sees, what it may do, and its layers."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from data import Settings
from sim.decisions.plans import MAX_VISION, GaSettings


class QNetworkSpec(Settings):
    """Features and heuristics are the problem's names or formulas. Left empty, they are all of
    the problem's own."""

    # `set` scores each candidate with shared weights, and gives an action the score of the
    # candidate that it picks. `flat` takes all candidates in at once, so their number is fixed.
    shape: Literal["set", "flat"] = "set"
    features: tuple[str, ...] = ()
    input_range: PositiveFloat = 2.0  # features are scaled to plus or minus this
    hints: tuple[str, ...] = ()  # heuristics whose order of the candidates is an input
    heuristics: tuple[str, ...] = ()  # those that are actions
    visions: tuple[Annotated[int, Field(ge=2, le=MAX_VISION)], ...] = ()  # one GA action for each
    queues: bool = False  # whether each candidate is an action
    hidden: tuple[PositiveInt, PositiveInt] = (64, 64)
    dueling: bool = True
    masked: bool = True  # whether closed candidates are hidden from it while it learns
    ga: GaSettings = GaSettings()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.visions and not self.queues:
            raise ValueError(
                "visions need queues = true: a plan's steps are learnt as such actions"
            )
        if not self.masked and self.shape == "set":
            raise ValueError("only a flat network can do without the mask")
        return self

    @property
    def inputs(self) -> int:
        """For each candidate."""
        return len(self.features) + len(self.hints)

    @property
    def width(self) -> int:
        """Of a candidate's row in an observation: its inputs, a flag for each heuristic that
        picks it, and a flag that it is open."""
        return self.inputs + len(self.heuristics) + 1

    @property
    def first_candidate(self) -> int:
        """Among the actions, which are the heuristics, the GAs, and then the candidates."""
        return len(self.heuristics) + len(self.visions)

    def actions(self, candidates: int) -> list[str]:
        queues = [f"queue-{number + 1}" for number in range(candidates if self.queues else 0)]
        return [*self.heuristics, *(f"ga-{vision}" for vision in self.visions), *queues]

    def layer_sizes(self, candidates: int) -> dict[str, tuple[int, int]]:
        """Inputs and outputs of each layer. The head's last output is the dueling state value."""
        first, second = self.hidden
        if self.shape == "flat":
            inputs, outputs, context = candidates * self.inputs, len(self.actions(candidates)), {}
        else:
            inputs, outputs = self.inputs, 1 + len(self.visions)
            context = {"context": (first, second)}
        head = second, outputs + 1
        return {"first": (inputs, first), "second": (first, second), "head": head} | context


class Scale(NamedTuple):
    """It takes `centre` to 0. Beyond `spread` from there, values are cut off or squeezed."""

    centre: float
    spread: float
    clips: bool = False


class Context(Settings):
    """What a network keeps of its problem, so that its file runs without that."""

    columns: tuple[str, ...] = ()  # the problem's features
    rules: Mapping[str, str] = {}  # the formulas behind the names of heuristics
    leads: Mapping[str, PositiveFloat] = {}  # by hint: how far its best score is usually ahead
    scales: Mapping[str, Scale] = {}  # by feature; the problem's ranges stand in for missing ones
