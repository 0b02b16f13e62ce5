"""What the settings of every trainable dispatch method share."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from pydantic import model_validator

from cluster import Pool
from data import Settings
from rl.selection import Progress, Selection
from sim.terminal.problem import Problem

Presets = dict[str, dict[str, dict[str, Any]]]  # method -> preset -> values


class LearnerSettings(Settings):
    """A method's preset gives the values that a user does not."""

    PRESETS: ClassVar[Presets]

    method: str
    preset: Literal["default", "paper"] = "default"

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        presets = cls.PRESETS.get(values.get("method", cls.model_fields["method"].default), {})
        return _merged(presets.get(str(values.get("preset", "default")), {}), values)

    @property
    @abstractmethod
    def steps(self) -> int:
        """The last step that `train` reports."""

    @abstractmethod
    def train(self, problem: Problem, pool: Pool, seed: int, progress: Progress) -> Selection: ...


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    nested = {
        key: _merged(base[key], value)
        for key, value in changes.items()
        if isinstance(value, dict) and isinstance(base.get(key), dict)
    }
    return base | changes | nested
