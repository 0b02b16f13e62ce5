"""The matching stage's tables."""

from pipelines.matching.evaluation import Evaluation
from pipelines.numbers import microseconds, percent
from pipelines.report import Table


def comparison_table(evaluation: Evaluation) -> Table:
    rows = [
        [
            result.method,
            *(f"{evaluation.table.mean(result.method, m):,.2f}" for m in ("served", "empty_km")),
            *map(percent, (result.short_pct, result.gap_pct, result.ranking_gap_pct)),
            *map(percent, (result.empty_gap_pct, result.optimal_pct)),
            str(result.infeasible),
            microseconds(result.us_per_instance),
        ]
        for result in evaluation.results.values()
    ]
    return Table(
        f"Matchers on {len(evaluation):,} test instances, best first",
        [
            *("Method", "Riders served", "Empty km", "Short", "Gap", "Ranking gap"),
            *("Empty km gap", "Optimal", "Infeasible", "Time"),
        ],
        rows,
        note="Riders and kilometres are means for an instance. Short: instances with fewer "
        "requests served or vehicles sent to charge than the optimum. Gap: cost above the optimum "
        "on the other instances. Ranking gap: the same, where no method is short. Time is per "
        "instance, in a batch on one thread.",
    )


def error_table(evaluation: Evaluation) -> Table:
    errors = {name: evaluation.errors(name) for name in evaluation.results}
    measures = [key.upper().replace("_PCT", " (%)") for key in next(iter(errors.values()))]
    return Table(
        "Errors in cost against the optimum",
        ["Method", *measures],
        [[name, *(f"{value:.3f}" for value in row.values())] for name, row in errors.items()],
        note="Mean absolute, mean squared, root mean squared and median error, then the same as "
        "percentages of each instance's optimum; over the instances where the method is not short.",
    )


def time_table(evaluation: Evaluation) -> Table:
    times_us = {name: evaluation.time_quantiles_us(name) for name in evaluation.results}
    return Table(
        "Time for one instance on its own",
        ["Method", *next(iter(times_us.values()))],
        [[name, *map(microseconds, row.values())] for name, row in times_us.items()],
        note="Quantiles over the first test instances: 200, or as many as a second allows.",
    )
