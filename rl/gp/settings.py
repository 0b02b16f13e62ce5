"""How formulas are evolved."""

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


class GpSettings(LearnerSettings):
    NEEDS = Interface.FORMULAS
    PRESETS: ClassVar[Presets] = {"gp": {"default": {}}}

    method: str = "gp"
    variables: tuple[str, ...] = ()  # names or formulas; by default the problem's features
    operators: Annotated[tuple[Operator, ...], Field(min_length=1)] = (
        *("+", "-", "*", "/"),
        *("min", "max"),
    )
    population: Annotated[int, Field(ge=2)] = 100
    generations: PositiveInt = 40
    crossover: Share = 0.35
    mutation: Share = 0.6  # the rest are copied
    # This share of the mutations is gentle: it changes a constant, or adds a term or a
    # condition that suits the scale of the features. The others replace a part at random.
    refinement: Share = 0.8
    from_rules: bool = True  # the first generation grows from the problem's rules too
    # Rules or formulas from which the result must differ, in so many of its picks. That grows a set
    # of heuristics among which a hyper-heuristic has a real choice.
    unlike: tuple[str, ...] = ()
    unlike_share: Share = 0.25
    tournament: PositiveInt = 5
    max_depth: Annotated[int, Field(ge=4, le=40)] = 20
    size_penalty_pct: NonNegativeFloat = 0.002  # of the baseline's cost, for each node
    instances: PositiveInt | None = None  # for each formula; by default sized to the problem
    fresh_instances: bool = True  # new ones in each generation
    # The winner is pruned by its cost on these. With 0, by how often it still picks the same.
    pruning_instances: NonNegativeInt = 0

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.crossover + self.mutation > 1:
            raise ValueError("crossover and mutation add up to more than 1")
        return self

    @property
    def steps(self) -> int:
        return self.generations
