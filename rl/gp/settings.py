"""How formulas are evolved. The sizes and rates are those of the thesis's table 4.2."""

from typing import Annotated, ClassVar, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from cluster import Pool
from data.errors import one_of
from data.settings import Share
from data.snapshots import Snapshot
from rl.learner_settings import LearnerSettings, Presets
from rl.selection import Progress, Selection
from sim.terminal.features import FEATURES, THESIS_FEATURES
from sim.terminal.policies.expressions import OPERATORS, THESIS_OPERATORS, VARIABLES
from sim.terminal.problem import Problem

Variable = Annotated[str, AfterValidator(one_of("variable", VARIABLES))]
Operator = Annotated[str, AfterValidator(one_of("operator", OPERATORS))]

_TABLE_4_1 = {
    "variables": (*THESIS_FEATURES, "arrived", "priority", "limit"),
    "operators": THESIS_OPERATORS,
    "fresh_instances": False,
}


class GpSettings(LearnerSettings):
    PRESETS: ClassVar[Presets] = {"gp": {"default": {}, "paper": _TABLE_4_1}}

    method: str = "gp"
    variables: Annotated[tuple[Variable, ...], Field(min_length=1)] = FEATURES
    operators: Annotated[tuple[Operator, ...], Field(min_length=1)] = (
        "+",
        "-",
        "*",
        "/",
        "min",
        "max",
    )
    population: Annotated[int, Field(ge=2)] = 500
    generations: PositiveInt = 100
    crossover: Share = 0.45
    mutation: Share = 0.15  # the rest are copied
    tournament: PositiveInt = 9
    max_depth: Annotated[int, Field(ge=4, le=40)] = 12
    size_penalty_pct: NonNegativeFloat = 0.02  # of mch's idle time, for each node
    instances: PositiveInt = 20
    fresh_instances: bool = True  # new ones in each generation

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.crossover + self.mutation > 1:
            raise ValueError("crossover and mutation add up to more than 1")
        return self

    @property
    def steps(self) -> int:
        return self.generations

    def train(
        self, problem: Problem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection:
        from rl.gp.training import train_gp

        return train_gp(problem, self, pool, seed, progress, snapshot)
