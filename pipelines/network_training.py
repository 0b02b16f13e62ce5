"""Trains a matching or tour network into a run folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from cluster import Pool, connect_if_asked
from matching.networks import save_network
from pipelines.console import progress
from pipelines.network_devices import place_network
from pipelines.numbers import finite_or_none, percent
from pipelines.report import Chart, Palette, Section, new_figure, palette
from pipelines.run_folder import RunFolder, check_folder
from pipelines.run_record import RunSettings
from rl.trainer import Checkpoint, TrainingTask, checkpoints, distance_from_optimum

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
    task: TrainingTask,
    config: RunSettings,
    out: str | Path,
    resume: bool,
    address: str | None,
    inputs: Sequence[Path] = (),
) -> tuple[dict[str, Any], str]:
    """For the `train` commands: the summary and its words. Ray starts only if it is needed."""
    workers = task.settings.workers
    check_folder(out, resume)
    with connect_if_asked(address, workers if workers > 1 else None) as pool:
        place_network(task.settings)
        with RunFolder.open(out, config, resume, inputs) as folder:
            training = train_network(name, task, pool, folder)
    summary = folder.shown(training.summary())
    return summary, f"{training.verdict()}\nModel: {summary['model']}"


def train_network(name: str, task: TrainingTask, pool: Pool, folder: RunFolder) -> Training:
    """The best checkpoint so far is always on disk."""
    settings, snapshot = task.settings, folder.snapshot(f"network_{name}")
    curve, state = snapshot.load() or ([], None)
    training = Training(folder.path / f"{name}.safetensors", dict(curve), task.baseline_score())
    about = {"seed": folder.seed, **task.origin, "training": settings.model_dump()}
    device, is_remote = place_network(settings)
    with folder.metrics(name) as record, progress(f"Training {name}", settings.steps) as update:

        def report(checkpoint: Checkpoint) -> None:
            training.curve[checkpoint.step] = checkpoint.metrics
            record(checkpoint.step, checkpoint.metrics)
            update(checkpoint.step, f"validation gap {checkpoint.metrics['gap_pct']:.2f}%")
            if training.best_step == checkpoint.step:
                save_network(training.model, checkpoint.network, about | {"step": checkpoint.step})
            snapshot.save((list(training.curve.items()), checkpoint.state))

        for step, metrics in curve:
            record(step, metrics)
        if settings.steps in training.curve:
            return training
        if is_remote:
            from cluster.training import train_together

            pool.release()
            loop = partial(checkpoints, task.portable(), folder.seed, state, device)
            train_together(loop, settings.workers, device == "cuda", report)
        else:
            for checkpoint in checkpoints(task, folder.seed, state, device):
                report(checkpoint)
    return training


def with_trainings(section: Section, trainings: Mapping[str, Training]) -> Section:
    colours = palette([*(section.results.methods if section.results else ()), *trainings])
    curves = [_learning_curves(trainings, colours)] if trainings else []
    trained = {name: training.summary() for name, training in trainings.items()}
    summary = {**section.summary, "trained": trained}
    return replace(section, blocks=[*section.blocks, *curves], summary=summary)


def _learning_curves(trainings: Mapping[str, Training], colours: Palette) -> Chart:
    greedy = next(iter(trainings.values())).greedy
    figure, [panels] = new_figure(columns=len(greedy), squeeze=False)
    for axes, metric in zip(panels, greedy, strict=True):
        for name, training in trainings.items():
            values = [metrics[metric] for metrics in training.curve.values()]
            axes.plot(list(training.curve), values, color=colours[name], label=name)
            axes.plot(training.best_step, training.best[metric], "o", color=colours[name])
        axes.axhline(
            greedy[metric], color=colours.get("greedy", "black"), linestyle="--", label="greedy"
        )
        axes.set_yscale("symlog", linthresh=0.1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Training step", ylabel=SCORES[metric], ylim=(0, None))
    panels[0].legend(frameon=False)
    note = "On validation. A dot marks the checkpoint that was kept."
    return Chart("Learning curves", figure, note)
