"""Population-based training: at each rung, the worst trials go on from the best, a little changed.

Tune's own scheduler hands checkpoints over through a disk that all nodes share. It would also
replace the base trial, and step outside the ranges.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from pipelines.tune.searchers import DRAWS_PER_TRIAL, Values, valid
from pipelines.tune.settings import Range
from pipelines.tune.subject import Subject
from pipelines.tune.trial import Trial

QUANTILE, REDRAWN_SHARE, FACTORS = 0.25, 0.25, (0.8, 1.2)  # as in Tune


def pairs(waiting: list[Trial], rng: np.random.Generator) -> Iterator[tuple[Trial, Trial]]:
    """Each trial that gives up, with its donor. The base trial never gives up."""
    ranked = sorted(waiting, key=lambda trial: trial.cost or 0)
    count = math.ceil(QUANTILE * len(ranked))
    for trial in [each for each in reversed(ranked[count:]) if each.number][:count]:
        donor = ranked[rng.integers(count)]
        if (donor.cost or 0) < (trial.cost or 0):
            yield trial, donor


def explored(
    values: Values, space: dict[str, Range], subject: Subject, rng: np.random.Generator
) -> Values:
    """What a snapshot depends on stays the donor's."""
    free = {key: each for key, each in space.items() if subject.may_change(key)}
    draws = (
        values | {key: _near(values.get(key), each, rng) for key, each in free.items()}
        for _ in range(DRAWS_PER_TRIAL)
    )
    return next(valid((each for each in draws if each != values), subject, []), values)


def _near(value: Any, within: Range, rng: np.random.Generator) -> Any:
    if value is None or not within.ends or rng.random() < REDRAWN_SHARE:
        return within.domain().sample(random_state=rng)
    moved = float(np.clip(value * rng.choice(FACTORS), *within.ends))
    return round(moved) if within.integers else moved
