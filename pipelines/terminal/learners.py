"""The learners' settings for truck dispatch: our defaults, and the thesis's."""

from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, Self, cast

from pydantic import Field, NonNegativeFloat, model_validator

from cluster import Pool
from data import Settings
from data.snapshots import Snapshot
from rl import Interface, Learners, LearnerSettings, Selection
from rl.dqn.training import Dqn
from rl.es.training import Es
from rl.iteration.training import PolicyIteration
from rl.learner_settings import merged
from rl.selection import Progress
from sim.terminal import Network, Problem
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT
from sim.terminal.features import BLOCK_FEATURES, FEATURES, THESIS_FEATURES
from sim.terminal.outlook import OUTLOOK
from sim.terminal.policies.heuristics import THESIS_HEURISTICS
from sim.terminal.policies.learned import SHIPPED_NETWORK, VALUE_UNIT_S, CostSettings
from sim.terminal.policies.outlook_rules import OUTLOOK_RULES
from sim.terminal.spread import RandomTerminals

# The tables below hold only the keys that differ from a learner's general defaults. `merged` lays
# later tables over earlier ones. Chapters, sections and tables are those of the thesis.
PAPER_GA = {
    "population": 60,
    "generations": 100,
    "mutation": 0.08,
    "tournament": 6,
    "seeded": False,
    "tail": 0,
}
_DQN: dict[str, Any] = {
    "network": {"features": FEATURES, "heuristics": THESIS_HEURISTICS},
    "discount": 0.99,
    "huber_delta": 1,
    "batch_size": 256,
    "averaged": False,
    "from_rules": False,
    "keeps_best_rule": False,
    "priority_exponent": 0.6,
    "cost_unit": VALUE_UNIT_S,
    "plays": 1,
    "centred": True,
    "learning_rate": (4e-3, 1e-4),
    "weight_decay": 0,
    "updates_per_round": 40,
    "reach": 1,
    "persistence": 0,
    "exploration": (0.3, 0.03),
    "n_step": 10,
    "rounds": 100,
    "decisions_per_round": 8000,
    "replay_size": 200_000,
    "validate_every": 4,
}
# What the DQN's actions are: the queues, the evolved heuristics, or queues, heuristics and GAs.
_PLAIN = {"network": {"heuristics": (), "queues": True}}
_EVOLVED = {"network": {"features": (*FEATURES, *OUTLOOK), "heuristics": tuple(OUTLOOK_RULES)}}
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
    "centred": False,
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
_GP = {  # table 4.2
    "variables": FEATURES,
    "population": 500,
    "generations": 100,
    "crossover": 0.45,
    "mutation": 0.15,
    "refinement": 0,
    "from_rules": False,
    "tournament": 9,
    "max_depth": 12,
    "size_penalty_pct": 0.02,
    "instances": 20,
    "pruning_instances": 200,
}
_TABLE_4_1 = {
    "variables": (*THESIS_FEATURES, "arrived", "priority", "limit"),
    "operators": ("+", "-", "*", "/", ">", ">=", "<", "<=", "and", "or"),
    "fresh_instances": False,
}
_ITERATION = {
    "network": {
        "features": (*FEATURES, *OUTLOOK),
        "hints": ("least-regret",),
        "queues": True,
        "hidden": (32, 16),
    },
    "cost_unit": VALUE_UNIT_S,
    "huber_delta": 0.2,  # a rollout's error has long tails on both sides
    "rounds": 12,
    "validate_every": 3,
    "decisions_per_round": 10_000,
    "learning_rate": (1e-3, 2e-4),
    "updates_per_round": 30,
}


def _dqn(default: dict[str, Any], paper: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The two presets of a DQN learner."""
    return {"default": merged(_DQN, default), "paper": merged(_DQN, paper)}


def _surrogate(*hidden: int) -> dict[str, Any]:
    """The GA's fitness is estimated by a network with these hidden layers."""
    return {"network": {"ga": {"surrogate": hidden}}}


class TerminalKeys(Settings):
    """What any learner also takes when it trains a dispatcher."""

    train_on: tuple[str, ...] = ()  # only these data sets of a run; by default all of them
    makespan_weight: NonNegativeFloat = MAKESPAN_WEIGHT
    # Above 0, it trains on ever new generated terminals with up to this many cranes.
    spread: Annotated[int, Field(ge=0, le=60)] = 0

    @model_validator(mode="after")
    def _check_spread(self) -> Self:
        network = getattr(self, "network", None)
        if self.spread == 1:
            raise ValueError("a spread goes from 2 cranes up")
        if self.spread and network and (network.shape != "set" or "mch" in network.heuristics):
            raise ValueError("a spread needs a set network, and no mch action")
        return self

    def train(
        self, problem: Problem, pool: Pool, seed: int, progress: Progress, snapshot: Snapshot
    ) -> Selection:
        cost_settings = CostSettings(self.makespan_weight, getattr(self, "reward", "accrued"))
        problem = replace(problem, cost_settings=cost_settings)
        if self.spread:
            problem = RandomTerminals.around(problem, self.spread)
        settings = self._reading_blocks() if len(problem.terminal.allowed) else self
        return super(TerminalKeys, settings).train(problem, pool, seed, progress, snapshot)  # type: ignore[misc]

    def _reading_blocks(self) -> Self:
        """Where blocks are chosen, a learner that reads all the usual features reads theirs too."""
        own: Any = self
        if set(getattr(own, "variables", None) or ()) >= set(FEATURES):
            return self.model_copy(update={"variables": _with_blocks(own.variables)})
        network = getattr(own, "network", None)
        if network and network.queues and set(network.features or FEATURES) >= set(FEATURES):
            features = _with_blocks(network.features or FEATURES)
            return self.model_copy(update={"network": network.override(features=features)})
        return self


def _with_blocks(features: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*features, *BLOCK_FEATURES]))


class _RewardKey(Settings):
    """How a DQN's rewards are shared out among decisions. See `CostSettings`."""

    reward: Literal["accrued", "thesis"] = "accrued"


class _ShippedStart(Settings):
    from_shipped: bool = True  # unless there is a `start_from`, it begins as the shipped network

    def first_network(self, *arguments: Any) -> Network:
        own = cast(PolicyIteration, self)
        start = own.start_from or (SHIPPED_NETWORK if self.from_shipped else None)
        return PolicyIteration.first_network(
            own.model_copy(update={"start_from": start}), *arguments
        )


class TerminalLearners(Learners):
    INTERFACES = (Interface.FORMULAS, Interface.DECISIONS, Interface.FORESIGHT)
    EXTRA_KEYS: ClassVar = {
        LearnerSettings: TerminalKeys,
        Dqn: _RewardKey,
        PolicyIteration: _ShippedStart,
    }
    PRESETS: ClassVar = {
        "drl": _dqn(_PLAIN, _CHAPTER_3),
        "drl-hh": _dqn(_EVOLVED, _CHAPTER_4),
        "drl-ga-hh": _dqn(_HYBRID, _CHAPTER_5),
        "drl-gasn-hh": _dqn(
            merged(_HYBRID, _surrogate(32)), merged(_CHAPTER_5, _surrogate(200, 300, 200))
        ),
        "es": {"default": merged(Es.PRESETS["es"]["default"], {"from_rules": True})},
        "gp": {"default": _GP, "paper": merged(_GP, _TABLE_4_1)},
        "policy-iteration": {"default": _ITERATION},
    }


METHODS = TerminalLearners.methods()
learner = TerminalLearners.learner
