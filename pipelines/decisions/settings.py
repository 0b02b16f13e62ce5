"""The keys that every decision problem's table has."""

from os.path import isfile
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PositiveInt, SerializeAsAny, field_validator, model_validator

from cluster.devices import Device
from data import Settings
from data.settings import Label
from rl import LearnerSettings, learner

MAX_INSTANCES = 100_000


class DecisionSettings(Settings):
    learners: dict[Label, SerializeAsAny[Any]] = Field(default={"gp": {}}, validate_default=True)
    training_seeds: PositiveInt = 1
    policies: tuple[str, ...] = ()  # compared as they are
    test_instances: Annotated[int, Field(ge=2, le=MAX_INSTANCES)] = 200

    @staticmethod
    def new_learner(method: str, **values: Any) -> Any:
        return learner(method, **values)

    @field_validator("learners", mode="before")
    @classmethod
    def _resolve_learners(cls, tables: Any) -> Any:
        """A learner's method is its name, unless its table says otherwise."""
        if not isinstance(tables, dict):
            return tables
        for name, table in tables.items():
            if not isinstance(table, dict | LearnerSettings):
                raise ValueError(f"{name} must be a table of a learner's settings")
        return {
            name: cls.new_learner(**{"method": name} | table) if isinstance(table, dict) else table
            for name, table in tables.items()
        }

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if twice := set(self.learners) & set(self.policies):
            raise ValueError(f"{twice.pop()!r} names both a learner and a policy")
        return self

    @property
    def hardware(self) -> list[tuple[Device, int]]:
        return [each.hardware for each in self.learners.values()]

    @property
    def inputs(self) -> list[Path]:
        learners = (path for each in self.learners.values() for path in each.inputs)
        # A policy may be a formula, and too long for a file's name, which isfile allows.
        return [*(Path(name) for name in self.policies if isfile(name)), *learners]  # noqa: PTH113

    def learner_of(self, name: str) -> Any:
        """A learner of this table, or else a method with its default settings."""
        return self.learners.get(name) or self.new_learner(name)

    def training_only(self, name: str, chosen: LearnerSettings) -> Self:
        return self.override(learners={Path(name).stem if name.endswith(".py") else name: chosen})
