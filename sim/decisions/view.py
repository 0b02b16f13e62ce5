"""One decision as a policy sees it. A problem fills the view, and the policy's kernel reads it."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from data.compiled import ByType, inner_kernel
from data.errors import InputError

P = ParamSpec("P")
R = TypeVar("R")

NONE = -1
MOMENT = np.dtype(
    [
        ("step", "i8"),  # decisions made so far in this episode
        ("candidates", "i8"),  # only so many columns of the view are in use
        ("seed", "i8"),  # of the instance, for a policy's own random draws
        ("cost", "f8"),  # accrued so far
    ]
)


@dataclass(frozen=True)
class Layout:
    """What a problem's decisions look like."""

    features: tuple[str, ...]
    most_candidates: int
    extras: tuple[str, ...] = ()  # further variables that formulas may read, but no agent sees
    coded_rules: tuple[str, ...] = ()  # rules that the problem runs itself, as they are no formula
    ranges: Mapping[str, float] = field(default_factory=dict)  # a feature's usual highest value

    @property
    def variables(self) -> tuple[str, ...]:
        return *self.features, *self.extras


class CrowdedError(BaseException):
    """A decision has more candidates than the policy was compiled for.

    A problem whose number of candidates varies has enlarged its layout by the time that it lets
    this pass. It is no `Exception`, so that it is not taken for a fault of the user's.
    """


def replayed_if_crowded(play: Callable[P, R]) -> Callable[P, R]:
    """For a function that compiles a policy for some instances' layout, and plays them."""

    @wraps(play)
    def replayed(*arguments: P.args, **options: P.kwargs) -> R:
        while True:
            with suppress(CrowdedError):
                return play(*arguments, **options)

    return replayed


class View(NamedTuple):
    table: np.ndarray  # (row, candidate): the variables, and then the policy's own working rows
    mask: np.ndarray  # by candidate: whether it is open, so that it may be picked
    rows: np.ndarray  # by candidate: the problem's own number for it
    wanted: np.ndarray  # by variable: whether it is read, so that dear extras can be left out
    asked: np.ndarray  # the coded rules that the policy wants to hear
    proposals: np.ndarray  # by coded rule: the candidate that it picks
    moment: np.ndarray  # one MOMENT


def new_view(
    layout: Layout, table: np.ndarray | None = None, reads: Any = (), asked: Any = ()
) -> View:
    """`reads` names the extras that the policy needs."""
    size = layout.most_candidates
    return View(
        np.zeros((len(layout.variables), size)) if table is None else table,
        np.zeros(size, np.bool_),
        np.arange(size),
        np.array([True] * len(layout.features) + [name in reads for name in layout.extras]),
        np.array(asked, np.int64),
        np.zeros(len(layout.coded_rules), np.int64),
        np.zeros(1, MOMENT),
    )


@ByType
def picker(parameters: Any) -> int:
    """The open candidate that a policy picks, or NONE to hand the choice to Python.

    A compiled policy is a named tuple with a `decision`, its view, and a kernel registered here.
    """
    raise NotImplementedError


pick = picker.call


@ByType
def scorer(parameters: Any, candidate: int) -> float:
    """An open candidate's score at the latest pick, for a search to start from. Lowest is best."""
    raise NotImplementedError


score = scorer.call


@inner_kernel
def show_rows(view: View, observation: np.ndarray, mask: np.ndarray) -> int:
    """Pack the rows that count into the view, so that no policy spends time on the others."""
    count = 0
    for row in range(len(mask)):
        if mask[row]:
            for feature in range(observation.shape[1]):
                view.table[feature, count] = observation[row, feature]
            view.mask[count], view.rows[count] = True, row
            count += 1
    view.moment[0].candidates = count
    return count


@inner_kernel
def shows_nan(view: View, features: int) -> bool:
    """Whether any feature of the rows that `show_rows` packed is NaN."""
    found = False
    for feature in range(features):
        for candidate in range(view.moment[0].candidates):
            found |= np.isnan(view.table[feature, candidate])
    return found


def nan_error(view: View, features: tuple[str, ...]) -> InputError:
    """For a view that shows NaN. Every comparison with NaN is false, so rules would misrank it."""
    moment = view.moment[0]
    feature, candidate = np.argwhere(np.isnan(view.table[:, : moment["candidates"]]))[0]
    return InputError(
        f"the feature {features[feature]!r} of row {view.rows[candidate]} is NaN at step "
        f"{moment['step'] + 1}. Give a number there; for a value that is unknown, give 0 and add a "
        "feature that says so"
    )


@inner_kernel
def lowest(view: View, scores: np.ndarray) -> int:
    """The first of the open candidates with the lowest score. NaN loses to any number."""
    best, least = NONE, np.nan
    for candidate in range(view.moment[0].candidates):
        own = scores[candidate]
        wins = view.mask[candidate] & ((own < least) | np.isnan(least))
        best, least = (candidate, own) if wins else (best, least)
    return best
