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

_SMALL: dict[str, Any] = {"hidden": (16, 16)}


class DqnSettings(NetworkSettings):
    PRESETS: ClassVar[Presets] = {
        "drl": {"default": {"network": _SMALL | {"queues": True}, "from_rules": False}},
        "drl-hh": {"default": {"network": _SMALL}},
    }

    method: str = "drl-hh"

    evolved_rules: Annotated[int, Field(ge=0, le=8)] = 3
    """How many rules GP first evolves for `drl-hh`, unless `network.heuristics` lists its rules."""

    # The target that Q-values are moved towards.

    double: bool = True
    """Double Q-learning: the online network picks the next action, and the target values it."""

    priority_exponent: Share = 0
    """How strongly prioritised replay favours large errors. At 0, replay is uniform."""

    n_step: PositiveInt | None = None
    """How many decisions' real rewards a target holds, before it uses the network's estimate. By
    default it holds all that a choice is measured to affect, and needs no estimate."""

    discount: Share = 1.0
    """The discount factor for each decision."""

    cost_unit: PositiveFloat | None = None
    """Rewards are divided by this. By default, it follows their recent root mean square."""

    huber_delta: PositiveFloat = 10.0
    """An error beyond this, in units of `cost_unit`, counts in proportion and not squared."""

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
    """A round's instances are drawn in this many sets. Any number of workers can share a set."""

    updates_per_round: PositiveInt = 30
    batch_size: PositiveInt = 512
    """It is rounded up to a multiple of `plays`."""

    replay_size: PositiveInt = 30_000
    target_every: PositiveInt = 40
    """The number of updates between renewals of the target network."""

    # Optimisation and exploration.

    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (2.5e-3, 1e-4)
    """At the start and at the end of training. It changes in a straight line."""

    weight_decay: NonNegativeFloat = 0.1
    """Adam's, as in AdamW. Without it, a long training gets worse as its weights grow."""

    exploration: tuple[Share, Share] = (0.5, 0.2)
    """Epsilon, the chance of exploring at a decision: at the start, and from half-way on."""

    reach: Share = 0.45
    """How far down the ranking of actions exploration goes. It takes the second best action, or
    with this chance passes on to the third, and so on. At 1, it takes any action at random."""

    persistence: Annotated[float, Field(ge=0, lt=1)] = 0.95
    """The coefficient of advantage learning, which widens the gap between the best action's value
    and the others'. At 0, it is off."""

    averaged: bool = True
    """Whether the policy is a moving average of the weights, which is less noisy than the last."""

    validate_every: PositiveInt = 8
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
