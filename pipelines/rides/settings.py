"""The `[rides]` table of a config, from which the commands also take their options."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, model_validator

from data import InputError
from data.formats.roads import ROAD_FILES, TIMES_FILE
from data.settings import Label, Option
from data.tables.settings import ColumnsOption, SheetOption
from pipelines.rides.learners import RidesLearners
from pipelines.rides.policies import ALWAYS_COMPARED, BUILT_IN
from pipelines.study.decisions.settings import DecisionSettings
from sim.rides.files import LoadSettings, load
from sim.rides.problem import Problem

SYNTHETIC_FLEET = 300  # the vehicles of the synthetic city, if no number is given
MAX_TEST_DAYS = 1000
SHORT_TRAINING = {"rounds": 6, "pairs": 1, "validation_instances": 1}


class Scenario(LoadSettings):
    """All the arguments of `load`, with its tables as files."""

    trips: Annotated[
        Path | None,
        Option("A trip file of any city. By default, a synthetic city.", argument="TRIPS"),
    ] = None
    shifts: Annotated[
        Path | None,
        Option(
            "A table of shifts: start, end, vehicles, and optionally a depot's lat, lon. Give this "
            "or --vehicles."
        ),
    ] = None
    stations: Annotated[
        Path | None,
        Option(
            "Chargers: lat, lon, slots, power_kw. Without them, vehicles have no battery.",
            panel="Batteries",
        ),
    ] = None
    columns: ColumnsOption = None
    sheet: SheetOption = None

    @property
    def files(self) -> list[Path]:
        """The user's files that `load` reads."""
        files = [path for path in (self.trips, self.stations, self.shifts, self.zones) if path]
        if self.roads:
            road_files = (self.roads / name for name in (*ROAD_FILES, TIMES_FILE))
            files += [path for path in road_files if path.exists()]
        return files

    def load_arguments(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in Scenario.model_fields}

    def problem(self) -> Problem:
        arguments = self.load_arguments()
        if self.vehicles is None and self.shifts is None:
            if self.trips or self.requests:
                raise InputError(
                    "give the size of the fleet: `vehicles` or `shifts`, or such a key under "
                    "[rides]"
                )
            arguments["vehicles"] = SYNTHETIC_FLEET
        return load(**arguments)


def _default_learners(scenario: dict[str, Any]) -> dict[str, dict[str, int]]:
    """With no fleet given, this is the default run's demonstration, which is kept short."""
    has_fleet = scenario.get("vehicles") or scenario.get("shifts")
    return {"td": {} if has_fleet else SHORT_TRAINING}


class RidesSettings(DecisionSettings, Scenario):
    LEARNERS = RidesLearners
    DEFAULT_METHOD = "td"

    learners: dict[Label, SerializeAsAny[Any]] = Field(
        default_factory=_default_learners, validate_default=True
    )
    policies: Annotated[
        tuple[str, ...],
        Option(
            "A policy to compare with nearest and rebalance: greedy, priced, pgn, a trained "
            "file, or a Python file of your own. Repeatable.",
            "--policy",
        ),
    ] = ("greedy", "priced")
    test_instances: Annotated[
        int, Field(ge=2, le=MAX_TEST_DAYS), Option("Test days, where days are drawn.", "--count")
    ] = 6
    tuning_trials: Annotated[
        int, Field(ge=0, le=10_000), Option("Settings to try for each baseline.")
    ] = 24

    @model_validator(mode="after")
    def _keep_built_in_names_free(self) -> Self:
        for name in self.learners:
            if name in BUILT_IN:
                raise ValueError(f"{name!r} names both a learner and a policy")
        return self

    def origin(self, dataset: str) -> object:
        return self.load_arguments()

    @property
    def compared(self) -> list[str]:
        """The names of the policies that are tested without training."""
        return list(dict.fromkeys([*ALWAYS_COMPARED, *self.policies]))

    @property
    def inputs(self) -> list[Path]:
        return [*self.files, *super().inputs]
