"""Train one learner into a run folder."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Pool
from data import random_seed
from pipelines.console import progress
from pipelines.run_folder import RunFolder
from rl.learner_settings import LearnerSettings
from rl.selection import Selection
from sim.terminal import Formula, Problem

MILESTONE_PCT = 8.0  # of idle time saved, about what the thesis gains


@dataclass(frozen=True)
class Trained:
    name: str
    selection: Selection
    path: Path
    seconds: float

    @property
    def episodes_to_milestone(self) -> float | None:
        history = self.selection.history
        return next((r["episodes"] for r in history if r["idle_saved_pct"] >= MILESTONE_PCT), None)

    @property
    def formula(self) -> str | None:
        policy = self.selection.policy
        return f"the queue with the lowest {policy}" if isinstance(policy, Formula) else None

    def summary(self) -> dict[str, Any]:
        return {
            "learner": self.name,
            "policy": str(self.path),
            **({"formula": str(self.selection.policy)} if self.formula else {}),
            "accepted": self.selection.accepted,
            "validation": self.selection.best,
            "training_s": self.seconds,
            "episodes_to_milestone": self.episodes_to_milestone,
        }


def train_learner(
    name: str,
    settings: LearnerSettings,
    problem: Problem,
    pool: Pool,
    folder: RunFolder,
    training_seed: int = 0,
) -> Trained:
    label = f"{name}_{problem.name.replace(' ', '-')}_{training_seed}"
    seed, started_s = random_seed(folder.seed, "training", training_seed), time.perf_counter()
    with progress(f"Training {label}", settings.steps) as update, folder.metrics(label) as record:

        def report(step: int, selection: Selection) -> None:
            figures: Mapping[str, float] = selection.history[-1]
            record(step, figures)
            update(step, f"idle time saved against mch: {figures['idle_saved_pct']:.1f}%")
            if figures is selection.best:
                selection.policy.save(
                    folder.path / "checkpoints" / f"{label}{selection.policy.SUFFIX}"
                )

        selection = settings.train(problem, pool, seed, report)
    path = folder.path / "policies" / f"{label}{selection.policy.SUFFIX}"
    selection.policy.save(path)
    return Trained(name, selection, path, time.perf_counter() - started_s)
