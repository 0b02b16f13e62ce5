"""Trains a network into a run folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from matching import SOLVERS, Dataset, MatrixTraining, PaperTraining
from matching.networks import Checkpoint, checkpoints, chosen_device, mean_score, save_network
from pipelines.console import progress
from pipelines.matching.numbers import finite_or_none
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
    datasets: Sequence[Dataset], settings: MatrixTraining | PaperTraining, folder: RunFolder
) -> Training:
    """The best checkpoint so far is always on disk. Several workers need a running Ray."""
    name, curve, kept = settings.NETWORK, {}, list[Checkpoint]()
    model = folder.path / f"{name}.safetensors"
    sources = sorted({each.origin["source"] for each in datasets})
    about = {"seed": folder.seed, "trips": sources, "training": settings.model_dump()}
    with folder.metrics(name) as record, progress(f"Training {name}", settings.steps) as update:

        def report(checkpoint: Checkpoint) -> None:
            curve[checkpoint.step] = checkpoint.metrics
            record(checkpoint.step, checkpoint.metrics)
            note = "validation gap {gap_pct:.2f}%, short {short_pct:.1f}%"
            update(checkpoint.step, note.format_map(checkpoint.metrics))
            if not kept or checkpoint.distance_from_optimum < kept[0].distance_from_optimum:
                kept[:] = [checkpoint]
                save_network(model, checkpoint.network, about | {"step": checkpoint.step})

        loop = partial(checkpoints, datasets, settings, folder.seed)
        if settings.workers == 1:
            for checkpoint in loop():
                report(checkpoint)
        else:
            from cluster.training import train_together

            train_together(loop, settings.workers, chosen_device(settings.device) == "cuda", report)
    greedy = mean_score(SOLVERS["greedy"], [each.benchmark("validation") for each in datasets])
    return Training(model, kept[0], curve, greedy)
