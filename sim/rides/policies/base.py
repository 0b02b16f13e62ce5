"""What a policy is, and the two simplest ones, which only match."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, ClassVar, Protocol

import numpy as np
from pydantic import Field, PositiveFloat

from data.settings import Settings, Share
from sim.rides.engine import Simulation
from sim.rides.engine.weights import Weights
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, Day, Log

# At most this much of a day is played in one call, since Ctrl-C cannot interrupt a kernel.
SLICE_S = 900.0


class Controller:
    """A policy at work on one simulation. Replayed days and live dispatch both go through this.

    It calls `steer` before the first batch, and from then on just after a batch, every `steer_s`.
    """

    def __init__(self, sim: Simulation, steer: Callable[[], None], steer_s: float) -> None:
        self.sim = sim
        self._steer = steer
        self._period_s = max(steer_s, sim.rules.batch_s)
        self._due_s = -np.inf

    def steer_if_due(self) -> None:
        next_s = self.sim.next_s
        if next_s > self._due_s:
            self._steer()
            if self._due_s == -np.inf:
                self._due_s = next_s + self._period_s
            else:
                self._due_s += self._period_s * np.ceil((next_s - self._due_s) / self._period_s)

    def match(self, until_s: float) -> None:
        """Play the next batch, and perhaps further ones up to that time."""
        self.sim.play(max(until_s, self.sim.next_s))

    def play(self) -> Log:
        """Play the whole day."""
        sim = self.sim
        while not sim.is_over:
            self.steer_if_due()
            self.match(min(self._due_s, sim.next_s + SLICE_S))
        return sim.log()


class RidePolicy(Protocol):
    """Anything that can play a day, and dispatch live."""

    def control(self, sim: Simulation) -> Controller: ...

    def play(self, day: Day) -> Log: ...


class BatchPolicy(Settings):
    """The base of the policies that are wholly described by their settings.

    Such a policy gives the simulation its `weights` at the start, and may `steer` it every
    `steer_s` after that.
    """

    IN_TURN: ClassVar[bool] = False  # whether requests choose one by one, with no exact matching
    TUNED: ClassVar[tuple[str, ...]] = ()  # the settings that `tune` searches, in order

    steer_s: PositiveFloat = 86_400.0
    charge_below: Share = CHARGE_BELOW  # this and the next are explained at their defaults
    charge_to: Annotated[float, Field(gt=0, le=1)] = CHARGE_TO

    def configure(self, sim: Simulation) -> Simulation:
        sim.in_turn = self.IN_TURN
        sim.weights = self.weights()
        sim.charge_to = self.charge_to
        sim.charge_below[:] = (sim.battery.reserve if sim.battery else 0) + self.charge_below
        return sim

    def weights(self) -> Weights:
        return Weights()

    def steer(self, sim: Simulation) -> None:
        """Give orders between two batches."""

    def control(self, sim: Simulation) -> Controller:
        return Controller(self.configure(sim), partial(self.steer, sim), self.steer_s)

    def play(self, day: Day) -> Log:
        return self.control(Simulation(day)).play()


class Nearest(BatchPolicy):
    """Serve the most riders in each batch, with the least total time to their pickups."""


class Greedy(BatchPolicy):
    """First come, first served, by the vehicle that can be there soonest."""

    IN_TURN: ClassVar[bool] = True
