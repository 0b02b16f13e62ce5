"""Tour evaluations as a part of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipelines.numbers import microseconds, percent
from pipelines.report import Chart, Section, Table, new_figure
from pipelines.statistics import interval, paired
from pipelines.tsp.evaluation import Evaluation
from sim.tours.methods import THEN_SEARCH

ASYMMETRY_BANDS_PCT = ((1, 5), (6, 10), (11, 16), (17, 22))
BASELINE = "local-search"


def tour_section(evaluations: Mapping[str, Evaluation]) -> Section:
    blocks: list[Table | Chart] = [_table(*each) for each in evaluations.items()]
    summary: dict[str, Any] = {
        "results": [
            {"instances": kind, **_result(evaluation, method)}
            for kind, evaluation in evaluations.items()
            for method in evaluation.trials
        ]
    }
    if "biased" in evaluations:
        summary["gap_by_asymmetry_pct"] = gaps = _by_asymmetry(evaluations["biased"])
        blocks.append(_asymmetry_chart(gaps))
    answer = " ".join(_answer(*each) for each in evaluations.items() if each[1].trials)
    return Section("Shortest tours", answer, blocks, summary)


def _result(evaluation: Evaluation, method: str) -> dict[str, Any]:
    gaps_pct, trials = evaluation.gaps_pct(method), evaluation.trials
    gap_pct = interval(gaps_pct)
    against = paired(gaps_pct, evaluation.gaps_pct(BASELINE)) if BASELINE in trials else None
    return {
        "method": method,
        "gap_pct": gap_pct.mean,
        "gap_interval_pct": [gap_pct.low, gap_pct.high],
        "optimal_pct": 100 * float((gaps_pct < 1e-7).mean()),
        "p_against_local_search": against and against.p_value,
        "us_per_instance": trials[method].us_per_instance,
    }


def _answer(kind: str, evaluation: Evaluation) -> str:
    gap = {method: evaluation.gaps_pct(method).mean() for method in evaluation.trials}
    best = min(gap, key=lambda method: round(gap[method], 6))
    words = f"On {kind} instances {best} is closest, with a gap of {percent(gap[best])}."
    if "network" in gap:
        searched = gap.get("network" + THEN_SEARCH)
        after = "" if searched is None else f", and {percent(searched)} after local search"
        words += f" The network alone has {percent(gap['network'])}{after}."
    return words


def _table(kind: str, evaluation: Evaluation) -> Table:
    results = sorted(
        (_result(evaluation, m) for m in evaluation.trials), key=lambda r: r["gap_pct"]
    )
    rows = [
        [
            result["method"],
            "{:z.2f} [{:z.2f}, {:z.2f}]".format(result["gap_pct"], *result["gap_interval_pct"]),
            f"{result['optimal_pct']:.1f}",
            ""
            if result["p_against_local_search"] is None
            else f"{result['p_against_local_search']:.2g}",
            microseconds(result["us_per_instance"]),
        ]
        for result in results
    ]
    reference = "the proven optimum" if evaluation.is_proven else "the shortest tour found"
    return Table(
        f"{len(evaluation.graphs):,} {kind} instances of {evaluation.graphs.nodes} nodes",
        ["method", "gap (%)", "no gap (%)", f"p against {BASELINE}", "time each"],
        rows,
        f"Mean gaps to {reference}, with 95% intervals and Wilcoxon's test. Times are on one core.",
    )


def _by_asymmetry(evaluation: Evaluation) -> dict[str, dict[str, float]]:
    share_pct = np.rint(evaluation.graphs.asymmetry_pct())
    bands = {f"{a} to {b}": (share_pct >= a) & (share_pct <= b) for a, b in ASYMMETRY_BANDS_PCT}
    return {
        method: {
            band: float(evaluation.gaps_pct(method)[inside].mean())
            for band, inside in bands.items()
            if inside.any()
        }
        for method in evaluation.trials
    }


def _asymmetry_chart(gaps_pct: Mapping[str, Mapping[str, float]]) -> Chart:
    figure, axes = new_figure(height=4.2)
    alone = [
        method
        for method in gaps_pct
        if method == "network" + THEN_SEARCH or THEN_SEARCH not in method
    ]
    for index, method in enumerate(alone):
        by_band = gaps_pct[method]
        axes.plot(list(by_band), list(by_band.values()), "os"[index // 8 % 2] + "-", label=method)
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Links with a bias (%)", ylabel="Gap (%)", ylim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against asymmetry", figure)
