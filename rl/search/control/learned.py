"""A trained policy as a controller. It needs neither Ray nor torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from rl.policy_files import read_policy
from rl.search.control.candidates import ALL_OPEN, LAYOUT, SEGMENTS, candidates
from rl.search.control.controller import Adjustment, ChooseAdjustment
from rl.search.control.statistics import MoveStatistics
from sim.decisions import Policy
from sim.decisions.rows import RowPicker


@dataclass(frozen=True)
class LearnedControl:
    policy: Policy
    segments = SEGMENTS

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(read_policy(path, LAYOUT))

    def start(self) -> ChooseAdjustment:
        parameters = self.policy.compiled(LAYOUT)
        # A first call compiles the policy's kernel, before the search's clock starts.
        choose(parameters, np.zeros((LAYOUT.most_candidates, len(LAYOUT.features))))

        def choose_adjustment(statistics: MoveStatistics, progress: float) -> Adjustment:
            adjustments, rows = candidates(statistics, progress)
            return adjustments[choose(parameters, rows)]

        return choose_adjustment


def choose(parameters: Any, rows: np.ndarray, segment: int = 0) -> int:
    """The row of `candidates` that a compiled policy picks."""
    return RowPicker(parameters, LAYOUT.features).pick(rows, ALL_OPEN, segment)
