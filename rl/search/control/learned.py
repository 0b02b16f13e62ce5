"""A trained policy as a controller. It needs neither Ray nor torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from rl.policy_files import read_policy
from rl.search.control.candidates import ALL_OPEN, LAYOUT, STRETCHES, candidates
from rl.search.control.controller import Setting, Steer
from rl.search.control.ledger import Ledger
from sim.decisions import Policy
from sim.decisions.rows import pick_row

SHAPE = LAYOUT.most_candidates, len(LAYOUT.features)


@dataclass(frozen=True)
class LearnedControl:
    policy: Policy
    stretches = STRETCHES

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(read_policy(path, LAYOUT))

    def start(self) -> Steer:
        parameters = self.policy.compiled(LAYOUT)
        choose(parameters, np.zeros(SHAPE))  # so that it compiles before the clock starts

        def steer(ledger: Ledger, progress: float) -> Setting:
            settings, rows = candidates(ledger, progress)
            return settings[choose(parameters, rows)]

        return steer


def choose(parameters: Any, rows: np.ndarray, stretch: int = 0) -> int:
    return pick_row(parameters, LAYOUT, rows, ALL_OPEN, stretch)
