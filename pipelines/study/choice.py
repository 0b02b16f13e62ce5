"""Choose a method: the best of those that neglect nothing."""

from typing import Any

from pipelines.results import Results
from pipelines.study.experiment import Experiment
from rl.selection import overshoots, scores
from sim.decisions.problem import Measure, Objective


def choose(experiment: Experiment[Any, Any], results: Results) -> str:
    """If every method breaks a bound, it is the one that comes nearest."""

    def excess(method: str) -> float:
        return sum(_excesses(method, results, experiment.objective).values())

    return min(experiment.ranking(results), key=excess)


def neglected(method: str, results: Results, objective: Objective) -> list[str]:
    """The measures on which a method breaks a bound, or does worse than the baseline allows."""
    return [measure.words for measure in _excesses(method, results, objective)]


def _excesses(method: str, results: Results, objective: Objective) -> dict[Measure, float]:
    if not (objective.guard or objective.floors or objective.bounds):
        return {}
    baseline = next(iter(results.methods.values()))
    figures = scores(objective, [(results.methods[method].columns, baseline.columns)])
    excesses = overshoots(objective, figures)
    return {measure: amount for measure, amount in excesses.items() if amount > 0}
