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
    n_step: PositiveInt = 10
    discount: Share = 0.99  # for each decision
    cost_unit: PositiveFloat | None = None  # of Q-values; by default, fitted to the first round
    penalty_s: NonNegativeFloat = 10_000.0  # for a closed candidate, where there is no mask
    # The mean cost of each step is taken off, which favours no policy and removes what the network
    # would otherwise spend most of its capacity on. It is the mean over the `plays` of one
    # instance or, with a single play, over all instances.
    centred: bool = True
    plays: PositiveInt = 4

    instances: NonNegativeInt = 0  # the size of a fixed training set; 0 for ever new instances
    rounds: PositiveInt = 200  # each collects episodes, and updates the network
    decisions_per_round: PositiveInt = 12_000
    jobs_per_round: PositiveInt = 2  # for the actors
    updates_per_round: PositiveInt = 40
    batch_size: PositiveInt = 256
    replay_size: PositiveInt = 60_000
    target_every: PositiveInt = 40  # updates
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (4e-3, 1e-4)  # first and last
    exploration: tuple[Share, Share] = (0.3, 0.03)  # chance of a random action, first and last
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
