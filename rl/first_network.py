"""The network that training begins with: an earlier one, or a new one fitted to the problem."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from data import InputError, random_stream
from rl.ga.policies import with_planner
from rl.learner_settings import LearnerSettings
from rl.policy_files import read_policy
from rl.selection import Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Network, QNetworkSpec
from sim.decisions.expressions import parse
from sim.decisions.network_spec import Context, Scale
from sim.decisions.observation import scale_of
from sim.decisions.view import Layout

MOST_HINTS = 16
HINT_WEIGHT = 0.1  # in Q-values, which a few updates can overrule


class NetworkSettings(LearnerSettings):
    """Of a learner that trains a network."""

    network: QNetworkSpec = QNetworkSpec()
    from_rules: bool = True
    """The network is told what the problem's rules pick, and begins as the best of them."""

    def check(self, problem: DecisionProblem) -> None:
        layout = problem.draw("train", 1).layout
        if self.start_from:
            self._earlier(self.start_from, layout)
        spec = self._spec(problem, layout)
        scales = dict.fromkeys(spec.features, Scale(0, 1))
        _new(spec, Context(rules=dict(problem.rules), scales=scales), layout, 0).compiled(layout)

    def first_network(
        self, problem: DecisionProblem, survey: Survey, selection: Selection, seed: int
    ) -> Network:
        """One that is already good is also the selection's first."""
        layout = survey.layout
        if self.start_from:
            selection.start_with({str(self.start_from): self._earlier(self.start_from, layout)})
            return selection.policy
        spec, context = self._spec(problem, layout), Context()
        scales = {
            name: scale_of(name, context, layout)
            if name in layout.ranges
            else survey.scale(parse(name))
            for name in spec.features
        }
        rules = dict(problem.rules)
        written = (name for name in spec.hints if name not in layout.coded_rules)
        leads = {name: survey.lead(parse(rules.get(name, name))) for name in written}
        context = Context(columns=problem.features, rules=rules, leads=leads, scales=scales)
        network = _new(spec, context, layout, seed)
        if spec.shape == "flat":
            return network
        actions = spec.hints if spec.queues else spec.heuristics
        followers = {
            name: _following(network, n) for n, name in enumerate(spec.hints) if name in actions
        }
        if not followers:
            return network
        selection.start_with(followers)
        return selection.policy

    def _spec(self, problem: DecisionProblem, layout: Layout) -> QNetworkSpec:
        spec, rules = self.network, tuple(problem.rules)
        heuristics = spec.heuristics or (() if spec.queues else rules)
        hints = (heuristics or rules)[:MOST_HINTS] if self.from_rules else ()
        features = spec.features or layout.features
        return spec.override(features=features, heuristics=heuristics, hints=spec.hints or hints)

    def _earlier(self, path: Path, layout: Layout) -> Network:
        network = read_policy(path, layout)
        if not isinstance(network, Network):
            raise InputError(f"{path} is a formula, and {self.method} starts only from a network")
        if (
            network.spec.queues != self.network.queues
            or network.spec.visions != self.network.visions
        ):
            raise InputError(f"{path} has other kinds of action than {self.method} chooses from")
        return network


def _new(spec: QNetworkSpec, context: Context, layout: Layout, seed: int) -> Network:
    rng, sizes = random_stream(seed, "weights"), spec.layer_sizes(layout.most_candidates)
    weights = {
        name: (rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs)).astype(np.float32)
        for name, (inputs, outputs) in sizes.items()
    }
    return with_planner(Network(spec, layout.most_candidates, weights, context))


def _following(network: Network, hint: int) -> Network:
    """One unit of each layer passes the hint on, and all else is too faint to outweigh it."""
    weights = {name: layer.copy() for name, layer in network.weights.items()}
    for name in ("first", "second", "context"):
        weights[name][:, 0] = 0
    weights["head"] *= HINT_WEIGHT / 100
    weights["first"][len(network.spec.features) + hint, 0] = weights["second"][0, 0] = 1
    weights["head"][0, 0] = HINT_WEIGHT
    return replace(network, weights=weights)
