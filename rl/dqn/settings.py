"""How a Q-network is trained, and the methods that are presets of that."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from cluster import Pool
from cluster.devices import Device
from data.settings import Share
from data.snapshots import Snapshot
from rl.learner_settings import LearnerSettings, Presets, merged
from rl.selection import Progress, Selection
from sim.terminal.features import THESIS_FEATURES
from sim.terminal.plans import PAPER_GA
from sim.terminal.policies.observation import Design
from sim.terminal.problem import Problem

_PLAIN = {"network": {"heuristics": (), "queues": True}}
_HYBRID = {
    "network": {"queues": True, "visions": (5, 10, 15, 20)},
    "rounds": 70,
    "decisions_per_round": 4000,
    "validation_instances": 40,
    "validate_every": 10,
}
_CHAPTER_4: dict[str, Any] = {  # sections 3.3.3 and 4.3.3
    "network": {
        "shape": "flat",
        "features": THESIS_FEATURES,
        "input_range": 50,
        "hidden": (100, 160),
        "dueling": False,
    },
    "reward": "thesis",
    "discount": 0.8,
    "n_step": 1,
    "priority_exponent": 0,
    "instances": 20,
    "decisions_per_round": 1440,
    "updates_per_round": 60,
    "batch_size": 60,
    "replay_size": 3000,
    "target_every": 300,
    "optimiser": "rmsprop",
    "learning_rate": (1e-3, 1e-3),
    "exploration": (0.1, 0.1),
}
_CHAPTER_3 = merged(_CHAPTER_4, _PLAIN, {"network": {"masked": False}})
_CHAPTER_5 = merged(  # table 5.2
    _HYBRID,
    _CHAPTER_4,
    {
        "network": {"ga": PAPER_GA},
        "instances": 35,
        "batch_size": 300,
        "replay_size": 30_000,
        "learning_rate": (1e-4, 1e-4),
        "exploration": (0.97, 0.0),
    },
)


def _surrogate(*hidden: int) -> dict[str, Any]:
    return {"network": {"ga": {"surrogate": hidden}}}


class DqnSettings(LearnerSettings):
    PRESETS: ClassVar[Presets] = {
        "drl": {"default": _PLAIN, "paper": _CHAPTER_3},
        "drl-hh": {"default": {}, "paper": _CHAPTER_4},
        "drl-ga-hh": {"default": _HYBRID, "paper": _CHAPTER_5},
        "drl-gasn-hh": {
            "default": merged(_HYBRID, _surrogate(32)),
            "paper": merged(_CHAPTER_5, _surrogate(200, 300, 200)),
        },
    }

    method: str = "drl-hh"
    network: Design = Design()
    double: bool = True
    priority_exponent: Share = 0.6  # of prioritised replay; 0 samples uniformly
    n_step: PositiveInt = 10
    discount: Share = 0.99  # for each dispatch
    # `accrued` is idle time as it happens; `thesis` books a wait on the dispatch that ends it.
    reward: Literal["accrued", "thesis"] = "accrued"
    penalty_s: NonNegativeFloat = 10_000.0  # for an empty queue, where the network has no mask

    instances: NonNegativeInt = 0  # the size of a fixed training set; 0 for ever new instances
    # Above 0, it trains on ever new generated terminals with up to this many cranes.
    spread: Annotated[int, Field(ge=0, le=60)] = 0
    rounds: PositiveInt = 100  # each collects episodes, and updates the network
    decisions_per_round: PositiveInt = 8000
    jobs_per_round: PositiveInt = 2  # for the actors; in a spread, each has its own terminal
    updates_per_round: PositiveInt = 40
    batch_size: PositiveInt = 256
    replay_size: PositiveInt = 200_000
    target_every: PositiveInt = 40  # updates
    optimiser: Literal["adam", "rmsprop"] = "adam"
    learning_rate: tuple[PositiveFloat, PositiveFloat] = (4e-3, 1e-4)  # first and last
    exploration: tuple[Share, Share] = (0.3, 0.03)  # chance of a random action, first and last
    validate_every: PositiveInt = 4  # rounds
    device: Device = "auto"
    learners: Annotated[int, Field(ge=1, le=1024)] = 1  # that share each batch

    @model_validator(mode="after")
    def _check(self) -> Self:
        design = self.network
        if self.spread and (design.shape != "set" or "mch" in design.heuristics or self.instances):
            raise ValueError("a spread needs a set network, fresh instances and no mch action")
        if self.batch_size % self.learners:
            raise ValueError("the learners must get equal parts of batch_size")
        if self.spread == 1:
            raise ValueError("a spread goes from 2 cranes up")
        return self

    @property
    def steps(self) -> int:
        return self.rounds

    @property
    def hardware(self) -> tuple[Device, int]:
        return self.device, self.learners

    def train(
        self, problem: Problem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection:
        from rl.dqn.training import train_dqn

        return train_dqn(problem, self, pool, seed, progress, snapshot)
