"""Trials as a part of a report: ranks, intervals and convergence."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pipelines.exams.experiment import CURVE
from pipelines.numbers import probability
from pipelines.report import Chart, Section, Table, new_figure
from pipelines.results import Results
from pipelines.statistics import Interval, interval, paired
from sim.exams.objectives import prices_violations

FEWEST_TRIALS = 6  # with fewer, Wilcoxon's p cannot fall below 0.05


def ranking_section(table: Results, objective: str) -> Section:
    results, methods = table.by("dataset"), list(table.methods)
    rows = {name: _rows(trials) for name, trials in results.items()}
    ranks = {method: [each[method]["rank"] for each in rows.values()] for method in methods}
    mean_rank = {method: float(np.mean(ranks[method])) for method in methods}
    best = min(methods, key=mean_rank.__getitem__)
    clear = sum(
        each[best]["rank"] == 1
        and all(each[m]["p_against_best"] < 0.05 for m in methods if m != best)
        for each in rows.values()
    )
    rank_rows = [[name, *(f"{each[m]['rank']:g}" for m in methods)] for name, each in rows.items()]
    rank_rows.append(["mean", *(f"{mean_rank[method]:.2f}" for method in methods)])
    evidence = f"It beats every other method significantly on {clear} of {len(rows)} instances."
    if any(each[best]["trials"] < FEWEST_TRIALS for each in rows.values()):
        evidence = f"A test of significance needs at least {FEWEST_TRIALS} trials."
    return Section(
        "Exam timetabling",
        f"Under {objective}, {best} has the best mean rank, {mean_rank[best]:.2f}. {evidence}",
        [
            Table("Ranks", ["instance", *methods], rank_rows, _rank_note(objective)),
            _costs(rows),
            _convergence(results),
        ],
        {
            "objective": objective,
            "mean_rank": mean_rank,
            "results": [
                {"instance": name, "method": m, **each[m]}
                for name, each in rows.items()
                for m in methods
            ],
        },
    )


def _rank_note(objective: str) -> str:
    if prices_violations(objective):
        return "By mean cost, in which clashes and missing seats are weighed."
    return "By the number of valid timetables, and then by their mean cost."


def _rows(trials: Results) -> dict[str, dict[str, Any]]:
    """A timetable with no cost is worse than any that has one."""
    from scipy.stats import rankdata

    costs = {method: trials.values(method) for method in trials.methods}
    beyond = 2 * np.nan_to_num(trials["cost"]).max() + 1
    scores = {method: np.nan_to_num(each, nan=beyond * len(each)) for method, each in costs.items()}
    ranks = dict(
        zip(costs, rankdata([each.mean() for each in scores.values()]).tolist(), strict=True)
    )
    best, rows = min(ranks, key=ranks.__getitem__), {}
    for method, each in costs.items():
        counted = interval(each[~np.isnan(each)]) if not np.isnan(each).all() else None
        rows[method] = {
            "rank": ranks[method],
            "feasible": int(trials.methods[method]["feasible"].sum()),
            "trials": len(each),
            "cost": counted and counted.mean,
            "cost_interval": counted and [counted.low, counted.high],
            "best_cost": counted and float(np.nanmin(each)),
            "p_against_best": paired(scores[method], scores[best]).p_value,
        }
    return rows


def _costs(rows: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> Table:
    def cells(row: Mapping[str, Any]) -> list[str]:
        known = row["cost"] is not None
        return [
            f"{row['feasible']} of {row['trials']}",
            f"{Interval(row['cost'], *row['cost_interval']):,.6g}" if known else "n/a",
            f"{row['best_cost']:,.6g}" if known else "n/a",
            probability(row["p_against_best"]) if row["rank"] > 1 else "",
        ]

    return Table(
        "Costs",
        ["instance", "method", "valid", "mean cost", "best", "p against the best"],
        [
            [name, method, *cells(row)]
            for name, each in rows.items()
            for method, row in each.items()
        ],
        "With 95% intervals, and Wilcoxon's test over trials that share a seed.",
    )


def _convergence(results: Mapping[str, Results]) -> Chart:
    columns = min(3, len(results))
    rows = -(-len(results) // columns)
    figure, panels = new_figure(rows, columns, height=0.6 + 2.6 * rows, squeeze=False)
    for axes, (name, trials) in zip(panels.flat, results.items(), strict=False):
        for method, each in trials.methods.items():
            axes.plot(list(CURVE.values()), [each[key].mean() for key in CURVE], label=method)
        axes.set_title(name, parse_math=False)
        axes.set(xlabel="Budget spent (%)", ylabel="Best cost so far")
    for unused in panels.flat[len(results) :]:
        unused.set_visible(False)
    figure.legend(
        *panels[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=5,
        frameon=False,
    )
    return Chart("Convergence", figure, "Means over trials, from where all of them have a cost.")
