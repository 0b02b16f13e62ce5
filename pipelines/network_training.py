"""Trains a matching or tour network into a run folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from cluster import Pool, connect_if_asked
from data import InputError, check_new_folder
from matching.networks import (
    Checkpoint,
    Course,
    checkpoints,
    chosen_device,
    distance_from_optimum,
    save_network,
)
from pipelines.config import RunConfig
from pipelines.console import progress
from pipelines.numbers import finite_or_none, percent
from pipelines.report import Chart, new_figure
from pipelines.run_folder import RunFolder

SCORES = {"gap_pct": "Gap (%)", "short_pct": "Instances short (%)"}


@dataclass(frozen=True)
class Training:
    model: Path
    curve: dict[int, dict[str, float]]  # metrics by step
    greedy: dict[str, float]  # its score on the same validation instances

    @property
    def best_step(self) -> int:
        return min(self.curve, key=lambda step: distance_from_optimum(self.curve[step]))

    @property
    def best(self) -> dict[str, float]:
        return self.curve[self.best_step]

    def verdict(self) -> str:
        def score(metrics: Mapping[str, float]) -> str:
            short = f", short on {percent(metrics['short_pct'])}" if "short_pct" in metrics else ""
            return f"a gap of {percent(metrics['gap_pct'])}{short}"

        return (
            f"On validation, the checkpoint of step {self.best_step:,} has {score(self.best)}. "
            f"The greedy rule has {score(self.greedy)}."
        )

    def summary(self) -> dict[str, Any]:
        validation = {key: finite_or_none(self.best[key]) for key in self.greedy}
        return {"model": str(self.model), "best_step": self.best_step, "validation": validation}


def train_alone(
    name: str,
    course: Course,
    config: RunConfig,
    out: Path,
    address: str | None,
    inputs: Sequence[Path] = (),
) -> Training:
    """For the `train` commands. Ray starts only for several workers."""
    workers = course.settings.workers
    if address and workers == 1:
        raise InputError("one worker trains in this process; --address needs --workers 2 or more")
    check_new_folder(out)
    chosen_device(course.settings.device)
    with connect_if_asked(address, workers if workers > 1 else None):
        return train_network(name, course, RunFolder.create(out, config, config.seed, inputs))


def train_networks(
    courses: Mapping[str, Course], pool: Pool, folder: RunFolder
) -> dict[str, Training]:
    if any(course.settings.workers > 1 for course in courses.values()):
        pool.release()
    return {name: train_network(name, course, folder) for name, course in courses.items()}


def train_network(name: str, course: Course, folder: RunFolder) -> Training:
    """The best checkpoint so far is always on disk. Several workers need a running Ray."""
    settings = course.settings
    training = Training(folder.path / f"{name}.safetensors", {}, course.baseline_score())
    about = {"seed": folder.seed, **course.origin, "training": settings.model_dump()}
    with folder.metrics(name) as record, progress(f"Training {name}", settings.steps) as update:

        def report(checkpoint: Checkpoint) -> None:
            training.curve[checkpoint.step] = checkpoint.metrics
            record(checkpoint.step, checkpoint.metrics)
            update(checkpoint.step, f"validation gap {checkpoint.metrics['gap_pct']:.2f}%")
            if training.best_step == checkpoint.step:
                save_network(training.model, checkpoint.network, about | {"step": checkpoint.step})

        loop = partial(checkpoints, course, folder.seed, None)
        if settings.workers == 1:
            for checkpoint in loop():
                report(checkpoint)
        else:
            from cluster.training import train_together

            train_together(loop, settings.workers, chosen_device(settings.device) == "cuda", report)
    return training


def learning_curves(trainings: Sequence[Training]) -> list[Chart]:
    if not trainings:
        return []
    greedy = trainings[0].greedy
    figure, [panels] = new_figure(columns=len(greedy), squeeze=False)
    for axes, metric in zip(panels, greedy, strict=True):
        for training in trainings:
            values = [metrics[metric] for metrics in training.curve.values()]
            [line] = axes.plot(list(training.curve), values, label=training.model.stem)
            axes.plot(training.best_step, training.best[metric], "o", color=line.get_color())
        axes.axhline(greedy[metric], color="grey", linestyle="--", label="greedy")
        axes.set_yscale("symlog", linthresh=0.1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Training step", ylabel=SCORES[metric], ylim=(0, None))
    panels[0].legend(frameon=False)
    note = "On validation. A dot marks the checkpoint that was kept."
    return [Chart("Learning curves", figure, note)]
