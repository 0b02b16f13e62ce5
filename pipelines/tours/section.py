"""The tours' part of a report: an answer, a chart and a table for each kind of instance."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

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

ASYMMETRY_BANDS_PCT = ((1, 5), (6, 10), (11, 16), (17, 22))  # of the links of a biased instance
BASELINE = "local-search"  # against which each method's p-value is worked out


class Figures(TypedDict):
    """One method on one kind of instance, as the JSON has it."""

    method: str
    gap_pct: float
    gap_interval_pct: list[float]
    optimal_pct: float
    p_against_local_search: float | None
    us_per_instance: float


def tour_section(findings: Sequence[Findings], nodes: int) -> Section:
    """`findings` has an entry for each kind of instance."""
    test = Results.joined(each.test for each in findings)
    trained = findings[0].trained
    choices = {each.experiment.name: each.choice for each in findings}
    by_kind = test.by("dataset")
    colours = palette(test.methods)

    sentences = []
    blocks: list[Table | Chart] = []
    json_rows = []
    for kind, results in by_kind.items():
        figures = {method: _figures(results, method) for method in results.methods}
        sentences.append(_answer(kind, results, nodes, choices[kind]))
        blocks.append(_gap_chart(kind, results, nodes, colours, choices[kind]))
        blocks.append(_table(kind, results, figures, nodes))
        json_rows += [{"instances": kind, **row} for row in figures.values()]
    sentences += findings[0].unimproved.values()
    blocks.insert(1, glossary({method: meaning(method) for method in test.methods}))

    summary: dict[str, object] = {"results": json_rows}
    if "biased" in by_kind:
        gaps_pct = _gaps_by_asymmetry_pct(by_kind["biased"])
        summary["gap_by_asymmetry_pct"] = gaps_pct
        blocks.append(_asymmetry_chart(gaps_pct, colours))
    if trained:
        blocks.append(network_curves(trained, colours))
    summary["choice"] = choices
    summary["trained"] = {each.name: each.summary() for each in trained}
    return Section("Shortest tours", " ".join(sentences), blocks, summary)


def _figures(results: Results, method: str) -> Figures:
    gaps_pct = results.values(method, "gap_pct")
    mean_gap_pct = interval(gaps_pct)
    against = results.against(method, BASELINE, "gap_pct") if BASELINE in results.methods else None
    return Figures(
        method=method,
        gap_pct=mean_gap_pct.mean,
        gap_interval_pct=[mean_gap_pct.low, mean_gap_pct.high],
        optimal_pct=100 * float((gaps_pct < 1e-7).mean()),
        p_against_local_search=against.p_value if against else None,
        us_per_instance=1e6 * results.seconds(method),
    )


def _reference(nodes: int) -> str:
    """What the gaps are measured against, in words."""
    return "the proven optimum" if nodes <= PROVEN_UP_TO else "the shortest tour found"


def _answer(kind: str, results: Results, nodes: int, choice: str) -> str:
    """Which method to use on this kind of instance, and how the network compares."""
    gap = {method: percent(results.mean(method, "gap_pct")) for method in results.methods}
    unit = " km" if kind == "roads" else ""
    sentences = [
        f"For {nodes} stops {KINDS[kind]}, use {choice}: its mean tour is "
        f"{results.mean(choice):,.2f}{unit} long, which is {gap[choice]} above {_reference(nodes)}."
    ]
    standing = standings(results)
    ranking = list(standing)
    tied = [each for each in ranking if each != choice and standing[each] == standing[choice]]
    if tied:
        faster = ", and takes less time" if choice == ranking[0] else ""
        sentences.append(f"It ties with {listed(tied)}{faster}.")
    if "network" in gap and choice != "network":
        searched = gap.get("network" + THEN_SEARCH)
        after = f", and {searched} after local search" if searched else ""
        sentences.append(f"The neural network alone is {gap['network']} above it{after}.")
    return " ".join(sentences)


def _gap_chart(kind: str, results: Results, nodes: int, colours: Palette, choice: str) -> Chart:
    gaps_pct = {method: results.mean(method, "gap_pct") for method in standings(results)}
    title = f"Length above {_reference(nodes)} (%), for stops {KINDS[kind]}"
    return ranking_chart(title, gaps_pct, colours, choice)


def _table(kind: str, results: Results, figures: Mapping[str, Figures], nodes: int) -> Table:
    def cells(row: Figures) -> list[str]:
        low, high = row["gap_interval_pct"]
        p_value = row["p_against_local_search"]
        return [
            row["method"],
            f"{results.mean(row['method']):,.3f}",
            f"{row['gap_pct']:z.2f} [{low:z.2f}, {high:z.2f}]",
            f"{row['optimal_pct']:.1f}",
            microseconds(row["us_per_instance"]),
            "" if p_value is None else probability(p_value),
        ]

    length = "km" if kind == "roads" else "length"
    return Table(
        f"{len(results) // len(figures):,} {kind} instances of {nodes} stops",
        ["method", length, "gap (%)", "no gap (%)", "time each", f"p against {BASELINE}"],
        [cells(figures[method]) for method in standings(results)],
        f"Mean gaps to {_reference(nodes)}, with 95% intervals and Wilcoxon's test. Times are on "
        "one core.",
    )


def _gaps_by_asymmetry_pct(results: Results) -> dict[str, dict[str, float]]:
    """Each method's mean gap, for each band of asymmetry that has any instances."""

    def by_band(rows: Results) -> dict[str, float]:
        share_pct = np.rint(rows["asymmetry_pct"])
        gaps_pct = {}
        for low, high in ASYMMETRY_BANDS_PCT:
            in_band = (low <= share_pct) & (share_pct <= high)
            if in_band.any():
                gaps_pct[f"{low} to {high}"] = float(rows["gap_pct"][in_band].mean())
        return gaps_pct

    return {method: by_band(rows) for method, rows in results.methods.items()}


def _asymmetry_chart(gaps_pct: Mapping[str, Mapping[str, float]], colours: Palette) -> Chart:
    figure, axes = new_figure(height=4.2)
    for method, by_band in gaps_pct.items():
        if THEN_SEARCH in method and method != "network" + THEN_SEARCH:
            continue  # one line is enough to show what local search adds to a network
        axes.plot(list(by_band), list(by_band.values()), "o-", color=colours[method], label=method)
    axes.set_yscale("symlog", linthresh=1)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="Links with a bias (%)", ylabel="Gap (%)", ylim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    return Chart("Gap against asymmetry", figure)
