"""The config keys of genetic programming."""

from typing import Annotated, ClassVar, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)

from data.errors import one_of
from data.settings import Share
from rl.learner_settings import Interface, LearnerSettings, Presets
from sim.decisions.expressions import OPERATORS

Operator = Annotated[str, AfterValidator(one_of("operator", OPERATORS))]
DEFAULT_OPERATORS = ("+", "-", "*", "/", "min", "max")


class GpSettings(LearnerSettings):
    NEEDS = Interface.FORMULAS
    READS_START_FROM = True
    PRESETS: ClassVar[Presets] = {"gp": {"default": {}}}

    method: str = "gp"
    variables: tuple[str, ...] = ()
    """The leaves of a formula, as names or formulas. By default, the problem's features."""

    operators: Annotated[tuple[Operator, ...], Field(min_length=1)] = DEFAULT_OPERATORS
    population: Annotated[int, Field(ge=2)] = 100
    generations: PositiveInt = 40
    crossover: Share = 0.35
    """The share of the children that come from crossover."""

    mutation: Share = 0.6
    """The share that come from mutation. The remaining children are copies of a parent."""

    refinement: Share = 0.8
    """The share of the mutations that are gentle: they change a constant, or add a term or a
    condition that suits the scale of the features. The others replace a subtree at random."""

    from_rules: bool = True
    """Whether part of the first generation grows from the problem's rules."""

    founders: tuple[str, ...] = ()
    """Further formulas from which it grows."""

    unlike: tuple[str, ...] = ()
    """Rules or formulas from which the result must differ. Use it to grow a diverse set of
    heuristics, among which a hyper-heuristic has a real choice."""

    unlike_share: Share = 0.25
    """The share of decisions in which the result must pick differently from each of those."""

    tournament: PositiveInt = 5
    """The number of formulas that compete to be each parent."""

    max_depth: Annotated[int, Field(ge=4, le=40)] = 20
    size_penalty_pct: NonNegativeFloat = 0.002
    """What each node adds to a formula's cost, in percent of the baseline's cost."""

    instances: PositiveInt | None = None
    """How many each formula plays in a generation. By default it is sized to the problem."""

    fresh_instances: bool = True
    """Whether each generation draws new instances. Otherwise all play the same ones."""

    pruning_instances: NonNegativeInt = 0
    """The winner is pruned by its cost on this many new instances, or on the training set if that
    is fixed. At 0, or with `unlike`, it is pruned by how often it still picks the same."""

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.crossover + self.mutation > 1:
            raise ValueError("crossover and mutation add up to more than 1")
        return self

    @property
    def steps(self) -> int:
        return self.generations
