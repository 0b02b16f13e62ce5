"""A Q-network as a policy: how it picks a candidate, how it explores, and its file.

`network_spec` describes a network, `observation` builds its inputs, and `q_values` runs its layers.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from data import InputError, read_tensors, write_tensors
from data.compiled import inner_kernel, kernel
from sim.chance import mix, uniform
from sim.decisions.encoding import Encoding
from sim.decisions.network_spec import Context, QNetworkSpec
from sim.decisions.observation import Observer, new_observer, observe
from sim.decisions.plans import PlanRule, follow_plan, new_plan
from sim.decisions.policy import Policy
from sim.decisions.q_values import Layers, Weights, flat_values, new_layers, set_values
from sim.decisions.view import NONE, Layout, View, picker, scorer

FORMAT = ("heuray dispatch network", 1)
MAX_CANDIDATES = 10_000  # that a file may name
RANKED = 4  # actions, in the record of a decision

# The record of one decision, from which learners make their examples.
STEP = np.dtype(
    [
        ("action", "i8"),  # NONE while a plan is followed
        ("refused", "i8"),  # a closed candidate's action that an unmasked network tried, or NONE
        ("picked", "i8"),  # the candidate
        ("candidates", "i8"),  # how many rows of its observation are in use
        ("cost", "f8"),  # accrued before the decision
        ("ranking", "i4", RANKED),  # the candidates of the best actions that differ, and then NONE
    ]
)
# How a network explores. With all zeros, it always takes its best action.
EXPLORATION = np.dtype(
    [
        ("chance", "f8"),  # of passing over the best action
        ("reach", "f8"),  # the chance of passing over each next best too; at 1, it takes any action
        ("seed", "i8"),
        ("decision", "i8"),  # one at which it explores whatever the chance, counted from 1
        ("spacing", "i8"),  # unless this is 0, it also explores every so many decisions after that
    ]
)


class NetworkRule(NamedTuple):
    """A `Network` in the form that kernels take, with its working memory."""

    decision: View
    observer: Observer
    layers: Layers
    plan: PlanRule  # the plan that it is following, if it has called a GA
    hints: int  # their number
    first_candidate: int  # as in `QNetworkSpec`
    masked: bool  # likewise
    exploration: np.ndarray  # one EXPLORATION record
    values: np.ndarray  # the Q-value of each action at the latest decision
    observations: np.ndarray  # a ring buffer of the latest decisions' observations
    steps: np.ndarray  # a ring buffer of their STEP records


@picker.register(NetworkRule)
@kernel(allocates=False)
def _pick(network: NetworkRule) -> int:
    """Record the decision and return the candidate, or NONE if the action is to call a GA.

    While a GA's plan lasts, the network follows it and takes no action of its own.
    """
    view = network.decision
    moment = view.moment[0]
    is_recorded = len(network.steps) > 1
    if moment.candidates == 1 and not network.first_candidate and not is_recorded:
        return 0
    slot = moment.step % len(network.steps)
    step = network.steps[slot]
    is_set = len(network.layers.context) > 0
    step.candidates = moment.candidates if is_set else network.observations.shape[1]
    observation = network.observations[slot, : step.candidates]
    observe(network.observer, view, observation)
    step.cost = moment.cost
    step.action = NONE
    step.refused = NONE
    step.picked = follow_plan(network.plan)
    if step.picked == NONE:
        first = network.first_candidate
        picks = network.observer.picks[network.hints :]  # of the heuristics that are actions
        values = network.values[: first + step.candidates]
        if is_set:
            set_values(network.layers, observation, picks, values)
        else:
            flat_values(network.layers, observation, values)
        _choose_action(network, observation, values, step)
        step.picked = _candidate_of(network, step.action)
    return step.picked


@inner_kernel
def _candidate_of(network: NetworkRule, action: int) -> int:
    """NONE for an action that calls a GA."""
    if network.hints + action < len(network.observer.picks):
        return network.observer.picks[network.hints + action]
    return max(NONE, action - network.first_candidate)


@scorer.register(NetworkRule)
@inner_kernel
def _score(network: NetworkRule, candidate: int) -> float:
    """Minus the candidate's Q-value, so that the lowest is best. Only a set network has one."""
    return -network.layers.scores[candidate, 0]


