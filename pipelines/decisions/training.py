"""Train one learner into a run folder, and draw how it learnt."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Pool
from data import random_seed
from pipelines.console import progress
from pipelines.report import Chart, Palette, new_figure, palette
from pipelines.run_folder import RunFolder
from rl.learner_settings import LearnerSettings
from rl.policy_files import read_policy
from rl.selection import Selected, Selection, saved_key
from sim.decisions import DecisionProblem, Formula
from sim.decisions.problem import Measure, Objective


@dataclass(frozen=True)
class Trained:
    name: str
    selection: Selected
    path: Path
    seconds: float
    baseline: str  # that its savings are measured against

    @property
    def formula(self) -> str | None:
        policy = self.selection.policy
        return str(policy) if isinstance(policy, Formula) else None

    @property
    def saved(self) -> float:
        """On validation. It ranks the runs of one study."""
        return self.selection.best[self.selection.saved_key]

    def summary(self) -> dict[str, Any]:
        no_percentage = {}
        if not self.selection.in_percent:
            no_percentage = {saved_key(self.selection.objective): math.nan}
        return {
            "learner": self.name,
            "policy": str(self.path),
            **({"formula": self.formula} if self.formula else {}),
            "accepted": self.selection.accepted,
            "improved": self.selection.improved,
            "validation": self.selection.best | no_percentage,
            "training_s": self.seconds,
        }


def label_of(problem: DecisionProblem) -> str:
    """For the names of files."""
    return problem.name.replace(" ", "-")


def baseline_of(problem: Any, objective: Objective) -> str:
    """An objective that names no baseline has the problem's first rule."""
    return next(iter(problem.rules)) if objective == Objective() else objective.baseline


def train_learner(
    name: str,
    settings: LearnerSettings,
    problem: DecisionProblem,
    pool: Pool,
    folder: RunFolder,
    training_seed: int = 0,
) -> Trained:
    def read(path: Path) -> tuple[Any, Objective]:
        return read_policy(path), problem.draw("train", 1).OBJECTIVE

    return train_policy(
        name, settings, problem, label_of(problem), read, pool, folder, training_seed
    )


def train_policy(
    name: str,
    settings: LearnerSettings,
    problem: Any,
    problem_label: str,
    read: Callable[[Path], tuple[Any, Objective]],
    pool: Pool,
    folder: RunFolder,
    training_seed: int,
) -> Trained:
    """For whatever kind of problem the learner takes. `read` opens a finished policy again."""
    label = f"{name}_{problem_label}_{training_seed}"
    snapshot, finished = folder.snapshot(f"training_{label}"), folder.snapshot(f"trained_{label}")
    if saved := finished.load():
        path = folder.path / "policies" / saved["file"]
        selected = Selected(*read(path), **saved["selected"])
        baseline = baseline_of(problem, selected.objective)
        return Trained(name, selected, path, saved["seconds"], baseline)
    seed, recorded = random_seed(folder.seed, "training", training_seed), 0
    total, unit = (
        (math.ceil(settings.seconds), " s") if settings.seconds else (settings.steps, " rounds")
    )
    with (
        progress(f"Training {label}", total, unit, announce=True) as update,
        folder.metrics(label) as record,
    ):

        def report(step: int, selection: Selection) -> None:
            nonlocal recorded
            unrecorded, recorded = selection.history[recorded:], len(selection.history)
            for figures in unrecorded:
                record(int(figures["step"]), {k: v for k, v in figures.items() if k != "step"})
            if unrecorded:
                done = int(selection.seconds) if settings.seconds else step
                update(done, _latest(selection, baseline_of(problem, selection.objective)))
            if selection.best in unrecorded or (unrecorded and not selection.best["step"]):
                selection.policy.save(
                    folder.path / "checkpoints" / f"{label}{selection.policy.SUFFIX}"
                )

        selection = settings.train(problem, pool, seed, report, snapshot)
        report(settings.steps, selection)
    if (
        not selection.improved
        and getattr(problem, "pace", None)
        and selection.began_as in problem.rules
    ):
        selection.policy = problem.rule(selection.began_as)  # no network that only imitates it
    path = folder.path / "policies" / f"{label}{selection.policy.SUFFIX}"
    selection.policy.save(path)
    finished.save({"file": path.name, "selected": selection.state(), "seconds": selection.seconds})
    folder.discard(f"training_{label}")
    return Trained(
        name, selection, path, selection.seconds, baseline_of(problem, selection.objective)
    )


def learning_curves(
    trained: Sequence[Trained], problem_name: str, colours: Palette | None = None, against: str = ""
) -> Chart:
    """`against` is the baseline's name among the `colours`."""
    from matplotlib.ticker import LogFormatter

    figure, axes = new_figure()
    colours = palette([*(colours or ()), *(run.name for run in trained)])
    lines, key = {}, trained[0].selection.saved_key
    objective, baseline = trained[0].selection.objective, trained[0].baseline
    for run in trained:
        colour, history = colours[run.name], run.selection.history
        episodes, saved = ([row[name] for row in history] for name in ("episodes", key))
        [lines[run.name]] = axes.plot(
            episodes, saved, ".-", color=colour, markersize=3, linewidth=1.2
        )
        best = run.selection.best
        axes.plot(max(best["episodes"], episodes[0]), best[key], "o", color=colour)
    lines[baseline] = axes.axhline(
        0, color=colours.get(against, "black"), linewidth=1, linestyle="--"
    )
    unit = " (%)" if trained[0].selection.in_percent else ""
    ylabel = f"{_bettered(objective.cost)}\nagainst {baseline}{unit}"
    axes.set_ylabel(ylabel, parse_math=False)
    axes.set(xlabel="training episodes", xscale="log")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.5, 0.5)))
    # The first rounds may be far worse than the baseline, and would flatten the rest.
    worst_kept = min(0, *(run.selection.best[key] for run in trained))
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 1.5 * worst_kept - 30))
    axes.legend(lines.values(), lines, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    note = "Measured on validation instances. A large dot marks the checkpoint that was kept."
    return Chart(f"Learning on {problem_name}", figure, note)


def _latest(selection: Selected, baseline: str) -> str:
    figures = selection.history[-1]
    saved = f"{figures[selection.saved_key]:z,.1f}{'%' if selection.in_percent else ''}"
    bettered = _bettered(selection.objective.cost)
    return f"round {figures['step']:.0f}: {bettered} against {baseline}: {saved}"


def _bettered(cost: Measure) -> str:
    return f"{cost.words} {'gained' if cost.is_gain else 'saved'}"
