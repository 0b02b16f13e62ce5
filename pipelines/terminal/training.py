"""Train one learner into a run folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Pool
from data import random_seed
from pipelines.console import progress
from pipelines.run_folder import RunFolder
from rl.learner_settings import LearnerSettings
from rl.policy_files import read_policy
from rl.selection import Selected, Selection
from sim.terminal import Formula, Problem
from sim.terminal.shifts import Shifts

MILESTONE_PCT = 8.0  # of idle time saved, about what the thesis gains


@dataclass(frozen=True)
class Trained:
    name: str
    selection: Selected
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
    snapshot, finished = folder.snapshot(f"training_{label}"), folder.snapshot(f"trained_{label}")
    if saved := finished.load():
        path = folder.path / "policies" / saved["file"]
        selected = Selected(read_policy(path), Shifts.OBJECTIVE, **saved["selected"])
        return Trained(name, selected, path, saved["seconds"])
    seed, recorded = random_seed(folder.seed, "training", training_seed), 0
    with progress(f"Training {label}", settings.steps) as update, folder.metrics(label) as record:

        def report(step: int, selection: Selection) -> None:
            nonlocal recorded
            unrecorded, recorded = selection.history[recorded:], len(selection.history)
            for figures in unrecorded:
                record(int(figures["step"]), {k: v for k, v in figures.items() if k != "step"})
            saved_pct = selection.history[-1]["idle_saved_pct"]
            if unrecorded:
                update(step, f"idle time saved against mch: {saved_pct:.1f}%")
            if selection.best in unrecorded or (unrecorded and not selection.best["step"]):
                selection.policy.save(
                    folder.path / "checkpoints" / f"{label}{selection.policy.SUFFIX}"
                )

        selection = settings.train(problem, pool, seed, report, snapshot)
        report(settings.steps, selection)
    path = folder.path / "policies" / f"{label}{selection.policy.SUFFIX}"
    selection.policy.save(path)
    finished.save({"file": path.name, "selected": selection.state(), "seconds": selection.seconds})
    folder.discard(f"training_{label}")
    return Trained(name, selection, path, selection.seconds)
