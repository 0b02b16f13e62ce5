"""A user's own policy: a Python file with a function that scores pairs."""

from collections import namedtuple
from pathlib import Path
from typing import Any, Self

import numpy as np

from data import InputError
from data.user_code.loading import UserSource, load_user_source, user_code_error
from sim.rides.policies.scoring import FEATURES, ScoringPolicy

Pair = namedtuple("Pair", (*FEATURES, "time_s"))  # type: ignore[misc]
_LARGEST_SCORE = 1e9


class OwnPolicy(ScoringPolicy):
    """The file's `score(pair)` is lower for a better pair, and infinite for one that is forbidden.

    A batch serves as many riders as it can, and among such matchings takes that of least total
    score. If the file sets `unserved_score`, leaving a rider waiting has that score instead.
    """

    source: Any  # a `UserSource`, which carries the file to workers

    @classmethod
    def load(cls, path: Path) -> Self:
        source = load_user_source(path)
        if not callable(getattr(source.module, "score", None)):
            raise InputError(f"{path} does not define a function score(pair)")
        unserved = getattr(source.module, "unserved_score", 0.0)
        if not isinstance(unserved, int | float) or not abs(unserved) <= _LARGEST_SCORE:
            raise InputError(f"{path}: unserved_score must be a finite number, not {unserved!r}")
        return cls(source=source)

    def scores(self, features: np.ndarray, time_s: float) -> np.ndarray:
        table = np.vstack([features, np.full(features.shape[1], time_s)])
        scores = _own_scores(self.source, table)
        is_allowed = scores < np.inf
        scores = scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE)
        unserved = getattr(self.source.module, "unserved_score", None)
        if unserved is None and is_allowed.any():
            # One more rider outweighs any change in the scores of all the others.
            allowed = scores[is_allowed]
            unserved = allowed.max() + (np.ptp(allowed) or 1.0) * len(allowed)
        return np.where(is_allowed, scores - (unserved or 0.0), 1.0)


def _own_scores(source: UserSource, table: np.ndarray) -> np.ndarray:
    """Call `score` once, with an array for each feature, or once for each pair.

    The first is much quicker, but a function that has an `if` or uses `math` needs single numbers.
    """
    score = source.module.score
    try:
        try:
            with np.errstate(divide="ignore", invalid="ignore"):
                scores = np.asarray(score(Pair(*table.copy())), float)
            if scores.shape != table.shape[1:]:
                raise ValueError("score gave one number for all the pairs")
        except (TypeError, ValueError):
            scores = np.array([float(score(Pair(*row))) for row in table.T.tolist()])
    except Exception as error:
        raise user_code_error(source.path, error) from None
    if np.isnan(scores).any():
        pair = Pair(*table[:, np.isnan(scores).argmax()].round(3).tolist())
        raise InputError(f"{source.path}: score returned NaN for {pair}")
    return scores
