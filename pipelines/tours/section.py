"""Tour evaluations as a part of a report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pipelines.numbers import listed, microseconds, percent, probability
from pipelines.report import (
    Chart,
    Palette,
    Section,
    Table,
    glossary,
    new_figure,
    palette,
    ranking_chart,
)
from pipelines.results import Results
from pipelines.statistics import interval
from pipelines.study.curves import network_curves
from pipelines.study.findings import Findings
from pipelines.tours.experiment import PROVEN_UP_TO, standings
from pipelines.tours.meanings import KINDS, meaning
from sim.tours.methods import THEN_SEARCH

ASYMMETRY_BANDS_PCT = ((1, 5), (6, 10), (11, 16), (17, 22))
BASELINE = "local-search"


def tour_section(findings: Sequence[Findings], nodes: int) -> Section:
    table, trained = Results.joined(each.test for each in findings), findings[0].trained
    choices = {each.experiment.name: each.choice for each in findings}
    kinds = table.by("dataset")
    rows = {kind: [_result(each, m) for m in each.methods] for kind, each in kinds.items()}
    colours = palette(table.methods)
    blocks: list[Table | Chart] = []
    for kind, each in kinds.items():
        blocks += (
            _gap_chart(kind, each, nodes, colours, choices[kind]),
            _table(kind, each, rows[kind], nodes),
        )
    blocks.insert(1, glossary({method: meaning(method) for method in table.methods}))
    summary: dict[str, Any] = {
        "results": [{"instances": kind, **row} for kind in kinds for row in rows[kind]]
    }
    if "biased" in kinds:
        summary["gap_by_asymmetry_pct"] = gaps = _by_asymmetry(kinds["biased"])
        blocks.append(_asymmetry_chart(gaps, colours))
    if trained:
        blocks.append(network_curves(trained, colours))
    summary |= {"choice": choices, "trained": {each.name: each.summary() for each in trained}}
    sentences = [_answer(kind, each, nodes, choices[kind]) for kind, each in kinds.items()]
    sentences += findings[0].unimproved.values()
    return Section("Shortest tours", " ".join(sentences), blocks, summary)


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


def _reference(nodes: int) -> str:
    return "the proven optimum" if nodes <= PROVEN_UP_TO else "the shortest tour found"


def _answer(kind: str, results: Results, nodes: int, best: str) -> str:
    gap = {method: percent(results.mean(method, "gap_pct")) for method in results.methods}
    ranked = standings(results)
    others = [method for method in ranked if method != best]
    words = (
        f"For {nodes} stops {KINDS[kind]}, use {best}: its mean tour is "
        f"{results.mean(best):,.2f}{' km' * (kind == 'roads')} long, which is {gap[best]} above "
        f"{_reference(nodes)}."
    )
    if tied := [method for method in others if ranked[method] == ranked[best]]:
        words += f" It ties with {listed(tied)}"
        words += ", and takes less time." if best == next(iter(ranked)) else "."
    if "network" in gap and best != "network":
        searched = gap.get("network" + THEN_SEARCH)
        after = f", and {searched} after local search" if searched else ""
        words += f" The neural network alone is {gap['network']} above it{after}."
    return words


def _gap_chart(kind: str, results: Results, nodes: int, colours: Palette, choice: str) -> Chart:
    gaps_pct = {method: results.mean(method, "gap_pct") for method in standings(results)}
    title = f"Length above {_reference(nodes)} (%), for stops {KINDS[kind]}"
    return ranking_chart(title, gaps_pct, colours, choice)


def _table(kind: str, results: Results, rows: list[dict[str, Any]], nodes: int) -> Table:
    def cells(row: dict[str, Any]) -> list[str]:
        p_value = row["p_against_local_search"]
        return [
            row["method"],
            f"{results.mean(row['method']):,.3f}",
            "{:z.2f} [{:z.2f}, {:z.2f}]".format(row["gap_pct"], *row["gap_interval_pct"]),
            f"{row['optimal_pct']:.1f}",
            microseconds(row["us_per_instance"]),
            "" if p_value is None else probability(p_value),
        ]

    by_method, length = {row["method"]: row for row in rows}, "km" if kind == "roads" else "length"
    return Table(
        f"{len(results) // len(rows):,} {kind} instances of {nodes} stops",
        ["method", length, "gap (%)", "no gap (%)", "time each", f"p against {BASELINE}"],
        [cells(by_method[method]) for method in standings(results)],
        f"Mean gaps to {_reference(nodes)}, with 95% intervals and Wilcoxon's test. Times are on "
        "one core.",
    )


def _by_asymmetry(results: Results) -> dict[str, dict[str, float]]:
    def by_band(rows: Results) -> dict[str, float]:
        share_pct = np.rint(rows["asymmetry_pct"])
        bands = {f"{a} to {b}": (share_pct >= a) & (share_pct <= b) for a, b in ASYMMETRY_BANDS_PCT}
        return {band: float(rows["gap_pct"][at].mean()) for band, at in bands.items() if at.any()}

    return {method: by_band(rows) for method, rows in results.methods.items()}


def _asymmetry_chart(gaps_pct: Mapping[str, Mapping[str, float]], colours: Palette) -> Chart:
    figure, axes = new_figure(height=4.2)
    alone = [
        method
        for method in gaps_pct
        if method == "network" + THEN_SEARCH or THEN_SEARCH not in method
    ]
    for method in alone:
        by_band = gaps_pct[method]
        axes.plot(list(by_band), list(by_band.values()), "o-", color=colours[method], label=method)
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Links with a bias (%)", ylabel="Gap (%)", ylim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against asymmetry", figure)
