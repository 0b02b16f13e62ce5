"""What every policy is, and those that only weigh pairs."""

from typing import Annotated, ClassVar

from pydantic import Field, PositiveFloat

from data.settings import Settings, Share
from sim.rides.engine import Simulation
from sim.rides.engine.weights import Weights
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, Day, Log

SLICE_S = 900.0  # of the day. Ctrl-C is heard only between two calls of a kernel


class Policy(Settings):
    """It sets a simulation's weights at the start, and may steer it every `steer_s` after that."""

    IN_TURN: ClassVar[bool] = False
    TUNED: ClassVar[tuple[str, ...]] = ()  # the settings that `tune` searches, in order

    steer_s: PositiveFloat = 86_400.0
    charge_below: Share = CHARGE_BELOW  # of the range, over the reserve
    charge_to: Annotated[float, Field(gt=0, le=1)] = CHARGE_TO

    def start(self, day: Day) -> Simulation:
        sim = Simulation(day, self.IN_TURN)
        sim.weights, sim.charge_to = self.weights(), self.charge_to
        sim.charge_below[:] = day.battery.reserve + self.charge_below
        return sim

    def weights(self) -> Weights:
        return Weights()

    def steer(self, sim: Simulation) -> None:
        """Called before the first batch, and then just after a batch."""

    def play(self, day: Day) -> Log:
        sim, until_s = self.start(day), 0.0
        while not sim.is_over:
            self.steer(sim)
            played_s, until_s = until_s, until_s + max(self.steer_s, day.rules.batch_s)
            while played_s < until_s and not sim.is_over:
                sim.play(played_s := min(until_s, played_s + SLICE_S))
        return sim.log()


class Nearest(Policy):
    """The most riders in each batch, and then the least time to their pickups."""


class Greedy(Policy):
    """First come, first served, by the vehicle that can be there soonest."""

    IN_TURN: ClassVar[bool] = True
