"""How a Q-network is trained."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from cluster.devices import Device
from data.settings import Share
from rl.first_network import NetworkSettings
from rl.learner_settings import Presets

_SMALL: dict[str, Any] = {"hidden": (32, 32)}


class DqnSettings(NetworkSettings):
    PRESETS: ClassVar[Presets] = {
        "drl": {"default": {"network": _SMALL | {"queues": True}}},
        "drl-hh": {"default": {"network": _SMALL}},
    }

    method: str = "drl-hh"
    double: bool = True
    priority_exponent: Share = 0  # of prioritised replay; 0 samples uniformly
    n_step: PositiveInt = 50
    discount: Share = 0.99  # for each decision
    cost_unit: PositiveFloat | None = None  # of Q-values; by default, fitted to the first round
    penalty_s: NonNegativeFloat = 10_000.0  # for a closed candidate, where there is no mask
    # Each instance is played this often. The error that its plays share at a step is the instance's
    # luck, and is left out of the loss.
    plays: Annotated[int, Field(ge=1, le=64)] = 4
    # The mean cost of each step over all episodes is taken off. That favours no policy, and
    # removes what the network would otherwise spend much of its capacity on.
    centred: bool = False

    instances: NonNegativeInt = 0  # the size of a fixed training set; 0 for ever new instances
    rounds: PositiveInt = 240  # each collects episodes, and updates the network
    decisions_per_round: PositiveInt = 16_000
    jobs_per_round: PositiveInt = 2  # for the actors
    updates_per_round: PositiveInt = 30
    batch_size: PositiveInt = 256
    replay_size: PositiveInt = 60_000
    target_every: PositiveInt = 40  # updates
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (8e-3, 2e-4)  # first and last
    exploration: tuple[Share, Share] = (0.25, 0.1)  # chance of exploring, first and last
    # Exploring, it takes the second best action, or with this chance goes on to the next best.
    # At 1 it takes any action.
    reach: Share = 0.5
    # Advantage learning: this share of an action's shortfall is charged again, which widens the
    # gaps between actions, and averages errors over time.
    persistence: Annotated[float, Field(ge=0, lt=1)] = 0.6
    validate_every: PositiveInt = 8  # rounds
    device: Device = "auto"
    learners: Annotated[int, Field(ge=1, le=1024)] = 1  # that share each batch

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if self.batch_size % self.learners:
            raise ValueError("the learners must get equal parts of batch_size")
        return self

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, self.learners
