"""Tour evaluations as a part of a report."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipelines.numbers import microseconds, percent
from pipelines.report import Chart, Section, Table, new_figure
from pipelines.results import Results
from pipelines.statistics import interval
from pipelines.tsp.evaluation import PROVEN_UP_TO
from sim.tours.methods import THEN_SEARCH

ASYMMETRY_BANDS_PCT = ((1, 5), (6, 10), (11, 16), (17, 22))
BASELINE = "local-search"


def tour_section(table: Results, nodes: int) -> Section:
    kinds = table.by("dataset")
    rows = {kind: [_result(each, m) for m in each.methods] for kind, each in kinds.items()}
    blocks: list[Table | Chart] = [
        _table(kind, rows[kind], len(each) // len(each.methods), nodes)
        for kind, each in kinds.items()
    ]
    summary: dict[str, Any] = {
        "results": [{"instances": kind, **row} for kind in kinds for row in rows[kind]]
    }
    if "biased" in kinds:
        summary["gap_by_asymmetry_pct"] = gaps = _by_asymmetry(kinds["biased"])
        blocks.append(_asymmetry_chart(gaps))
    answer = " ".join(_answer(*each) for each in kinds.items())
    return Section("Shortest tours", answer, blocks, summary, table)


def _result(results: Results, method: str) -> dict[str, Any]:
    gap_pct = interval(gaps_pct := results.values(method, "gap_pct"))
    against = results.against(method, BASELINE, "gap_pct") if BASELINE in results.methods else None
    return {
        "method": method,
        "gap_pct": gap_pct.mean,
        "gap_interval_pct": [gap_pct.low, gap_pct.high],
        "optimal_pct": 100 * float((gaps_pct < 1e-7).mean()),
        "p_against_local_search": against and against.p_value,
        "us_per_instance": 1e6 * results.seconds(method),
    }


def _answer(kind: str, results: Results) -> str:
    gap = {method: results.mean(method, "gap_pct") for method in results.methods}
    best = min(gap, key=lambda method: round(gap[method], 6))
    words = f"On {kind} instances {best} is closest, with a gap of {percent(gap[best])}."
    if "network" in gap:
        searched = gap.get("network" + THEN_SEARCH)
        after = "" if searched is None else f", and {percent(searched)} after local search"
        words += f" The network alone has {percent(gap['network'])}{after}."
    return words


def _table(kind: str, results: list[dict[str, Any]], count: int, nodes: int) -> Table:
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
        for result in sorted(results, key=lambda result: result["gap_pct"])
    ]
    reference = "the proven optimum" if nodes <= PROVEN_UP_TO else "the shortest tour found"
    return Table(
        f"{count:,} {kind} instances of {nodes} nodes",
        ["method", "gap (%)", "no gap (%)", f"p against {BASELINE}", "time each"],
        rows,
        f"Mean gaps to {reference}, with 95% intervals and Wilcoxon's test. Times are on one core.",
    )


def _by_asymmetry(results: Results) -> dict[str, dict[str, float]]:
    def by_band(rows: Results) -> dict[str, float]:
        share_pct = np.rint(rows["asymmetry_pct"])
        bands = {f"{a} to {b}": (share_pct >= a) & (share_pct <= b) for a, b in ASYMMETRY_BANDS_PCT}
        return {band: float(rows["gap_pct"][at].mean()) for band, at in bands.items() if at.any()}

    return {method: by_band(rows) for method, rows in results.methods.items()}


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
