"""What the settings of every trainable dispatch method share."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from cluster import Pool
from cluster.devices import Device
from data import Settings
from data.snapshots import Snapshot
from rl.selection import Progress, Selection
from sim.terminal.metrics import MAKESPAN_WEIGHT
from sim.terminal.problem import Problem

Presets = dict[str, dict[str, dict[str, Any]]]  # method -> preset -> values


class LearnerSettings(Settings):
    """A method's preset gives the values that a user does not."""

    PRESETS: ClassVar[Presets] = {}

    method: str
    preset: Literal["default", "paper"] = "default"
    train_on: tuple[str, ...] = ()  # only these data sets of a run; by default all of them
    makespan_weight: NonNegativeFloat = MAKESPAN_WEIGHT
    validation_instances: PositiveInt = 200

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        presets = cls.PRESETS.get(values.get("method", cls.model_fields["method"].default), {})
        return merged(presets.get(str(values.get("preset", "default")), {}), values)

    @property
    @abstractmethod
    def steps(self) -> int:
        """The last step that `train` reports."""

    @property
    def hardware(self) -> tuple[Device, int]:
        """The device and the number of its learners."""
        return "cpu", 1

    @abstractmethod
    def train(
        self, problem: Problem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection:
        """A method that saves nothing in `snapshot` starts again when its run is resumed."""


def merged(*tables: dict[str, Any]) -> dict[str, Any]:
    """Later tables win, key by key, in nested tables too."""
    result: dict[str, Any] = {}
    for key, value in (item for table in tables for item in table.items()):
        nested = isinstance(value, dict) and isinstance(result.get(key), dict)
        result[key] = merged(result[key], value) if nested else value
    return result
