"""The description of a Q-network: its inputs, its actions and its layers."""

from collections.abc import Mapping
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from data import Settings
from sim.decisions.encoding import Encoding
from sim.decisions.plans import MAX_VISION, GaSettings


class QNetworkSpec(Settings):
    """The keys under a learner's `network`. They are also stored in the network's file.

    A network's actions are numbered in this order: follow one of the `heuristics`, call the genetic
    algorithm (GA) with one of the `visions`, or, with `queues`, pick a candidate directly.
    """

    shape: Literal["set", "flat"] = "set"
    """A `set` network scores each candidate with the same weights, so it serves any number of them.
    An action gets the score of the candidate that it picks. A `flat` network reads all candidates
    as one vector and has an output for each action, so their number is fixed."""

    features: tuple[str, ...] = ()
    """Its inputs for each candidate, as names or formulas. By default, all the problem's own."""

    input_range: PositiveFloat = 2.0
    """Features are scaled to about plus or minus this."""

    hints: tuple[str, ...] = ()
    """Rules whose opinion of each candidate is a further input, as names or formulas."""

    heuristics: tuple[str, ...] = ()
    """Rules that are actions, as names or formulas. Without `queues`, the default is all rules."""

    visions: tuple[Annotated[int, Field(ge=2, le=MAX_VISION)], ...] = ()
    """Planning horizons. For each, an action has the GA plan that many decisions."""

    queues: bool = False
    """Whether each candidate is an action. On the terminal, the candidates are work queues."""

    hidden: tuple[PositiveInt, PositiveInt] = (64, 64)
    """The sizes of the two hidden layers."""

    dueling: bool = True
    """Whether it learns the state's value apart from the actions' advantages."""

    masked: bool = True
    """Whether closed candidates are ruled out in training. Otherwise trying one is penalised."""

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
        """The number of inputs for each candidate."""
        return len(self.features) + len(self.hints)

    @property
    def width(self) -> int:
        """The length of a candidate's row in an observation, which `observation` describes."""
        return self.inputs + len(self.heuristics) + 1

    @property
    def first_candidate(self) -> int:
        """The number of the action that picks the first candidate directly."""
        return len(self.heuristics) + len(self.visions)

    def actions(self, candidates: int) -> list[str]:
        """The names of the actions, in order."""
        names = [*self.heuristics, *(f"ga-{vision}" for vision in self.visions)]
        if self.queues:
            names += [f"queue-{number + 1}" for number in range(candidates)]
        return names

    def layer_sizes(self, candidates: int) -> dict[str, tuple[int, int]]:
        """Each layer's numbers of inputs and outputs. `q_values` shows how they connect.

        The head's last output is the state's value, which only a dueling network uses.
        """
        first, second = self.hidden
        if self.shape == "flat":
            return {
                "first": (candidates * self.inputs, first),
                "second": (first, second),
                "head": (second, len(self.actions(candidates)) + 1),
            }
        return {
            "first": (self.inputs, first),
            "second": (first, second),
            "head": (second, 1 + len(self.visions) + 1),  # a score, and a bonus for each GA
            "context": (first, second),
        }


class FeatureScale(NamedTuple):
    """How a feature is normalised: x becomes (x - centre) / spread, and is then bounded."""

    centre: float
    spread: float
    clips: bool = False  # whether it is cut off at -1 and 1, or squashed smoothly towards -2 and 2


class Context(Settings):
    """What a network's file stores about its problem, so that it can run without the problem."""

    columns: tuple[str, ...] = ()  # the problem's features
    rules: Mapping[str, str] = {}  # the formulas behind the names of heuristics
    leads: Mapping[str, PositiveFloat] = {}  # by hint: how far its best score is usually ahead
    scales: Mapping[str, FeatureScale] = {}  # by feature; if missing, the problem's range is used
    encoding: Encoding | None = None  # of an ordinary Gymnasium environment