@inner_kernel
def _choose_action(
    network: NetworkRule, observation: np.ndarray, values: np.ndarray, step: np.void
) -> None:
    """Write an epsilon-greedy action into `step`. This overwrites some of `values`.

    With a `reach` of 1, exploring takes any open action. With less, it goes down the ranking of
    the actions by a geometric number of places, and so mostly tries the plausible ones.
    """
    exploration = network.exploration[0]
    first = network.first_candidate
    number = network.decision.moment[0].step
    seed = mix(exploration.seed, number)
    since = number + 1 - exploration.decision
    is_due = since == 0 or (
        since > 0 and exploration.spacing > 0 and not since % exploration.spacing
    )
    explores = uniform(seed, 0) < exploration.chance or is_due
    if explores and exploration.reach == 1:
        for action in range(len(values)):
            values[action] = uniform(seed, 1 + action)
    tried = values.argmax()
    for action in range(first, len(values)):
        if not observation[action - first, -1]:
            values[action] = -np.inf
    best = int(values.argmax())
    if not network.masked and tried != best:
        step["refused"] = tried
    explores &= exploration.reach < 1
    is_ranked = len(network.steps) > 1 and exploration.chance > 0
    step["ranking"][:] = NONE
    step["ranking"][0] = _candidate_of(network, best)
    step["action"], place = best, 1
    while explores or (is_ranked and place < RANKED):
        value, best, next_value = values[best], NONE, -np.inf
        for action in range(len(values)):  # actions that tie are passed over together
            if next_value < values[action] < value:
                best, next_value = action, values[action]
        if best == NONE:
            break
        if place < RANKED:
            step["ranking"][place] = _candidate_of(network, best)
        if explores:
            step["action"] = best
            explores = uniform(seed, place) < exploration.reach
        place += 1


@dataclass(frozen=True, eq=False)
class Network(Policy):
    """A Q-network with its weights. It plays without torch, and is saved as one file."""

    SUFFIX: ClassVar[str] = ".safetensors"

    spec: QNetworkSpec
    candidates: int  # how many it was built for; a flat network cannot serve more
    weights: Weights
    context: Context = Context()  # noqa: RUF009

    @property
    def columns(self) -> tuple[str, ...]:
        return self.context.columns

    @property
    def encoding(self) -> Encoding | None:
        return self.context.encoding

    def compiled(self, layout: Layout, kept_steps: int = 1) -> NetworkRule:
        """The rule keeps a record of its latest `kept_steps` decisions."""
        spec = self.spec
        rows = self.candidates if spec.shape == "flat" else layout.most_candidates
        if rows < layout.most_candidates:
            raise InputError(
                f"this network was trained for {rows} candidates and cannot serve "
                f'{layout.most_candidates}; train it again, or train one with shape = "set"'
            )
        observer, view = new_observer(spec, self.context, layout)
        actions = spec.first_candidate + (rows if spec.queues else 0)
        return NetworkRule(
            decision=view,
            observer=observer,
            layers=new_layers(self.weights, rows),
            plan=new_plan(view),
            hints=len(spec.hints),
            first_candidate=spec.first_candidate,
            masked=spec.masked,
            exploration=np.zeros(1, EXPLORATION),
            values=np.zeros(actions, np.float32),
            observations=np.zeros((kept_steps, rows, spec.width), np.float32),
            steps=np.zeros(kept_steps, STEP),
        )

    def reads(self, name: str) -> bool:
        parts = *self.spec.features, *self.spec.hints, *self.spec.heuristics
        formulas = (self.context.rules.get(part, part) for part in parts)
        return any(name in re.findall(r"\w+", formula) for formula in formulas)

    def scores(self, parameters: NetworkRule) -> np.ndarray:
        """For each candidate, how far the best action that picks it lies below the best of all.

        It is infinite for a candidate that no action picks.
        """
        count = parameters.decision.moment[0]["candidates"]
        first = parameters.first_candidate
        values = parameters.values[: first + count]
        shortfalls = values.max() - values
        scores = shortfalls[first:].astype(float) if self.spec.queues else np.full(count, np.inf)
        picks = parameters.observer.picks[parameters.hints :]
        np.minimum.at(scores, picks, shortfalls[: len(picks)])
        return scores

    def save(self, path: Path) -> None:
        about = {
            "design": self.spec.model_dump(),
            "context": self.context.model_dump(exclude_none=True),
            "cranes": self.candidates,  # the format's name for them, whatever the problem
        }
        write_tensors(path, *FORMAT, self.weights, about)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a network's file. Kernels check no bounds, so all its shapes are checked here."""
        weights, about = read_tensors(path, *FORMAT)
        spec = QNetworkSpec.checked(about.get("design"), path)
        candidates = about.get("cranes")
        if not isinstance(candidates, int) or not 1 <= candidates <= MAX_CANDIDATES:
            raise InputError(f"{path}: {candidates!r} is not a number of candidates")
        sizes = spec.layer_sizes(candidates)
        shapes = {name: (inputs + 1, outputs) for name, (inputs, outputs) in sizes.items()}
        if {name: layer.shape for name, layer in weights.items()} != shapes:
            raise InputError(f"{path}: the weights do not have the shapes of the network it names")
        for layer in weights.values():
            if layer.dtype != np.float32 or not np.isfinite(layer).all():
                raise InputError(f"{path}: the weights must be finite 32-bit numbers")
        if not spec.features or not (spec.heuristics or spec.queues):
            raise InputError(f"{path}: the network has no features, or nothing to choose from")
        return cls(spec, candidates, weights, Context.checked(about.get("context", {}), path))
