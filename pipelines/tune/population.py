"""The two steps of population-based training (PBT), which follow each rung.

In the exploit step, each of the worst trials takes over the training state of one of the best, its
donor. In the explore step, it perturbs the donor's values.

Tune's own PBT scheduler does not serve here. It hands checkpoints over through a disk that all
nodes must share, it would replace the base trial, and its perturbations can leave the ranges.
"""

import math
from collections.abc import Iterator

import numpy as np

from pipelines.tune.searchers import DRAWS_PER_TRIAL
from pipelines.tune.settings import Range
from pipelines.tune.subject import Subject
from pipelines.tune.trial import Trial, Values

# These are Tune's defaults.
QUANTILE = 0.25  # the share of the trials that count as the best, and likewise as the worst
RESAMPLE_PROBABILITY = 0.25  # that a value is drawn afresh, rather than scaled
PERTURBATION_FACTORS = (0.8, 1.2)


def exploit(waiting: list[Trial], rng: np.random.Generator) -> Iterator[tuple[Trial, Trial]]:
    """Each trial that is to be replaced, with its donor. The base trial is never replaced."""
    ranked = sorted(waiting, key=_cost)
    count = math.ceil(QUANTILE * len(ranked))
    best = ranked[:count]
    worst_first = [trial for trial in reversed(ranked[count:]) if not trial.is_base]
    for trial in worst_first[:count]:
        donor = best[rng.integers(count)]
        if _cost(donor) < _cost(trial):
            yield trial, donor


def explore(
    values: Values, space: dict[str, Range], subject: Subject, rng: np.random.Generator
) -> Values:
    """A valid perturbation of a donor's values, or the same values if none is found.

    Settings that a snapshot depends on, such as a network's shape, are left as they are.
    """
    changeable = {key: allowed for key, allowed in space.items() if subject.may_change(key)}
    for _ in range(DRAWS_PER_TRIAL):
        changed = values.copy()
        for key, allowed in changeable.items():
            changed[key] = _perturbed(values, key, allowed, rng)
        if changed != values and not subject.fault_in(changed):
            return changed
    return values


def _cost(trial: Trial) -> float:
    return trial.cost or 0


def _perturbed(values: Values, key: str, allowed: Range, rng: np.random.Generator) -> object:
    """A choice is always drawn afresh. So is every value of the base trial, which has none."""
    value = values.get(key)
    if value is None or not allowed.ends or rng.random() < RESAMPLE_PROBABILITY:
        return allowed.domain().sample(random_state=rng)
    scaled = float(np.clip(value * rng.choice(PERTURBATION_FACTORS), *allowed.ends))
    return round(scaled) if allowed.integers else scaled
