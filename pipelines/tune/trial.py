"""What a sweep knows of one trial."""

from dataclasses import dataclass, field
from typing import Any

# The keys of what a trial reports to Tune.
METRIC = "cost"
TIME = "progress_pct"
WORKER = "worker"  # where its process runs, which it reports once, as it starts

Values = dict[str, Any]  # a value for each setting of the search space, by its dotted key


@dataclass
class Trial:
    """One training of a sweep. Its fields are stored in the snapshot and in `summary.json`."""

    number: int
    values: Values  # empty for the base trial, which keeps the config's own settings
    curve: list[list[float]] = field(default_factory=list)  # pairs of progress in percent and cost
    begun: bool = False
    ended: bool = False  # it reached 100%, or the scheduler stopped it for good
    error: str | None = None

    # These two are for population-based training.
    until_pct: float = 100  # the next rung, at which it waits for the other trials
    # The parts of its training that it inherited, each with its `trial`, `values` and `until_pct`.
    earlier: list[dict[str, object]] = field(default_factory=list)

    @property
    def is_base(self) -> bool:
        return self.number == 0

    @property
    def progress_pct(self) -> float:
        return self.curve[-1][0] if self.curve else 0.0

    @property
    def cost(self) -> float | None:
        """The latest cost on validation, if it has reported one."""
        return self.curve[-1][1] if self.curve else None

    @property
    def is_waiting(self) -> bool:
        """Whether it has paused at a rung."""
        return self.until_pct <= self.progress_pct < 100


def training_snapshot_name(number: int) -> str:
    """The snapshot from which an unfinished trial goes on."""
    return f"trial_{number}"


def policy_snapshot_name(number: int) -> str:
    """The snapshot that holds a finished trial's policy."""
    return f"policy_{number}"
