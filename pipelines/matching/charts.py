"""The charts of a comparison of matching methods."""

import math

from matching import EXACT_SOLVERS
from pipelines.matching.evaluation import Evaluation
from pipelines.report import Chart, Palette, new_figure, ranking_chart

MARKERS = "osD^vP*X<"


def gaps(evaluation: Evaluation, colours: Palette) -> Chart:
    """A bar for each method's gap, best first. Exact solvers that tie share a bar."""
    leaders, results = evaluation.leaders, evaluation.results
    best = ", ".join(leaders)
    gaps_pct = {best: results[leaders[0]].ranking_gap_pct}
    for name, result in results.items():
        if name not in leaders:
            gaps_pct[name] = result.ranking_gap_pct
    note = (
        "On the instances where every method serves and charges all that can be. Those that least "
        "often fail to do so come first."
    )
    colours = {**colours, best: colours[leaders[0]]}
    return ranking_chart("Cost above the optimum (%)", gaps_pct, colours, best, note=note)


def gap_against_time(evaluation: Evaluation, colours: Palette) -> Chart:
    figure, axes = new_figure(height=3.8)
    for name, result in evaluation.results.items():
        if math.isfinite(result.ranking_gap_pct):
            point = result.us_per_instance, result.ranking_gap_pct
            axes.plot(*point, markersize=8, linestyle="", **_style(name, colours))
    axes.set(xscale="log", xlabel="Time per instance (µs)", ylabel="Ranking gap (%)")
    if axes.lines:
        figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against time", figure, "Lower and further left is better.")


def gap_by_size(evaluation: Evaluation, colours: Palette) -> Chart:
    figure, axes = new_figure()
    inexact = [name for name in evaluation.results if name not in EXACT_SOLVERS]
    for name in inexact:
        gaps_pct = evaluation.gap_by_vehicles_pct(name)
        axes.plot(list(gaps_pct), list(gaps_pct.values()), **_style(name, colours))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.set(xlabel="Vehicles", ylabel="Gap (%)")
    if inexact:
        figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap by size", figure)


def _style(method: str, colours: Palette) -> dict[str, str]:
    marker = MARKERS[list(colours).index(method) % len(MARKERS)]
    return {"label": method, "color": colours[method], "marker": marker}
