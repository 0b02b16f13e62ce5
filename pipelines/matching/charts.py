"""The matching stage's charts."""

import math
from itertools import cycle

from matching import EXACT_SOLVERS
from pipelines.matching.evaluation import Evaluation
from pipelines.report import Chart, new_figure

MARKERS = "osD^vP*X<"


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
