"""Results on a user's problem. A policy is measured against the best rule."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from pipelines.comparison.contrasts import cost_format
from pipelines.numbers import microseconds
from pipelines.report import Section, Table
from pipelines.results import Results
from pipelines.statistics import interval
from sim.decisions import DecisionProblem


def own_section(
    problem: DecisionProblem, test: Results, judged: Sequence[str], choice: str | None = None
) -> Section:
    """`judged` are the policies that the answer speaks of, and `choice` won on validation."""
    rule, first = min(problem.rules, key=test.mean), next(iter(problem.rules))
    count, spec = len(test.values(rule)), cost_format(test.mean(rule))
    results = [_result(test, method, rule, first) for method in test.ranking()]
    advised = recommended(problem, test, choice or test.ranking()[0])
    sentences = [
        f"Use {advised}.",
        f"On {count:,} test instances of {problem.name}, the best rule is {rule}, with a mean cost "
        f"of {test.mean(rule):{spec}}.",
        *(
            f"{name} costs {test.mean(name):{spec}}, and is {test.against(name, rule).words(rule)}."
            for name in sorted(
                set(judged), key=lambda name: (name != advised, test.mean(name), name)
            )
            if name not in problem.rules
        ),
    ]
    if choice and test.mean(choice) != test.mean(advised):
        sentences.append(f"{choice} led on validation, but has no clear lead here.")
    summary = {"problem": problem.name, "instances": count, "best_rule": rule, "results": results}
    return Section(problem.name, " ".join(sentences), [_table(test, rule)], summary, test)


def recommended(problem: DecisionProblem, test: Results, choice: str) -> str:
    """The best rule, unless the choice is clearly better."""
    rule = min(problem.rules, key=test.mean)
    return choice if test.against(choice, rule).gain.low > 0 else rule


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


def _table(test: Results, rule: str) -> Table:
    def cells(method: str) -> list[str]:
        against = test.against(method, rule)
        return [
            method,
            format(interval(test.values(method)), cost_format(test.mean(method))),
            "" if method == rule else f"{against.change_pct:+z.2f}",
            microseconds(1e6 * test.seconds(method)),
            "" if method == rule else f"{against.p_value:.1g}",
        ]

    return Table(
        "Policies, best first",
        ["method", "cost", "change (%)", "time an instance", "p"],
        list(map(cells, test.ranking())),
        f"Changes are from {rule}, the best rule, with paired 95% intervals and Wilcoxon's p.",
    )
