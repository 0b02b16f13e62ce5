"""A budget of time, for a problem too slow for a learner's default work."""

import time
from typing import Any

from pipelines.console import log
from rl import LearnerSettings, learner
from sim.decisions import DecisionProblem

SLOW_DECISION_S = 1.2e-4  # three times what the default work is sized for
BUDGET_S = 120.0
TIMED_EPISODES, TIMED_S = 8, 2.0
VALIDATION_S, FEWEST_VALIDATED = 5.0, 20


def fitted_to_pace(settings: LearnerSettings, problem: DecisionProblem) -> dict[str, Any]:
    """The settings to change. Work that the user has sized is left alone."""
    default = learner(settings.method)
    if settings.seconds or settings.steps != default.steps:
        return {}
    decision_s, episode_s = _pace_s(problem)
    if decision_s < SLOW_DECISION_S:
        return {}
    changes: dict[str, Any] = {"seconds": BUDGET_S}
    if (count := settings.validation_instances) == default.validation_instances:
        affordable = max(FEWEST_VALIDATED, int(VALIDATION_S / episode_s))
        changes["validation_instances"] = count = min(count, affordable)
    log.warning(
        "A decision of %s takes %.2g ms, too long for the default work. %s trains for %g s, and "
        "validates on %d instances; set seconds for another budget.",
        *(problem.name, 1000 * decision_s, settings.method, BUDGET_S, count),
    )
    return changes


def _pace_s(problem: DecisionProblem) -> tuple[float, float]:
    """Of a decision and of an episode. The quickest counts, since the machine may be busy."""
    instances, rule = problem.draw("train", TIMED_EPISODES), problem.rule(next(iter(problem.rules)))
    parameters, paces = rule.compiled(instances.layout), list[tuple[float, float]]()
    while len(paces) < instances.size and sum(each for _, each in paces) < TIMED_S:
        started_s = time.perf_counter()
        episode = rule.finish(instances.start(len(paces), parameters), parameters)
        episode_s = time.perf_counter() - started_s
        paces.append((episode_s / max(1, episode.decisions), episode_s))
    return min(paces)
