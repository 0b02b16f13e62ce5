"""One learner in the race of `auto`, which can be paused after each of its validations.

It runs in a greenlet, a coroutine that keeps its place in the learner's own loop while another has
its turn. So any learner can enter as it is.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from greenlet import getcurrent, greenlet

from cluster import Pool
from data.snapshots import Snapshot
from rl.learner_settings import LearnerSettings
from rl.selection import Selection
from sim.decisions import DecisionProblem

OPTIMISM = 0.5  # the share of its latest gain that a learner is expected to repeat; see `promise`


class Entrant:
    """It is its own store of snapshots, which the race saves as one."""

    def __init__(self, settings: LearnerSettings, saved: Mapping[str, Any] | None = None) -> None:
        self.settings = settings
        self.selection: Selection[Any] | None = None
        self.curve: list[list[float]] = saved["curve"] if saved else []  # seconds used, best cost
        self._snapshot: bytes | None = (saved["snapshot"].tobytes() or None) if saved else None
        self._run: greenlet | None = None

    @property
    def used_s(self) -> float:
        return self.curve[-1][0] if self.curve else 0.0

    @property
    def has_ended(self) -> bool:
        return self._run is not None and self._run.dead

    def play_turn(self, problem: DecisionProblem, pool: Pool, seed: int) -> Selection[Any]:
        """Until its next validation, or its end."""
        if self._run is None:
            race, self._run = getcurrent(), greenlet(self.settings.train)
            self.selection = self._run.switch(
                problem, pool, seed, lambda _, selection: race.switch(selection), Snapshot(self)
            )
        else:
            self.selection = self._run.switch()
        assert self.selection
        return self.selection

    def promise(self, left_s: float) -> float:
        """The cost that it might reach with all the time that is left.

        Learning curves tend to gain a little less with each doubling of time. So this takes what
        the latest doubling gained, and expects a part of that from each doubling to come.
        """
        seconds, costs = np.transpose(self.curve)
        gain = np.interp(self.used_s / 2, seconds, costs) - costs[-1]
        return float(costs[-1] - OPTIMISM * gain * math.log2(1 + left_s / self.used_s))

    def stop(self) -> None:
        if self._run:
            self._run.throw()

    def read(self, name: str) -> bytes | None:
        return self._snapshot

    def write(self, name: str, content: bytes) -> None:
        self._snapshot = content

    def state(self) -> dict[str, Any]:
        snapshot = np.frombuffer(self._snapshot or b"", np.uint8)
        settings = self.settings.model_dump(mode="json")
        return {"settings": settings, "curve": self.curve, "snapshot": snapshot}
