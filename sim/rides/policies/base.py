"""What a policy is, and the two simplest ones, which only match."""

from typing import Annotated, ClassVar, Protocol

from pydantic import Field, PositiveFloat

from data.settings import Settings, Share
from sim.rides.engine import Simulation
from sim.rides.engine.weights import Weights
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, Day, Log

# At most this much of a day is played in one call, since Ctrl-C cannot interrupt a kernel.
SLICE_S = 900.0


class RidePolicy(Protocol):
    """Anything that can play a day."""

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

    def start(self, day: Day) -> Simulation:
        sim = Simulation(day, self.IN_TURN)
        sim.weights = self.weights()
        sim.charge_to = self.charge_to
        sim.charge_below[:] = day.battery.reserve + self.charge_below
        return sim

    def weights(self) -> Weights:
        return Weights()

    def steer(self, sim: Simulation) -> None:
        """Give orders. It is called before the first batch, and from then on just after a batch."""

    def play(self, day: Day) -> Log:
        sim = self.start(day)
        played_s = 0.0
        while not sim.is_over:
            self.steer(sim)
            next_steer_s = played_s + max(self.steer_s, day.rules.batch_s)
            while played_s < next_steer_s and not sim.is_over:
                played_s = min(next_steer_s, played_s + SLICE_S)
                sim.play(played_s)
        return sim.log()


class Nearest(BatchPolicy):
    """Serve the most riders in each batch, with the least total time to their pickups."""


class Greedy(BatchPolicy):
    """First come, first served, by the vehicle that can be there soonest."""

    IN_TURN: ClassVar[bool] = True
