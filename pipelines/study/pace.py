"""Size a run's work from the measured pace of its simulator."""

from typing import Any

from pipelines.console import log
from rl import LearnerSettings, learner
from sim.decisions import DecisionProblem

SLOW_DECISION_S = 1.2e-4  # three times what a learner's default work is sized for
DEFAULT_BUDGET_S = 120.0  # for a learner on a problem that slow, and for an evaluation
TEST_SHARE, LEAST_TEST_S = 0.3, 3.0  # choosing and testing may add this to the training's budget
FEWEST_TESTED = 8


def learner_changes(
    settings: LearnerSettings, problem: DecisionProblem, workers: int
) -> dict[str, Any]:
    """The settings to change, so that training keeps to its budget of time.

    A size that the user has changed from the learner's default is left as it is.
    """
    assert problem.pace
    default, seconds = learner(settings.method), settings.seconds
    if seconds is None:
        decision_s = problem.pace.episode_s / problem.pace.decisions
        if decision_s < SLOW_DECISION_S or settings.steps != default.steps:
            return {}
        seconds = DEFAULT_BUDGET_S
        log.warning(
            "A decision of %s takes %.2g ms, too long for the default work. %s trains for %g s; "
            "set seconds for another budget.",
            *(problem.name, 1000 * decision_s, settings.method, seconds),
        )
    sizes = settings.sized_for(problem, seconds, workers)
    changes = {k: v for k, v in sizes.items() if getattr(settings, k) == getattr(default, k)}
    return changes | {"seconds": seconds}


def affordable_tests(
    problem: DecisionProblem, wanted: int, plays: int, seconds: float, workers: int
) -> int:
    """How many of the wanted test instances can each be played so many times in the time."""
    assert problem.pace
    instance_s = plays * problem.pace.episode_s / max(1, workers)
    count = min(wanted, max(FEWEST_TESTED, int(seconds / instance_s)))
    if count < wanted:
        log.warning(
            "An episode of %s takes %.2g s, so the test has %d instances, and takes about %.0f s. "
            "Set --count for more.",
            *(problem.name, problem.pace.episode_s, count, count * instance_s),
        )
    return count


def time_for_tests_s(training_s: float) -> float:
    return max(LEAST_TEST_S, TEST_SHARE * training_s)
