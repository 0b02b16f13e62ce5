"""Measure how far a method is from the optimum.

A plan that serves or charges too few is counted as *short*, apart from the gap in cost. So no
figure here depends on a penalty for a missed request.
"""

import math

import numpy as np

from matching.checker import Outcomes
from matching.instances import Flags, Floats


def is_short(outcomes: Outcomes, optimum: Outcomes) -> Flags:
    """Where a plan breaks a constraint, or serves or charges fewer than the optimum does."""
    misses = (outcomes.served < optimum.served) | (outcomes.charging < optimum.charging)
    return misses | ~outcomes.feasible


def short_pct(outcomes: Outcomes, optimum: Outcomes) -> float:
    """The percentage of instances on which the plan is short."""
    return 100 * float(is_short(outcomes, optimum).mean())


def gap_pct(values: Floats, optimal_values: Floats, among: Flags) -> float:
    """The total excess over the optimum, as a percentage of the optimum's total magnitude.

    Only the instances marked in `among` count. The result is NaN if their optimum is 0.
    """
    total = float(np.abs(optimal_values[among]).sum())
    if not total:
        return math.nan
    return 100 * float((values - optimal_values)[among].sum()) / total


def error_measures(values: Floats, optimal_values: Floats) -> dict[str, float]:
    """The mean, mean square, root mean square and median errors of the thesis's table 6.6.

    The percentages leave out any instance whose optimum is 0.
    """
    errors = np.abs(values - optimal_values)
    errors_pct = 100 * errors[optimal_values != 0] / np.abs(optimal_values[optimal_values != 0])
    # numpy warns about the mean of nothing.
    if not len(errors):
        errors = np.array([np.nan])
    if not len(errors_pct):
        errors_pct = np.array([np.nan])
    measures = {
        "mae": errors.mean(),
        "mse": np.square(errors).mean(),
        "rmse": np.sqrt(np.square(errors).mean()),
        "mede": np.median(errors),
        "mape_pct": errors_pct.mean(),
        "rmspe_pct": np.sqrt(np.square(errors_pct).mean()),
        "medpe_pct": np.median(errors_pct),
    }
    return {name: float(value) for name, value in measures.items()}
