"""The `[tsp]` table of a config."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator

from cluster.devices import Device
from data import Settings
from data.errors import one_of
from data.roads import ROAD_FILES
from data.settings import Label
from sim.tours.generator import Kind
from sim.tours.settings import CoordinateTraining, DistanceTraining, LinkTraining

Training = Annotated[
    LinkTraining | CoordinateTraining | DistanceTraining, Field(discriminator="method")
]


class TspSettings(Settings):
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

    @property
    def hardware(self) -> list[tuple[Device, int]]:
        return [(each.device, each.workers) for each in self.learners.values()]

    def training_of(self, name: str) -> Training:
        """A learner of this table, or else a network with its default settings."""
        defaults = LinkTraining(), CoordinateTraining(), DistanceTraining()
        known: dict[str, Training] = {each.method: each for each in defaults} | self.learners
        return known[one_of("network", known)(name)]
