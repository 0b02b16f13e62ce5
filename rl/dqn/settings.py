"""How a Q-network is trained."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from data import Settings
from sim.terminal.metrics import MAKESPAN_WEIGHT
from sim.terminal.policies.observation import Design

Share = Annotated[float, Field(ge=0, le=1)]


class DqnSettings(Settings):
    network: Design = Design()
    double: bool = True
    n_step: PositiveInt = 5
    discount: Share = 0.97  # for each dispatch
    makespan_weight: NonNegativeFloat = MAKESPAN_WEIGHT

    rounds: PositiveInt = 200  # each collects fresh episodes, and updates the network
    decisions_per_round: PositiveInt = 8000
    updates_per_round: PositiveInt = 40
    batch_size: PositiveInt = 256
    replay_size: PositiveInt = 200_000
    target_every: PositiveInt = 40  # updates
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (2e-3, 1e-4)  # first and last
    exploration: tuple[Share, Share] = (0.3, 0.03)  # chance of a random action, first and last

    validate_every: PositiveInt = 5  # rounds
    validation_instances: PositiveInt = 200
