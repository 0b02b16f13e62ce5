"""The matching stage's table and charts."""

import math
from typing import TYPE_CHECKING

from pipelines.matching.evaluation import Evaluation
from pipelines.matching.numbers import microseconds, percent
from pipelines.report import Chart, Table, new_figure

if TYPE_CHECKING:
    from pipelines.matching.training import Training


def comparison_table(evaluation: Evaluation) -> Table:
    rows = [
        [
            result.method,
            *map(percent, (result.short_pct, result.gap_pct, result.ranking_gap_pct)),
            percent(result.empty_gap_pct),
            str(result.infeasible),
            microseconds(result.us_per_instance),
        ]
        for result in evaluation.results.values()
    ]
    return Table(
        f"Matchers on {len(evaluation):,} test instances, best first",
        ["Method", "Short", "Gap", "Ranking gap", "Empty km gap", "Infeasible", "Time"],
        rows,
        note="Short: instances with fewer requests served or vehicles sent to charge than the "
        "optimum. Gap: cost above the optimum on the other instances. Ranking gap: the same, "
        "where no method is short. Time is per instance, in a batch on one thread.",
    )


def learning_curve(training: "Training") -> Chart:
    figure, panels = new_figure(columns=2)
    labels = {"gap_pct": "Gap to the optimum (%)", "short_pct": "Instances short (%)"}
    for axes, (metric, label) in zip(panels, labels.items(), strict=True):
        values = [metrics[metric] for metrics in training.curve.values()]
        axes.plot(list(training.curve), values, marker=".", label="pgn")
        axes.axhline(training.greedy[metric], color="grey", linestyle="--", label="greedy")
        chosen = training.best.step, training.best.metrics[metric]
        axes.plot(*chosen, marker="o", linestyle="", label="chosen checkpoint")
        axes.set(xlabel="Training step", ylabel=label, ylim=(0, None))
    panels[0].legend(frameon=False)
    return Chart("The PGN's learning curve", figure, "On the validation instances.")


def gap_against_time(evaluation: Evaluation) -> Chart:
    figure, axes = new_figure()
    for result, marker in zip(evaluation.results.values(), "osD^vP*X", strict=False):
        if math.isfinite(result.ranking_gap_pct):
            point = result.us_per_instance, result.ranking_gap_pct
            axes.plot(*point, marker=marker, markersize=8, linestyle="", label=result.method)
    axes.set(xscale="log", xlabel="Time per instance (µs)", ylabel="Ranking gap (%)")
    if axes.lines:
        figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against time", figure, "Lower and further left is better.")
