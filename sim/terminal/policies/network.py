"""A trained Q-network as a policy."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, read_tensors, write_tensors
from data.compiled import kernel
from sim.terminal.chance import mix, uniform
from sim.terminal.episodes import rule
from sim.terminal.metrics import accrued_idle_s
from sim.terminal.model import Instances, Terminal
from sim.terminal.plans import PlanRule, follow_plan, new_plan
from sim.terminal.policies.base import Policy
from sim.terminal.policies.mch import Mch
from sim.terminal.policies.observation import CLOSED, Design, Observer, new_observer, observe
from sim.terminal.policies.q_values import Layers, layer_sizes, new_layers, q_values
from sim.terminal.state import NONE, State

FORMAT, FORMAT_VERSION = "heuray dispatch network", 1
SHIPPED_NETWORK = Path(__file__).with_name("shipped") / "network.safetensors"
VALUE_UNIT_S = 200.0  # of Q-values and rewards
STEP = np.dtype(
    [
        ("action", "i8"),  # NONE while a plan is followed
        ("refused", "i8"),  # the empty queue's action that an unmasked network tried first, or NONE
        ("now_s", "f8"),
        ("idle_s", "f8"),  # accrued so far
    ]
)
_EXPLORE, _WHICH = 1001, 1002  # keys of random draws


class NetworkRule(NamedTuple):
    observer: Observer
    layers: Layers
    plan: PlanRule
    exploration: float  # the chance of a random action
    values: np.ndarray  # of the latest decision, by action
    observations: np.ndarray  # a ring over the latest decisions
    steps: np.ndarray  # and their STEP records


@rule.register(NetworkRule)
@kernel(allocates=False)
def _choose(network: NetworkRule, terminal: Terminal, state: State) -> int:
    """Hands over to Python when the action is a GA."""
    clock = state.clock[0]
    row = clock.dispatched % len(network.steps)
    observation, step = network.observations[row], network.steps[row]
    observe(network.observer, terminal, state, observation)
    step.now_s, step.idle_s = clock.now_s, accrued_idle_s(terminal, state)
    step.action = step.refused = NONE
    planned = follow_plan(network.plan, terminal, state)
    if planned != NONE:
        return planned
    values, picks = network.values, observation[-len(network.values) :]
    q_values(network.layers, observation, -network.observer.input_range, values)
    seed = mix(clock.seed, clock.dispatched)
    if uniform(seed, _EXPLORE) < network.exploration:
        for action, pick in enumerate(picks):
            if pick != NONE:
                values[action] = uniform(seed, _WHICH + action)
    step.action = values.argmax()
    if picks[step.action] == CLOSED:
        step.refused = step.action
    while picks[step.action] == CLOSED:
        values[step.action] = -np.inf
        step.action = values.argmax()
    return max(NONE, int(picks[step.action]))


@dataclass(frozen=True, eq=False)
class Network(Policy):
    SUFFIX: ClassVar[str] = ".safetensors"
    SCORE = "expected_cost_s"

    design: Design
    cranes: int  # that it was built for, which binds only a flat network
    weights: Mapping[str, np.ndarray]
    mch: Mch | None = None  # tuned for the terminal at hand, where it is one of the actions

    @property
    def needs_mch(self) -> bool:
        return "mch" in self.design.heuristics

    def with_mch(self, mch: Mch) -> Self:
        return replace(self, mch=mch)

    def run(self, instances: Instances) -> np.ndarray:
        if self.design.visions:
            raise ValueError("this network calls GAs: wrap it with rl.ga.policies.with_planner")
        return super().run(instances)

    def room_for(self, terminal: Terminal) -> int:
        """The number of queues in an observation of this terminal."""
        if self.design.shape == "set":
            return terminal.cranes
        if terminal.cranes > self.cranes:
            raise InputError(
                f"this network was trained for {self.cranes} quay cranes and cannot serve "
                f'{terminal.cranes}; train it again, or train one with shape = "set"'
            )
        return self.cranes

    def compiled(
        self, terminal: Terminal, exploration: float = 0.0, keep_steps: bool = False
    ) -> NetworkRule:
        if self.mch is None and self.needs_mch:
            raise ValueError("mch is one of this network's actions: call with_mch first")
        cranes, rows = self.room_for(terminal), len(terminal.routes) if keep_steps else 1
        if keep_steps:  # so that all terminals of a training run give observations of one size
            cranes = max(cranes, self.cranes)
        return NetworkRule(
            new_observer(self.design, self.mch, terminal, cranes),
            new_layers(self.weights, cranes),
            new_plan(),
            float(exploration),
            np.zeros(len(self.design.actions(cranes)), np.float32),
            np.zeros((rows, self.design.observation_size(cranes)), np.float32),
            np.zeros(rows, STEP),
        )

    def scores(self, parameters: NetworkRule) -> np.ndarray:
        """Each queue's shortfall from the best Q-value; infinite if no action picks it."""
        values = parameters.values
        picks = parameters.observations[0, -len(values) :].astype(int)
        costs = np.full(parameters.observer.cranes, np.inf)
        np.minimum.at(costs, picks[picks >= 0], (values.max() - values)[picks >= 0])
        return VALUE_UNIT_S * costs

    def save(self, path: Path) -> None:
        about = {"design": self.design.model_dump(), "cranes": self.cranes}
        write_tensors(path, FORMAT, FORMAT_VERSION, self.weights, about)

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, about = read_tensors(path, FORMAT, FORMAT_VERSION)
        design, cranes = Design.checked(about.get("design"), path), about.get("cranes")
        if not isinstance(cranes, int) or not 1 <= cranes <= 10_000:
            raise InputError(f"{path}: {cranes!r} is not a number of cranes")
        shapes = {name: (i + 1, o) for name, (i, o) in layer_sizes(design, cranes).items()}
        if {name: layer.shape for name, layer in weights.items()} != shapes:
            raise InputError(f"{path}: the weights do not have the shapes of the network it names")
        if not all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values()):
            raise InputError(f"{path}: the weights must be finite 32-bit numbers")
        return cls(design, cranes, weights)
