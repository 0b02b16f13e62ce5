"""Choose a method: the best of those that neglect nothing."""

from typing import Any

from pipelines.results import Results
from pipelines.study.experiment import Experiment
from rl.selection import overshoots, scores
from sim.decisions.problem import Objective


def choose(experiment: Experiment[Any, Any], results: Results) -> str:
    ranking = experiment.ranking(results)
    return next(name for name in ranking if not neglected(name, results, experiment.objective))


def neglected(method: str, results: Results, objective: Objective) -> list[str]:
    """The guards on which a method does worse than the baseline allows, which is the first."""
    if not (objective.guard or objective.floor):
        return []
    baseline = next(iter(results.methods.values()))
    figures = scores(objective, [(results.methods[method].columns, baseline.columns)])
    excess = overshoots(objective, figures)
    return [measure.words for measure, amount in excess.items() if amount > 0]
