"""The tables of a comparison of matching methods."""

from pipelines.matching.evaluation import Evaluation
from pipelines.numbers import microseconds, percent
from pipelines.report import Table


def comparison_table(evaluation: Evaluation) -> Table:
    rows = [
        {
            "Method": result.method,
            "Riders served": f"{evaluation.table.mean(result.method, 'served'):,.2f}",
            "Empty km": f"{evaluation.table.mean(result.method, 'empty_km'):,.2f}",
            "Short": percent(result.short_pct),
            "Gap": percent(result.gap_pct),
            "Ranking gap": percent(result.ranking_gap_pct),
            "Empty km gap": percent(result.empty_gap_pct),
            "Optimal": percent(result.optimal_pct),
            "Infeasible": str(result.infeasible),
            "Time": microseconds(result.us_per_instance),
        }
        for result in evaluation.results.values()
    ]
    return Table(
        f"Matchers on {len(evaluation):,} test instances, best first",
        list(rows[0]),
        [list(row.values()) for row in rows],
        note="Riders and kilometres are means for an instance. Short: instances with fewer "
        "requests served or vehicles sent to charge than the optimum. Gap: cost above the optimum "
        "on the other instances. Ranking gap: the same, where no method is short. Time is per "
        "instance, in a batch on one thread.",
    )


def error_table(evaluation: Evaluation) -> Table:
    errors = {name: evaluation.errors(name) for name in evaluation.results}
    best = evaluation.leaders[0]
    measures = [key.upper().replace("_PCT", " (%)") for key in errors[best]]
    return Table(
        "Errors in cost against the optimum",
        ["Method", *measures],
        [[name, *(f"{value:.3f}" for value in row.values())] for name, row in errors.items()],
        note="Mean absolute, mean squared, root mean squared and median error, then the same as "
        "percentages of each instance's optimum; over the instances where the method is not short.",
    )


def time_table(evaluation: Evaluation) -> Table:
    times_us = {name: evaluation.time_quantiles_us(name) for name in evaluation.results}
    quantiles = list(times_us[evaluation.leaders[0]])
    return Table(
        "Time for one instance on its own",
        ["Method", *quantiles],
        [[name, *map(microseconds, row.values())] for name, row in times_us.items()],
        note="Quantiles over the first test instances: 200, or as many as a second allows.",
    )
