"""The `[tsp]` table of a config."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator

from data import Settings
from data.errors import one_of
from data.formats.roads import ROAD_FILES
from data.settings import Label
from pipelines.study.settings import StudySettings
from sim.tours.generator import Kind
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining

Training = Annotated[
    LinkTraining | CoordinateTraining | DistanceTraining, Field(discriminator="method")
]


class TourSettings(StudySettings):
    kinds: Annotated[tuple[Kind, ...], Field(min_length=1)] = ("uniform", "biased")
    """Of test instances. With `roads`, stops on them are tested too."""

    roads: Path | None = None
    nodes: int = Field(default=20, ge=4, le=1000)
    test_instances: int = Field(default=1000, ge=1, le=100_000)
    methods: tuple[str, ...] | None = None
    learners: dict[Label, Training] = Field(default={"network": LinkTraining()})

    @field_validator("learners", mode="before")
    @classmethod
    def _method_from_label(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        return {k: {"method": k} | v if isinstance(v, dict) else v for k, v in tables.items()}

    @property
    def inputs(self) -> list[Path]:
        return [self.roads / name for name in ROAD_FILES] if self.roads else []

    def to_train(self) -> dict[str, Training]:
        return self.learners

    def training_only(self, name: str, learner: Settings) -> Self:
        return self.override(learners={name: learner})

    def origin(self, dataset: str) -> object:
        return self.nodes, self.test_instances, self.roads

    def learner_of(self, name: str) -> Training:
        """A learner of this table, or else a network with its default settings."""
        defaults = LinkTraining(), CoordinateTraining(), DistanceTraining()
        known: dict[str, Training] = {each.method: each for each in defaults} | self.learners
        return known[one_of("network", known)(name)]
