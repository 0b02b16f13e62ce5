"""What the simulators in plain Python share: heuray is called for each decision."""

import copy
import uuid
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from data import InputError
from data.user_code.loading import UserSource
from sim.decisions.own.problem import (
    MAX_CANDIDATES,
    Draw,
    OwnEpisode,
    OwnInstances,
    OwnProblem,
    seeds_of_32_bits,
)
from sim.decisions.own.repeatability import Trace, seed_global_generators
from sim.decisions.policy import Policy
from sim.decisions.rows import RowPicker
from sim.decisions.view import NONE, CrowdedError, Layout

KEPT_SIMULATORS = 8  # in each process, since one may be slow to make


class Simulator(ABC):
    """The user's simulator, made ready in one process. It plays one episode at a time.

    After `begin` and after each `take`, the attributes describe the next decision.
    """

    rows: Any  # a row of features for each candidate
    mask: Any = None  # None allows every row
    accrued: float = 0.0
    has_ended: bool = False
    info: object = None

    most_candidates: int = 1
    """The most that this process has met. Policies are compiled with room for so many."""

    picker: RowPicker | None = None  # of the policy that played last

    @abstractmethod
    def begin(self, seed: int, file: Any) -> None: ...

    @abstractmethod
    def take(self, row: int) -> None: ...

    @abstractmethod
    def shown(self) -> tuple[Any, ...]:
        """The arguments of an agent's `act`."""

    @abstractmethod
    def branch(self, rng: np.random.Generator) -> "Simulator":
        """A copy at the present decision, whose future is drawn from `rng`."""

    def row_of(self, action: int) -> int:
        """The row that an agent's action stands for."""
        return action

    @abstractmethod
    def culprit(self, decisions: int) -> str | int:
        """The name or the line in the user's file that gave the present decision."""


_simulators: OrderedDict[str, Simulator] = OrderedDict()


class SteppedProblem(OwnProblem):
    DECISION_S = 2.5e-5

    source: UserSource | None = None  # it must be unpickled before what the user's file defines

    def __init__(self) -> None:
        self._key, self._first_room = uuid.uuid4().hex, 1

    @abstractmethod
    def new_simulator(self) -> Simulator: ...

    @property
    def simulator(self) -> Simulator:
        if self._key not in _simulators:
            _simulators[self._key] = simulator = self.new_simulator()
            simulator.most_candidates = max(simulator.most_candidates, self._first_room)
            if len(_simulators) > KEPT_SIMULATORS:
                _simulators.popitem(last=False)
        return _simulators[self._key]

    @property
    def layout(self) -> Layout:
        return Layout(self.features, self.simulator.most_candidates)

    def renew_simulator(self) -> None:
        """The next episode is played on a new one, as it would be on another worker."""
        _simulators.pop(self._key, None)

    def make_room_for(self, candidates: int) -> None:
        """With some to spare, since each growth costs a replay."""
        if candidates > MAX_CANDIDATES:
            raise InputError(f"a decision may have at most {MAX_CANDIDATES:,} candidates")
        self._first_room = min(MAX_CANDIDATES, 2 * candidates)
        self.simulator.most_candidates = self._first_room

    def instances(self, draws: Sequence[Draw]) -> "SteppedInstances":
        return SteppedInstances(self, draws)

    def seeds(self, split: str, seed: int, numbers: range) -> list[int]:
        return seeds_of_32_bits(split, seed, numbers)

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.source, type(self), vars(self))


def _rebuilt(_source: object, kind: type[SteppedProblem], values: dict[str, Any]) -> SteppedProblem:
    problem = kind.__new__(kind)
    vars(problem).update(values)
    return problem


@dataclass(frozen=True, eq=False)
class SteppedInstances(OwnInstances):
    problem: SteppedProblem

    def start(self, index: int, parameters: Any) -> "SteppedEpisode":
        return SteppedEpisode(self, self.draws[index], parameters)

    def _replay(self, index: int, policy: Policy) -> tuple[tuple[float, ...], Trace]:
        parameters = policy.compiled(self.layout)
        episode = _TracedEpisode(self, self.draws[index], parameters)
        policy.finish(episode, parameters)
        return episode.outcome(), episode.trace


class SteppedEpisode(OwnEpisode):
    def __init__(self, instances: SteppedInstances, draw: Draw, parameters: Any) -> None:
        super().__init__(instances)
        self._problem, self._file, self._steps = instances.problem, draw.file, 0
        self._simulator = simulator = self._problem.simulator
        if not (simulator.picker and simulator.picker.parameters is parameters):
            simulator.picker = RowPicker(parameters, self._problem.features)
        self._picker = simulator.picker
        seed_global_generators(draw.seed)
        try:
            simulator.begin(draw.seed, self._problem.path_of(draw))
        except (Exception, SystemExit):
            with self._blamed():
                raise

    def play_until(self, stop_at: int) -> bool:
        simulator, pick = self._simulator, self._picker.pick
        try:
            while not simulator.has_ended and self._steps < stop_at:
                row = pick(simulator.rows, simulator.mask, self._steps, simulator.accrued)
                if row == NONE:
                    return False
                self._take_row(row)
        except CrowdedError:
            with self._blamed():
                self._problem.make_room_for(len(simulator.rows))
            raise
        except (Exception, SystemExit):
            with self._blamed():
                raise
        return True

    def take(self, candidate: int) -> None:
        try:
            self._take_row(int(self._picker.parameters.decision.rows[candidate]))
        except (Exception, SystemExit):
            with self._blamed():
                raise

    def branch(self, row: int, picker: RowPicker, seed: int) -> "SteppedEpisode":
        other = copy.copy(self)
        with self._problem.blamed("redraw", self._file):
            seed_global_generators(seed)
            other._simulator = self._simulator.branch(np.random.default_rng(seed))
            other._picker = picker
            other._take_row(row)
        return other

    def shown(self) -> tuple[Any, ...]:
        return self._simulator.shown()

    def take_action(self, action: int) -> None:
        view, row = self._picker.parameters.decision, self._simulator.row_of(action)
        open_rows = view.rows[: view.moment[0]["candidates"]].tolist()
        if row not in open_rows:
            allowed = [each + action - row for each in open_rows]
            raise InputError(
                f"act gave {action}, which is not allowed; it may give {allowed!s:.200}"
            )
        self.take(open_rows.index(row))

    @property
    def accrued(self) -> float:
        return self._simulator.accrued

    @property
    def decisions(self) -> int:
        return self._steps

    def last_info(self) -> object:
        return self._simulator.info

    def _take_row(self, row: int) -> None:
        self._steps += 1
        self._simulator.take(row)

    def _blamed(self) -> Any:
        return self._problem.blamed(self._simulator.culprit(self._steps), self._file)


class _TracedEpisode(SteppedEpisode):
    """Notes all that the policy is shown, and all costs."""

    def __init__(self, instances: SteppedInstances, draw: Draw, parameters: Any) -> None:
        super().__init__(instances, draw, parameters)
        self.trace = Trace()

    def _take_row(self, row: int) -> None:
        view = self._picker.parameters.decision
        self.trace.add(view.table[: len(self._problem.features), : view.moment[0]["candidates"]])
        super()._take_row(row)
        self.trace.add(self.accrued)
