"""Any Python function as a policy, such as an agent that another library trained."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np

from data import InputError
from data.compiled import inner_kernel
from data.user_code.loading import user_errors
from sim.decisions.network_spec import Context, QNetworkSpec
from sim.decisions.observation import Observer, new_observer, observe
from sim.decisions.policy import Decider, Foresee, Policy
from sim.decisions.view import NONE, Layout, View, new_view, picker


class RowActions:
    """An agent sees raw features, a row for each candidate, and its action is a row."""

    def __init__(self, layout: Layout) -> None:
        self.decision, self.count = new_view(layout), layout.most_candidates
        self.shape: tuple[int, ...] = self.count, len(layout.features)
        self.bound = float(np.finfo(np.float32).max)

    def observed(self) -> tuple[np.ndarray, np.ndarray]:
        """The observation, with zeros in closed rows, and the mask."""
        view, (is_open, rows) = self.decision, self._open()
        observation, mask = np.zeros(self.shape, np.float32), np.zeros(self.count, np.int8)
        observation[rows], mask[rows] = view.table[: self.shape[1], is_open].T, 1
        return observation, mask

    def candidate(self, action: int) -> int:
        is_open, rows = self._open()
        if action not in rows:
            raise InputError(f"row {action} is not open; the action_mask allows {rows.tolist()}")
        return int(is_open[rows == action][0])

    def _open(self) -> tuple[np.ndarray, np.ndarray]:
        is_open = np.flatnonzero(self.decision.mask[: self.decision.moment[0]["candidates"]])
        return is_open, self.decision.rows[is_open]


class RuleActions:
    """An agent sees one vector of scaled features, and its action is one of the heuristics.

    Every action is always allowed, so agents that know no masks can learn this.
    """

    def __init__(self, layout: Layout, spec: QNetworkSpec, context: Context) -> None:
        self._observer: Observer
        self._observer, self.decision = new_observer(spec, context, layout)
        self._rows = np.zeros((layout.most_candidates, spec.width), np.float32)
        self.count, self._features = len(spec.heuristics), len(spec.features)
        self.shape: tuple[int, ...] = (layout.most_candidates * self._features + self.count,)
        self.bound = max(2 * spec.input_range, layout.most_candidates)

    def observed(self) -> tuple[np.ndarray, np.ndarray]:
        """Each candidate's features, and then the candidate that each heuristic picks."""
        observe(self._observer, self.decision, self._rows)
        parts = self._rows[:, : self._features].ravel(), self._observer.picks
        return np.concatenate(parts, dtype=np.float32), np.ones(self.count, np.int8)

    def candidate(self, action: int) -> int:
        if not 0 <= action < self.count:
            raise InputError(f"there is no action {action}; they go from 0 to {self.count - 1}")
        return int(self._observer.picks[action])


Actions = RowActions | RuleActions


class _Viewer(NamedTuple):
    decision: View


class HandOver(_Viewer):
    """The compiled policy that leaves every choice to Python. Kernels do not see its `actions`."""

    actions: Actions


def hand_over(actions: Actions) -> HandOver:
    parameters = HandOver(actions.decision)
    parameters.actions = actions
    return parameters


@picker.register(HandOver)
@inner_kernel
def _pick(parameters: HandOver) -> int:
    return NONE


@dataclass(frozen=True)
class Agent(Policy):
    """`act(observation, mask)` gives an action, as it would in the problem's environment."""

    HANDS_OVER: ClassVar[bool] = True

    act: Callable[[np.ndarray, np.ndarray], Any]
    actions: Callable[[Layout], Actions] = RowActions

    def compiled(self, layout: Layout) -> HandOver:
        return hand_over(self.actions(layout))

    def decider(self, parameters: HandOver, foresee: Foresee) -> Decider:
        actions = parameters.actions

        def decide() -> int:
            action = self.act(*actions.observed())
            try:
                return actions.candidate(operator.index(action))
            except TypeError:
                raise InputError(f"act must return a whole number, not {action!r}") from None

        return decide


def user_act(act: Callable[..., Any], path: Path) -> Callable[..., Any]:
    """`act`, with its errors blamed on the user's file."""

    def checked(*arguments: Any) -> Any:
        try:
            return act(*arguments)
        except (Exception, SystemExit) as error:
            if isinstance(error, TypeError) and str(error).startswith("act() "):
                error.add_note(
                    f"Write `def act({'observation, mask' if arguments[1:] else 'rows'})`"
                )
            with user_errors(path):
                raise

    return checked
