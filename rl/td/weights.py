"""Improve the few weights around the values, from mirrored changes played on the same episodes."""

from collections.abc import Mapping

import numpy as np

from rl.selection import overshoots, saved_key, scores
from sim.decisions.problem import Objective

GUARD_PRICE = 0.3  # in percent of the objective, for each percent or point past a guard
GUARD_MARGIN = 1.0  # the search keeps this far inside, so that unseen instances pass too
MOST_OVERSHOOT = 15.0  # that one validation corrects, in percent


def directions(pairs: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """At right angles to each other as far as they can be, with parts of about 1."""
    blocks = [np.linalg.qr(rng.standard_normal((size, size)))[0] for _ in range(0, pairs, size)]
    return np.concatenate(blocks)[:pairs] * np.sqrt(size)


def advantage(
    objective: Objective, forth: np.ndarray, back: np.ndarray, standing: Mapping[str, float]
) -> float:
    """By how many percent one member of a pair beats the other, with the guards priced in.

    Args:
        standing: The latest figures on validation, which tell how near the guards are.
    """
    change = scores(objective, [(forth, back)])
    gain = change[saved_key(objective)]
    for side in (1, -1):
        moved = {key: standing[key] + side * change[key] / 2 for key in change}
        excesses = overshoots(objective, moved).values()
        gain -= side * GUARD_PRICE * sum(max(0, each + GUARD_MARGIN) for each in excesses)
    return gain


def overshoot_pct(objective: Objective, standing: Mapping[str, float]) -> float:
    """By how much the guard must fall. Random changes take many rounds to find the way back."""
    if not objective.guard:
        return 0.0
    excess = overshoots(objective, standing)[objective.guard]
    return float(np.clip(excess + GUARD_MARGIN, 0, MOST_OVERSHOOT))
