"""A trained Q-network as a policy."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, read_tensors, write_tensors
from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.decisions.network_spec import Context, QNetworkSpec
from sim.decisions.observation import Observer, new_observer, observe
from sim.decisions.plans import PlanRule, follow_plan, new_plan
from sim.decisions.policy import Policy
from sim.decisions.q_values import Layers, Weights, flat_values, new_layers, set_values
from sim.decisions.view import NONE, Layout, View, picker, scorer

FORMAT = ("heuray dispatch network", 1)
STEP = np.dtype(
    [
        ("action", "i8"),  # NONE while a plan is followed
        ("refused", "i8"),  # the closed candidate's action that an unmasked network tried first
        ("picked", "i8"),  # the candidate
        ("candidates", "i8"),  # the rows of its observation that are in use
        ("cost", "f8"),  # accrued so far
    ]
)
EXPLORATION = np.dtype(
    [
        ("chance", "f8"),  # of passing over the best action
        ("reach", "f8"),  # and then each next best; at 1, any action is as likely as another
        ("seed", "i8"),
        ("decision", "i8"),  # counted from 1: it explores at this one whatever the chance
    ]
)


class NetworkRule(NamedTuple):
    decision: View
    observer: Observer
    layers: Layers
    plan: PlanRule
    hints: int
    first_candidate: int
    masked: bool
    exploration: np.ndarray  # one EXPLORATION
    values: np.ndarray  # of the latest decision, by action
    observations: np.ndarray  # a ring over the latest decisions
    steps: np.ndarray  # and their STEP records


@picker.register(NetworkRule)
@kernel(allocates=False)
def _pick(network: NetworkRule) -> int:
    """Hands over to Python when the action is a GA."""
    view, moment = network.decision, network.decision.moment[0]
    slot = moment.step % len(network.steps)
    step, is_set = network.steps[slot], len(network.layers.context) > 0
    step.candidates = moment.candidates if is_set else network.observations.shape[1]
    observation = network.observations[slot, : step.candidates]
    observe(network.observer, view, observation)
    step.cost, step.action, step.refused = moment.cost, NONE, NONE
    step.picked = follow_plan(network.plan)
    if step.picked == NONE:
        first, picks = network.first_candidate, network.observer.picks[network.hints :]
        values = network.values[: first + step.candidates]
        if is_set:
            set_values(network.layers, observation, picks, values)
        else:
            flat_values(network.layers, observation, values)
        _act(network, observation, values, step)
        if step.action < len(picks):
            step.picked = picks[step.action]
        elif step.action >= first:
            step.picked = step.action - first
    return step.picked


@scorer.register(NetworkRule)
@inner_kernel
def _score(network: NetworkRule, candidate: int) -> float:
    """For a set network."""
    return -network.layers.scores[candidate, 0]


@inner_kernel
def _act(network: NetworkRule, observation: np.ndarray, values: np.ndarray, step: np.void) -> None:
    exploration, first = network.exploration[0], network.first_candidate
    number = network.decision.moment[0].step
    seed = mix(exploration.seed, number)
    explores = uniform(seed, 0) < exploration.chance or exploration.decision == number + 1
    if explores and exploration.reach == 1:
        for action in range(len(values)):
            values[action] = uniform(seed, 1 + action)
    tried = values.argmax()
    for action in range(first, len(values)):
        if not observation[action - first, -1]:
            values[action] = -np.inf
    best = values.argmax()
    if not network.masked and tried != best:
        step["refused"] = tried
    passed = 0
    while explores and exploration.reach < 1:
        value = values[best]
        for action in range(len(values)):  # heuristics that agree are passed over together
            if values[action] == value:
                values[action] = -np.inf
        if values[values.argmax()] == -np.inf:
            break
        best, passed = values.argmax(), passed + 1
        explores = uniform(seed, passed) < exploration.reach
    step["action"] = best


@dataclass(frozen=True, eq=False)
class Network(Policy):
    SUFFIX: ClassVar[str] = ".safetensors"

    spec: QNetworkSpec
    candidates: int  # that it was built for, which binds only a flat network
    weights: Weights
    context: Context = Context()  # noqa: RUF009

    @property
    def columns(self) -> tuple[str, ...]:
        return self.context.columns

    def compiled(self, layout: Layout, kept_steps: int = 1) -> NetworkRule:
        spec, rows = self.spec, layout.most_candidates
        if spec.shape == "flat" and rows > (rows := self.candidates):
            raise InputError(
                f"this network was trained for {rows} candidates and cannot serve "
                f'{layout.most_candidates}; train it again, or train one with shape = "set"'
            )
        observer, view = new_observer(spec, self.context, layout)
        return NetworkRule(
            view,
            observer,
            new_layers(self.weights, rows),
            new_plan(view),
            len(spec.hints),
            spec.first_candidate,
            spec.masked,
            np.zeros(1, EXPLORATION),
            np.zeros(spec.first_candidate + rows * spec.queues, np.float32),
            np.zeros((kept_steps, rows, spec.width), np.float32),
            np.zeros(kept_steps, STEP),
        )

    def reads(self, name: str) -> bool:
        parts = *self.spec.features, *self.spec.hints, *self.spec.heuristics
        return any(name in re.findall(r"\w+", self.context.rules.get(p, p)) for p in parts)

    def scores(self, parameters: NetworkRule) -> np.ndarray:
        """Each candidate's shortfall from the best Q-value; infinite if no action picks it."""
        count, first = parameters.decision.moment[0]["candidates"], parameters.first_candidate
        values = parameters.values[: first + count]
        shortfalls, picks = values.max() - values, parameters.observer.picks[parameters.hints :]
        costs = shortfalls[first:].astype(float) if self.spec.queues else np.full(count, np.inf)
        np.minimum.at(costs, picks, shortfalls[: len(picks)])
        return costs

    def save(self, path: Path) -> None:
        about = {"design": self.spec.model_dump(), "context": self.context.model_dump()}
        write_tensors(path, *FORMAT, self.weights, about | {"cranes": self.candidates})

    @classmethod
    def load(cls, path: Path) -> Self:
        weights, about = read_tensors(path, *FORMAT)
        spec, candidates = QNetworkSpec.checked(about.get("design"), path), about.get("cranes")
        if not isinstance(candidates, int) or not 1 <= candidates <= 10_000:
            raise InputError(f"{path}: {candidates!r} is not a number of candidates")
        shapes = {name: (i + 1, o) for name, (i, o) in spec.layer_sizes(candidates).items()}
        if {name: layer.shape for name, layer in weights.items()} != shapes:
            raise InputError(f"{path}: the weights do not have the shapes of the network it names")
        if not all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values()):
            raise InputError(f"{path}: the weights must be finite 32-bit numbers")
        if not spec.features or not (spec.heuristics or spec.queues):
            raise InputError(f"{path}: the network has no features, or nothing to choose from")
        return cls(spec, candidates, weights, Context.checked(about.get("context", {}), path))
