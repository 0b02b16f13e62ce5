"""The report of a comparison of search methods: their ranks, costs and convergence."""

import math
from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from pipelines.numbers import probability
from pipelines.report import Chart, Section, Table, new_figure
from pipelines.results import Results
from pipelines.statistics import Interval, interval, paired
from pipelines.study.searches.trials import CURVE

FEWEST_TRIALS = 6  # with fewer, Wilcoxon's p cannot fall below 0.05


class Standing(TypedDict):
    """How one method did on one instance. The costs are None if no trial has one."""

    rank: float
    feasible: int
    trials: int
    cost: float | None
    cost_interval: list[float] | None
    best_cost: float | None
    p_against_best: float


Standings = Mapping[str, Mapping[str, Standing]]  # by instance, and then by method


def ranking_section(table: Results, title: str, objective: str, rank_note: str) -> Section:
    """`objective` names the cost, and `rank_note` says how the methods were ranked."""
    results = table.by("dataset")
    methods = list(table.methods)
    standings = {instance: _standings(trials) for instance, trials in results.items()}
    mean_rank = {
        method: float(np.mean([each[method]["rank"] for each in standings.values()]))
        for method in methods
    }
    best = min(methods, key=mean_rank.__getitem__)
    rank_rows = [
        [instance, *(f"{each[method]['rank']:g}" for method in methods)]
        for instance, each in standings.items()
    ]
    rank_rows.append(["mean", *(f"{mean_rank[method]:.2f}" for method in methods)])
    return Section(
        title,
        f"Under {objective}, {best} has the best mean rank, {mean_rank[best]:.2f}. "
        + _evidence(standings, best),
        [
            Table("Ranks", ["instance", *methods], rank_rows, rank_note),
            _costs(standings),
            _convergence(results),
        ],
        {
            "objective": objective,
            "mean_rank": mean_rank,
            "results": [
                {"instance": instance, "method": method, **each[method]}
                for instance, each in standings.items()
                for method in methods
            ],
        },
    )


def _evidence(standings: Standings, best: str) -> str:
    if any(each[best]["trials"] < FEWEST_TRIALS for each in standings.values()):
        return f"A test of significance needs at least {FEWEST_TRIALS} trials."
    wins = 0
    for each in standings.values():
        others = [standing for method, standing in each.items() if method != best]
        if each[best]["rank"] == 1 and all(other["p_against_best"] < 0.05 for other in others):
            wins += 1
    return f"It beats every other method significantly on {wins} of {len(standings)} instances."


def _standings(trials: Results) -> dict[str, Standing]:
    """Rank the methods on one instance."""
    from scipy.stats import rankdata

    costs = {method: trials.values(method) for method in trials.methods}
    # A trial with no cost scores so badly that no other trials of its method make up for it.
    beyond = 2 * np.nan_to_num(trials["cost"]).max() + 1
    scores = {method: np.nan_to_num(each, nan=beyond * len(each)) for method, each in costs.items()}
    means = [each.mean() for each in scores.values()]
    ranks = dict(zip(costs, rankdata(means).tolist(), strict=True))
    best = min(ranks, key=ranks.__getitem__)
    standings = {}
    for method, each in costs.items():
        known = each[~np.isnan(each)]
        estimate = interval(known) if len(known) else None
        standings[method] = Standing(
            rank=ranks[method],
            feasible=int(trials.methods[method]["feasible"].sum()),
            trials=len(each),
            cost=estimate.mean if estimate else None,
            cost_interval=[estimate.low, estimate.high] if estimate else None,
            best_cost=float(known.min()) if estimate else None,
            p_against_best=paired(scores[method], scores[best]).p_value,
        )
    return standings


def _costs(standings: Standings) -> Table:
    rows = []
    for instance, by_method in standings.items():
        for method, each in by_method.items():
            mean = least = "n/a"
            if each["cost"] is not None and each["cost_interval"] is not None:
                mean = f"{Interval(each['cost'], *each['cost_interval']):,.6g}"
                least = f"{each['best_cost']:,.6g}"
            valid = f"{each['feasible']} of {each['trials']}"
            p_value = probability(each["p_against_best"]) if each["rank"] > 1 else ""
            rows.append([instance, method, valid, mean, least, p_value])
    return Table(
        "Costs",
        ["instance", "method", "valid", "mean cost", "best", "p against the best"],
        rows,
        "With 95% intervals, and Wilcoxon's test over trials that share a seed.",
    )


def _convergence(results: Mapping[str, Results]) -> Chart:
    columns = min(3, len(results))
    rows = math.ceil(len(results) / columns)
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
