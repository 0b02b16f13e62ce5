"""How far a method is from the optimum. No penalty constant enters any of these figures."""

import math

import numpy as np

from matching.checker import Outcomes
from matching.instances import Flags, Floats


def is_short(outcomes: Outcomes, optimum: Outcomes) -> Flags:
    """Where a plan breaks a constraint, or serves or charges fewer than the optimum does."""
    misses = (outcomes.served < optimum.served) | (outcomes.charging < optimum.charging)
    return misses | ~outcomes.feasible


def short_pct(outcomes: Outcomes, optimum: Outcomes) -> float:
    return 100 * float(is_short(outcomes, optimum).mean())


def gap_pct(values: Floats, optimal_values: Floats, among: Flags) -> float:
    """Summed excess over summed |optimum|; NaN where there is nothing to divide by."""
    total = float(np.abs(optimal_values[among]).sum())
    return 100 * float((values - optimal_values)[among].sum()) / total if total else math.nan


def error_measures(values: Floats, optimal_values: Floats) -> dict[str, float]:
    """The measures of the thesis's table 6.6. Percentages leave out an optimum of zero."""
    errors = np.abs(values - optimal_values)
    errors_pct = 100 * errors[optimal_values != 0] / np.abs(optimal_values[optimal_values != 0])
    errors, errors_pct = (
        each if len(each) else np.array([np.nan]) for each in (errors, errors_pct)
    )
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
