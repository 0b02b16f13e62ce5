"""Trains the PGN into a run folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matching import SOLVERS, Benchmark, Dataset, TrainingSettings
from matching.networks import Checkpoint, save_network, train
from pipelines.console import progress
from pipelines.matching.numbers import finite_or_none
from pipelines.matching.settings import MODEL_NAME
from pipelines.run_folder import RunFolder


@dataclass(frozen=True)
class Training:
    model: Path
    best: Checkpoint
    curve: dict[int, dict[str, float]]  # metrics by step
    greedy: dict[str, float]  # its score on the same validation instances

    def summary(self) -> dict[str, Any]:
        validation = {k: finite_or_none(self.best.metrics[k]) for k in ("gap_pct", "short_pct")}
        return {"model": str(self.model), "best_step": self.best.step, "validation": validation}


def train_network(
    dataset: Dataset, validation: Benchmark, settings: TrainingSettings, folder: RunFolder
) -> Training:
    curve = {}
    with folder.metrics("pgn") as record, progress("Training the PGN", settings.steps) as update:

        def report(checkpoint: Checkpoint) -> None:
            curve[checkpoint.step] = checkpoint.metrics
            record(checkpoint.step, checkpoint.metrics)
            note = "validation gap {gap_pct:.2f}%, short {short_pct:.1f}%"
            update(checkpoint.step, note.format_map(checkpoint.metrics))

        best = train(dataset, validation, settings, folder.seed, report)
    model = folder.path / MODEL_NAME
    about = {"step": best.step, "seed": folder.seed, "trips": dataset.origin["source"]}
    save_network(model, best.network, about | {"training": settings.model_dump()})
    return Training(model, best, curve, validation.score(SOLVERS["greedy"]))
