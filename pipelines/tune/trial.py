"""What a sweep knows of one trial."""

from dataclasses import dataclass, field
from typing import Any

METRIC, TIME = "cost", "progress_pct"  # what a trial reports to Tune


@dataclass
class Trial:
    number: int
    values: dict[str, Any]
    curve: list[list[float]] = field(default_factory=list)  # progress in percent, and cost
    begun: bool = False
    ended: bool = False
    error: str | None = None
    until_pct: float = 100  # it waits there for the rest of its population
    # Under PBT, the stretches that it took over: each one's `trial`, `values` and `until_pct`.
    earlier: list[dict[str, Any]] = field(default_factory=list)

    @property
    def progress_pct(self) -> float:
        return self.curve[-1][0] if self.curve else 0.0

    @property
    def cost(self) -> float | None:
        return self.curve[-1][1] if self.curve else None

    @property
    def is_waiting(self) -> bool:
        return self.until_pct <= self.progress_pct < 100
