"""Results on a user's problem. A policy is measured against the best rule."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pipelines.numbers import microseconds
from pipelines.report import Section, Table
from pipelines.results import Results
from pipelines.statistics import Interval, interval
from sim.decisions import DecisionProblem


def own_section(problem: DecisionProblem, test: Results, judged: Sequence[str]) -> Section:
    """`judged` are the policies that the answer speaks of."""
    rule, first = min(problem.rules, key=test.mean), next(iter(problem.rules))
    count = len(test.values(rule))
    results = [_result(test, method, rule, first) for method in test.ranking()]
    sentences = [
        f"On {count:,} test instances of {problem.name}, the best rule is {rule}, with a mean cost "
        f"of {test.mean(rule):,.6g}.",
        *(
            f"{name} costs {test.mean(name):,.6g}: it is {test.against(name, rule).words(rule)}."
            for name in judged
            if name not in problem.rules
        ),
    ]
    summary = {"problem": problem.name, "instances": count, "best_rule": rule, "results": results}
    return Section(problem.name, " ".join(sentences), [_table(results, rule)], summary, test)


def _result(test: Results, method: str, rule: str, first: str) -> dict[str, Any]:
    against = test.against(method, rule)
    return {
        "method": method,
        "cost": test.mean(method),
        "cost_interval": asdict(interval(test.values(method))),
        "cost_by_seed": test.methods[method].means("cost", "seed")[1].tolist(),
        "saved_pct": asdict(against.gain_pct),
        "p_value": against.p_value,
        "saved_against_baseline_pct": asdict(test.against(method, first).gain_pct),
        "ms_per_instance": 1000 * test.seconds(method),
    }


def _table(results: Sequence[dict[str, Any]], rule: str) -> Table:
    def cells(row: dict[str, Any]) -> list[str]:
        compared = f"{Interval(**row['saved_pct']):z.2f}", f"{row['p_value']:.1g}"
        return [
            row["method"],
            f"{Interval(**row['cost_interval']):,.6g}",
            *(("", "") if row["method"] == rule else compared),
            microseconds(1000 * row["ms_per_instance"]),
        ]

    return Table(
        "Policies, best first",
        ["method", "cost", "saved (%)", "p", "time each"],
        list(map(cells, results)),
        f"Savings are against {rule}, the best rule, with paired 95% intervals and Wilcoxon's p.",
    )
