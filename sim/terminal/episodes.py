"""Run a compiled rule through shifts: one step by step, or many at once.

A *compiled rule* is a named tuple of a policy's parameters and working memory, together with a
kernel that is registered for its type with `rule`. numba then compiles the simulator and that
kernel into one loop. A rule may also *hand over* a choice to Python, by returning NONE.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import ByType, kernel
from sim.terminal.engine.candidates import is_open, most_candidates
from sim.terminal.engine.metrics import OUTCOME, accrued_idle_s, write_outcome
from sim.terminal.engine.model import Future, ShiftBatch, Terminal, instance
from sim.terminal.engine.simulator import MOVE, World, advance, dispatch, new_world, restart
from sim.terminal.engine.state import NONE, State

CompiledRule = tuple[object, ...]  # a named tuple whose type is registered with `rule`


@ByType
def rule(parameters: CompiledRule, terminal: Terminal, state: State) -> int:
    """The open candidate that the asking truck gets, or NONE to hand the choice to Python."""
    raise NotImplementedError


choose = rule.call


@kernel(allocates=False, inline="always")
def play(parameters: CompiledRule, terminal: Terminal, future: Future, world: World) -> bool:
    """Dispatch by the rule. True when the shift is over; False if the rule handed over."""
    while advance(terminal, future, world):
        candidate = choose(parameters, terminal, world.state)
        if candidate == NONE:
            return False
        dispatch(terminal, world, candidate)
    return True


class FinishedShift(NamedTuple):
    """A finished shift, as the checker needs it."""

    schedule: np.ndarray  # as `Episode.schedule`
    outcome: np.void


def play_all(parameters: CompiledRule, instances: ShiftBatch) -> np.ndarray:
    """One OUTCOME for each instance, under a rule that never hands over."""
    return _play_in(new_world(instances.specialised()), parameters, instances)


def play_one(parameters: CompiledRule, instances: ShiftBatch, index: int) -> FinishedShift:
    """One instance with its schedule, by the same compiled code as `play_all`."""
    world = new_world(instances.specialised(), keep_schedule=True)
    [outcome] = _play_in(world, parameters, instances.part(slice(index, index + 1)))
    return FinishedShift(_schedule(instances.terminal, world), outcome)


def _play_in(world: World, parameters: CompiledRule, instances: ShiftBatch) -> np.ndarray:
    outcomes = np.zeros(instances.size, OUTCOME)
    shifts = instances.specialised(), instances.routes, instances.futures, instances.seeds
    _play_all(parameters, *shifts, world, outcomes)
    return outcomes


def _schedule(terminal: Terminal, world: World) -> np.ndarray:
    """The world's schedule, without the times of VIA if the terminal has no twins."""
    times = ("f8", terminal.routes.shape[1])
    kind = [(name, times if MOVE[name].shape else MOVE[name]) for name in MOVE.names or ()]
    return world.schedule.astype(kind)


@kernel(allocates=False)
def _play_all(
    parameters: CompiledRule,
    shared: Terminal,
    routes: np.ndarray,
    futures: Future,
    seeds: np.ndarray,
    world: World,
    outcomes: np.ndarray,
) -> None:
    for index in range(len(outcomes)):
        terminal, future = instance(shared, routes, futures, index)
        restart(terminal, future, world, seeds[index])
        play(parameters, terminal, future, world)
        write_outcome(terminal, world.state, outcomes, index)


class Episode:
    """One shift, driven from Python."""

    def __init__(self, instances: ShiftBatch, index: int = 0) -> None:
        self.terminal, self._future = instances.one(index)
        self._world = new_world(self.terminal, keep_schedule=True)
        self.state = self._world.state
        restart(self.terminal, self._future, self._world, instances.seeds[index])

    @property
    def schedule(self) -> np.ndarray:
        """A MOVE for each job, with times for as many legs as the routes have."""
        return _schedule(self.terminal, self._world)

    @property
    def played_terminal(self) -> Terminal:
        """The terminal whose routes have the blocks that were chosen."""
        return self.terminal.with_blocks(self._world.schedule["block"])

    def advance(self) -> bool:
        """Run to the next decision; False once the shift is over."""
        return advance(self.terminal, self._future, self._world)

    def play(self, parameters: CompiledRule) -> bool:
        """Dispatch by the rule. True when the shift is over; False if the rule handed over."""
        return play(parameters, self.terminal, self._future, self._world)

    def dispatch(self, candidate: int) -> None:
        """Give the asking truck an open candidate."""
        in_range = 0 <= candidate < most_candidates(self.terminal)
        if not in_range or not is_open(self.terminal, self.state, candidate):
            raise ValueError(f"candidate {candidate} has no task to dispatch")
        dispatch(self.terminal, self._world, candidate)

    def accrued_idle_s(self) -> float:
        return accrued_idle_s(self.terminal, self.state)

    def outcome(self) -> np.void:
        outcomes = np.zeros(1, OUTCOME)
        write_outcome(self.terminal, self.state, outcomes, 0)
        return outcomes[0]

    def played(self) -> FinishedShift:
        return FinishedShift(self.schedule, self.outcome())
