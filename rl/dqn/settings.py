"""The config keys of the DQN learners.

`rl.dqn.transitions` and `rl.dqn.learner` give the equations behind the keys that shape the target.
"""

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

    # The target that Q-values are moved towards.

    double: bool = True
    """Double Q-learning: the online network picks the next action, and the target values it."""

    priority_exponent: Share = 0
    """How strongly prioritised replay favours large errors. At 0, replay is uniform."""

    n_step: PositiveInt = 50
    """How many decisions' real rewards a target holds, before it uses the network's estimate."""

    discount: Share = 0.99
    """The discount factor for each decision."""

    cost_unit: PositiveFloat | None = None
    """Rewards are divided by this. By default, it is their root mean square in the first round."""

    penalty_s: NonNegativeFloat = 10_000.0
    """What a network without a mask is charged for choosing a closed candidate."""

    plays: Annotated[int, Field(ge=1, le=64)] = 4
    """How often each instance is played. The error that the plays share at a step is caused by the
    instance, and is taken off their targets as a control variate. At 1, nothing is taken off."""

    centred: bool = False
    """Whether each step's mean cost over a job's episodes is taken off, as a baseline. The network
    then need not learn how the remaining cost falls as an episode goes on."""

    # The amount of work.

    instances: NonNegativeInt = 0
    """The size of a fixed training set. At 0, every round draws new instances."""

    rounds: PositiveInt = 240
    """Each round collects episodes, and then updates the network."""

    decisions_per_round: PositiveInt = 16_000
    jobs_per_round: PositiveInt = 2
    """A round's episodes are split into this many jobs, so at most this many actors play."""

    updates_per_round: PositiveInt = 30
    batch_size: PositiveInt = 256
    replay_size: PositiveInt = 60_000
    target_every: PositiveInt = 40
    """The number of updates between renewals of the target network."""

    # Optimisation and exploration.

    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (8e-3, 2e-4)
    """At the start and at the end of training. It changes in a straight line."""

    exploration: tuple[Share, Share] = (0.25, 0.1)
    """Epsilon, the chance of exploring at a decision: at the start, and from half-way on."""

    reach: Share = 0.5
    """How far down the ranking of actions exploration goes. It takes the second best action, or
    with this chance passes on to the third, and so on. At 1, it takes any action at random."""

    persistence: Annotated[float, Field(ge=0, lt=1)] = 0.6
    """The coefficient of advantage learning, which widens the gap between the best action's value
    and the others'. At 0, it is off."""

    validate_every: PositiveInt = 8
    """The number of rounds between validations."""

    device: Device = "auto"
    learners: Annotated[int, Field(ge=1, le=1024)] = 1
    """The number of processes that share each batch."""

    @model_validator(mode="after")
    def _check_batch_divides(self) -> Self:
        if self.batch_size % self.learners:
            raise ValueError("the learners must get equal parts of batch_size")
        return self

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, self.learners
