"""The `[rides]` table of a config."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, model_validator

from data import InputError
from data.formats.roads import ROAD_FILES, TIMES_FILE
from data.settings import Label, Settings
from pipelines.rides.learners import RidesLearners
from pipelines.rides.policies import ALWAYS_COMPARED, BUILT_IN
from pipelines.study.decisions.settings import DecisionSettings
from sim.rides.files import load
from sim.rides.problem import Problem

SYNTHETIC_FLEET = 300
MAX_TEST_DAYS = 1000
SHORT_TRAINING = {"rounds": 6, "pairs": 1, "validation_instances": 1}


class Scenario(Settings):
    """The arguments of `load`, which says what each means and checks it."""

    trips: Path | None = None
    vehicles: int | None = None
    roads: Path | None = None
    stations: Path | None = None
    requests: int | None = None
    speed_kmh: float | None = None
    batch_s: float | None = None
    patience_s: float | None = None
    cost_per_km: float | None = None
    range_km: float | None = None
    reserve: float | None = None
    charge_km_per_h: float | None = None
    kwh_per_km: float | None = None
    zones: Path | None = None
    day_first: bool | None = None
    timezone: str | None = None
    columns: dict[str, str] | tuple[str, ...] | None = None
    sheet: str | tuple[str, ...] | None = None

    @property
    def files(self) -> list[Path]:
        roads = [self.roads / name for name in (*ROAD_FILES, TIMES_FILE)] if self.roads else []
        given = self.trips, self.stations, self.zones
        return [*filter(None, given), *(path for path in roads if path.exists())]

    def scenario(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Scenario.model_fields}

    def problem(self) -> Problem:
        if self.vehicles is None and (self.trips or self.requests):
            raise InputError("give the size of the fleet: `vehicles`, or that key under [rides]")
        given = self.scenario()
        given["vehicles"] = SYNTHETIC_FLEET if self.vehicles is None else self.vehicles
        return load(**given)


def _default_learners(scenario: dict[str, Any]) -> dict[str, Any]:
    """With no fleet given, this is the default run's demonstration, which is kept short."""
    return {"td": SHORT_TRAINING if scenario.get("vehicles") is None else {}}


class RidesSettings(DecisionSettings, Scenario):
    LEARNERS = RidesLearners
    DEFAULT_METHOD = "td"

    learners: dict[Label, SerializeAsAny[Any]] = Field(
        default_factory=_default_learners, validate_default=True
    )
    policies: tuple[str, ...] = ("greedy", "priced")  # beside nearest and rebalance
    test_instances: Annotated[int, Field(ge=2, le=MAX_TEST_DAYS)] = 6  # days
    tuning_trials: Annotated[int, Field(ge=0, le=10_000)] = 24  # of each baseline's settings

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in self.learners.keys() & BUILT_IN.keys():
            raise ValueError(f"{name!r} names both a learner and a policy")
        return self

    def origin(self, dataset: str) -> object:
        return self.scenario()

    @property
    def compared(self) -> list[str]:
        """The methods that do not train."""
        return list(dict.fromkeys([*ALWAYS_COMPARED, *self.policies]))

    @property
    def inputs(self) -> list[Path]:
        return [*self.files, *super().inputs]
