"""Rules for a problem that lists none, so that a learner has something to be measured against."""

import numpy as np

from sim.decisions.encoding import ACTION
from sim.decisions.own.problem import OwnProblem

MOST_FEATURES, MOST_FIXED_ACTIONS = 12, 16  # that are tried
TRIED_ON, KEPT = 2, 3  # training instances, and rules


def simple_rules(problem: OwnProblem) -> dict[str, str]:
    """The best few of these: a feature's lowest or highest value, and always the same action."""
    rules, features = {}, problem.features
    if encoding := problem.encoding:
        spread = np.linspace(0, encoding.actions - 1, MOST_FIXED_ACTIONS).round().astype(int)
        for action in encoding.first_action + np.unique(spread):
            rules[f"always-{action}"] = f"({ACTION} - {action}) ** 2"
        features = tuple(column.name for column in encoding.columns if column.stride)
    for feature in features[:MOST_FEATURES]:
        rules |= {f"lowest-{feature}": feature, f"highest-{feature}": f"-{feature}"}
    instances = problem.draw("train", TRIED_ON)
    problem.rules, by_costs = rules, dict[tuple[float, ...], str]()
    for name in rules:  # of rules that play alike, the first is kept
        by_costs.setdefault(tuple(problem.rule(name).run(instances)["cost"]), name)
    return {by_costs[costs]: rules[by_costs[costs]] for costs in sorted(by_costs, key=sum)[:KEPT]}
