"""The matching stage's charts."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from matching import EXACT_SOLVERS
from pipelines.matching.evaluation import Evaluation
from pipelines.report import Chart, new_figure

if TYPE_CHECKING:
    from pipelines.matching.training import Training

MARKERS = "osD^vP*X<"


def learning_curves(trainings: Sequence["Training"]) -> Chart:
    figure, panels = new_figure(columns=2)
    labels = {"gap_pct": "Gap to the optimum (%)", "short_pct": "Instances short (%)"}
    for axes, (metric, label) in zip(panels, labels.items(), strict=True):
        for training in trainings:
            values = [metrics[metric] for metrics in training.curve.values()]
            [line] = axes.plot(list(training.curve), values, label=training.best.network.NAME)
            axes.plot(
                training.best.step, training.best.metrics[metric], "o", color=line.get_color()
            )
        axes.axhline(trainings[0].greedy[metric], color="grey", linestyle="--", label="greedy")
        axes.set_yscale("symlog", linthresh=0.1)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.set(xlabel="Training step", ylabel=label, ylim=(0, None))
    panels[0].legend(frameon=False)
    return Chart(
        "Learning curves", figure, "On validation. A dot marks the checkpoint that was kept."
    )


def gap_against_time(evaluation: Evaluation) -> Chart:
    figure, axes = new_figure(height=3.8)
    for result, marker in zip(evaluation.results.values(), cycle(MARKERS)):
        if math.isfinite(result.ranking_gap_pct):
            point = result.us_per_instance, result.ranking_gap_pct
            axes.plot(*point, marker=marker, markersize=8, linestyle="", label=result.method)
    axes.set(xscale="log", xlabel="Time per instance (µs)", ylabel="Ranking gap (%)")
    if axes.lines:
        figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against time", figure, "Lower and further left is better.")


def gap_by_size(evaluation: Evaluation) -> Chart:
    figure, axes = new_figure()
    inexact = [name for name in evaluation.results if name not in EXACT_SOLVERS]
    for name, marker in zip(inexact, cycle(MARKERS)):
        gaps_pct = evaluation.gap_by_vehicles_pct(name)
        axes.plot(list(gaps_pct), list(gaps_pct.values()), marker=marker, label=name)
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Vehicles", ylabel="Gap (%)")
    if inexact:
        figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap by size", figure)
