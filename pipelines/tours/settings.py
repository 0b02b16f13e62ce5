"""The `[tsp]` table of a config."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator

from data import Settings
from data.errors import one_of
from data.formats.roads import ROAD_FILES
from data.settings import Label, Option
from pipelines.study.settings import StudySettings
from sim.tours.generator import Kind
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining

AnyTourTraining = Annotated[
    LinkTraining | CoordinateTraining | DistanceTraining, Field(discriminator="method")
]


class TourSettings(StudySettings):
    methods: Annotated[
        tuple[str, ...] | None,
        Option("Such as network,local-search. By default, all of them.", comma_separated=True),
    ] = None
    kinds: Annotated[
        tuple[Kind, ...],
        Field(min_length=1),
        Option(
            "The kinds of test instance: uniform, biased, grid or random. By default, the first "
            "two.",
            comma_separated=True,
        ),
    ] = ("uniform", "biased")
    roads: Annotated[
        Path | None, Option("A road network, whose junctions are tested as stops too.")
    ] = None
    nodes: Annotated[int, Field(ge=4, le=1000), Option("The stops of a test instance.")] = 20
    test_instances: Annotated[
        int, Field(ge=1, le=100_000), Option("Test instances of each kind.", "--count")
    ] = 1000

    learners: dict[Label, AnyTourTraining] = Field(default={"network": LinkTraining()})
    """The settings of each network to train, under a name of the user's choice."""

    @field_validator("learners", mode="before")
    @classmethod
    def _default_methods(cls, tables: object) -> object:
        """A learner's method is its name, unless its table says otherwise."""
        if not isinstance(tables, dict):
            return tables
        return {
            name: {"method": name} | table if isinstance(table, dict) else table
            for name, table in tables.items()
        }

    @property
    def inputs(self) -> list[Path]:
        return [self.roads / name for name in ROAD_FILES] if self.roads else []

    def to_train(self) -> dict[str, AnyTourTraining]:
        return self.learners

    def training_only(self, name: str, learner: Settings) -> Self:
        return self.override(learners={name: learner})

    def origin(self, dataset: str) -> object:
        return self.nodes, self.test_instances, self.roads

    def learner_of(self, name: str) -> AnyTourTraining:
        """A learner of this table, or else a network with its default settings."""
        defaults = LinkTraining(), CoordinateTraining(), DistanceTraining()
        known: dict[str, AnyTourTraining] = {each.method: each for each in defaults}
        known |= self.learners
        return known[one_of("network", known)(name)]
