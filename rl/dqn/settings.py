"""How a Q-network is trained."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from cluster import Pool
from rl.learner import LearnerSettings, Presets
from rl.selection import Progress, Selection
from sim.terminal.metrics import MAKESPAN_WEIGHT
from sim.terminal.policies.observation import Design
from sim.terminal.problem import Problem

Share = Annotated[float, Field(ge=0, le=1)]


class DqnSettings(LearnerSettings):
    PRESETS: ClassVar[Presets] = {"drl-hh": {"default": {}}}

    method: str = "drl-hh"
    network: Design = Design()
    double: bool = True
    n_step: PositiveInt = 5
    discount: Share = 0.97  # for each dispatch
    makespan_weight: NonNegativeFloat = MAKESPAN_WEIGHT

    rounds: PositiveInt = 120  # each collects fresh episodes, and updates the network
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

    @property
    def steps(self) -> int:
        return self.rounds

    def train(self, problem: Problem, pool: Pool, seed: int, progress: Progress) -> Selection:
        from rl.dqn.training import train_dqn

        return train_dqn(problem, self, pool, seed, progress)
