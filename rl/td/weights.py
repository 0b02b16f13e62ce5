"""Tune the few weights that say how a policy uses its values, by evolution strategies.

As in `rl.es`, each random direction is played forwards and backwards on the same episode. The
objective's guards are constraints, which enter the comparison as penalties.
"""

from collections.abc import Mapping

import numpy as np

from rl.selection import overshoots, saved_key, scores
from sim.decisions.problem import Objective

GUARD_PENALTY = 0.3  # in percent of the objective, for each percent or point past a guard
GUARD_MARGIN = 1.0  # the penalty starts this far inside a guard, so that unseen instances pass too
MAX_CORRECTION_PCT = 15.0  # the most overshoot that is corrected after one validation


def directions(pairs: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """A random direction for each pair, in which each weight's part is of the order of 1.

    Each block of `size` directions is orthogonal, which lowers the variance of the gradient.
    """
    blocks = [np.linalg.qr(rng.standard_normal((size, size)))[0] for _ in range(0, pairs, size)]
    return np.concatenate(blocks)[:pairs] * np.sqrt(size)


def penalised_gain(
    objective: Objective, forwards: np.ndarray, backwards: np.ndarray, latest: Mapping[str, float]
) -> float:
    """By how many percent the outcome `forwards` beats `backwards`, after the guards' penalties.

    Args:
        latest: The latest figures on validation, which tell how near the guards are. The pair's
            members are taken to lie on either side of these, each by half of their difference.
    """
    difference = scores(objective, [(forwards, backwards)])
    gain = difference[saved_key(objective)]
    for side in (1, -1):
        figures = {key: latest.get(key, 0.0) + side * difference[key] / 2 for key in difference}
        excesses = overshoots(objective, figures).values()
        gain -= side * GUARD_PENALTY * sum(max(0, each + GUARD_MARGIN) for each in excesses)
    return gain


def overshoot_pct(objective: Objective, latest: Mapping[str, float]) -> float:
    """By how many percent the guarded measure must fall, to be inside its guard and the margin.

    Training corrects this directly, since random directions take many rounds to find the way back.
    """
    if not objective.guard:
        return 0.0
    excess = overshoots(objective, latest)[objective.guard]
    return float(np.clip(excess + GUARD_MARGIN, 0, MAX_CORRECTION_PCT))
