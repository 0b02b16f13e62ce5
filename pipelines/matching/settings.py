"""The `[matching]` table of a config."""

from pathlib import Path
from typing import Any, Self

from pydantic import field_validator, model_validator

from data import Settings, read_settings
from data.errors import suggestion
from matching import SOLVERS, FleetSettings, Recipe, Rules, SplitSizes, TrainingSettings

MODEL_NAME = "pgn.safetensors"
NETWORK_METHODS = ("pgn", "pgn-top-k")
METHODS = (*NETWORK_METHODS, *SOLVERS)


class MatchingSettings(Settings):
    trips: Path | None = None
    """A TLC file with coordinates. Without one, trips come from the synthetic city."""

    methods: tuple[str, ...] = METHODS
    instances: SplitSizes = SplitSizes()
    fleet: FleetSettings = FleetSettings()
    rules: Rules = Rules()
    training: TrainingSettings = TrainingSettings()

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        for method in methods or ("",):
            if method not in METHODS:
                raise ValueError(f"unknown method {method!r}; {suggestion(method, METHODS)}")
        return tuple(dict.fromkeys(methods))


class MatchingConfig(Settings):
    """A config as the matching commands see it. Its other tables are for other stages."""

    matching: MatchingSettings

    @model_validator(mode="before")
    @classmethod
    def _only_matching(cls, tables: dict[str, Any]) -> dict[str, Any]:
        if "matching" not in tables:
            raise ValueError("there is no [matching] table")
        return {"matching": tables["matching"]}

    @classmethod
    def of_training(cls, recipe: Recipe, training: TrainingSettings) -> Self:
        """The config that repeats a training run on a data set."""
        made_with = {"instances": recipe.sizes, "fleet": recipe.fleet, "rules": recipe.rules}
        return cls.checked({"matching": made_with | {"training": training}})


def read_matching_settings(config: Path | None) -> MatchingSettings:
    return read_settings(config, MatchingConfig).matching if config else MatchingSettings()
