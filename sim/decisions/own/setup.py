"""What a user asks for beside their simulator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sim.decisions.own.instance_files import InstanceFiles
from sim.decisions.problem import Bound


class LongRun(NamedTuple):
    """For a system that never ends: its cost is the mean for each decision after a warm-up."""

    decisions: int
    warm_up: int = 0  # decisions before those, whose cost is left out


@dataclass(frozen=True)
class Setup:
    parameters: Mapping[str, object] = field(default_factory=dict)
    """Keyword arguments of the simulator."""

    parameters_by_split: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    """Those that differ in a split, such as a larger size in the test."""

    files: InstanceFiles | None = None
    bounds: tuple[Bound, ...] = ()
    long_run: LongRun | None = None
