"""The network that training begins with: an earlier one, or a new one fitted to the problem."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from data import InputError, random_stream
from rl.ga.policies import with_planner
from rl.learner_settings import LearnerSettings
from rl.policy_files import read_policy
from rl.selection import Selection
from rl.survey import Survey
from sim.decisions import DecisionProblem, Network, QNetworkSpec
from sim.decisions.expressions import parse
from sim.decisions.network_spec import Context, FeatureScale
from sim.decisions.observation import feature_scale
from sim.decisions.view import Layout

MAX_HINTS = 16
# A network that imitates a rule gives that rule's pick this Q-value. It is small, so that a few
# updates can overrule it.
IMITATED_VALUE = 0.1
TRAINED_PER_VALIDATED = 4  # episodes, at least, under a budget of time


class NetworkSettings(LearnerSettings):
    """The settings that all learners which train a network share."""

    READS_START_FROM = True  # in `first_network`

    network: QNetworkSpec = QNetworkSpec()
    from_rules: bool = True
    """Whether the network sees what the problem's rules pick, and begins as the best of them."""

    keeps_best_rule: bool = True
    """Whether a network that begins at random has to beat the problem's best rule to be kept."""

    validate_every: PositiveInt = 1
    """The number of rounds or generations between validations."""

    def validates(self, step: int, episodes: int, selection: Selection) -> bool:
        """Whether to validate now. Steps may be small, and validation must not use up a budget."""
        if self.share_done(step, selection) == 1:
            return True
        if self.seconds and selection.history:
            since = episodes - selection.history[-1]["episodes"]
            if since < TRAINED_PER_VALIDATED * self.validation_instances:
                return False
        return step % self.validate_every == 0

    def check(self, problem: DecisionProblem) -> None:
        layout = problem.draw("train", 1).layout
        if self.start_from:
            self._read_earlier(self.start_from, layout)
        # Compiling a throwaway network refuses any feature or heuristic that the problem lacks.
        spec = self._spec(problem, layout)
        scales = dict.fromkeys(spec.features, FeatureScale(0, 1))
        context = Context(rules=dict(problem.rules), scales=scales)
        _random_network(spec, context, layout, seed=0).compiled(layout)

    def first_network(
        self,
        problem: DecisionProblem,
        survey: Survey,
        selection: Selection,
        seed: int,
    ) -> Network:
        """The network to train.

        If it is already a useful policy, because it comes from `start_from` or imitates a rule,
        `selection` starts with it too, and otherwise with the rules. Training has to beat that.
        """
        layout = survey.layout
        if self.start_from:
            earlier = self._read_earlier(self.start_from, layout)
            selection.start_with({str(self.start_from): earlier})
            return selection.policy
        spec = self._spec(problem, layout)
        network = _random_network(spec, _context(spec, problem, survey), layout, seed)
        # It can imitate a rule only if one of its actions can pick that rule's candidate.
        imitators = {
            name: _imitating(network, hint)
            for hint, name in enumerate(spec.hints)
            if spec.shape == "set" and (spec.queues or name in spec.heuristics)
        }
        if not imitators:
            if self.keeps_best_rule:
                selection.start_with({name: problem.rule(name) for name in problem.rules})
            return network
        selection.start_with(imitators)
        return selection.policy

    def _spec(self, problem: DecisionProblem, layout: Layout) -> QNetworkSpec:
        """`network`, with what the user left empty filled in from the problem."""
        spec = self.network
        rules = tuple(problem.rules)
        heuristics = spec.heuristics
        if not heuristics and not spec.queues:
            heuristics = rules
        hints = spec.hints
        if not hints and self.from_rules:
            hints = (heuristics or rules)[:MAX_HINTS]
        features = spec.features or layout.features
        return spec.override(features=features, heuristics=heuristics, hints=hints)

    def _read_earlier(self, path: Path, layout: Layout) -> Network:
        network = read_policy(path, layout)
        if not isinstance(network, Network):
            raise InputError(f"{path} is a formula, and {self.method} starts only from a network")
        if (
            network.spec.queues != self.network.queues
            or network.spec.visions != self.network.visions
        ):
            raise InputError(f"{path} has other kinds of action than {self.method} chooses from")
        return network


def _context(spec: QNetworkSpec, problem: DecisionProblem, survey: Survey) -> Context:
    """The scales of the network's inputs, from the problem's stated ranges or from the survey."""
    layout = survey.layout
    scales = {}
    for name in spec.features:
        if name in layout.ranges:
            scales[name] = feature_scale(name, Context(), layout)
        else:
            scales[name] = survey.scale(parse(name))
    rules = dict(problem.rules)
    leads = {
        name: survey.typical_lead(parse(rules.get(name, name)))
        for name in spec.hints
        if name not in layout.coded_rules
    }
    return Context(
        columns=problem.features, encoding=problem.encoding, rules=rules, leads=leads, scales=scales
    )


def _random_network(spec: QNetworkSpec, context: Context, layout: Layout, seed: int) -> Network:
    """Its weights are uniform within 1 / sqrt(inputs) of zero, as in torch's linear layers."""
    rng = random_stream(seed, "weights")
    weights = {
        name: (rng.uniform(-1, 1, (inputs + 1, outputs)) / np.sqrt(inputs)).astype(np.float32)
        for name, (inputs, outputs) in spec.layer_sizes(layout.most_candidates).items()
    }
    return with_planner(Network(spec, layout.most_candidates, weights, context))


def _imitating(network: Network, hint: int) -> Network:
    """A copy of a set network that picks what the rule behind one of its hints picks.

    The first unit of each layer is rewired to pass that hint on to the score. The other units keep
    their random weights, so that they can learn, but their effect on the score is made tiny.
    """
    weights = {name: layer.copy() for name, layer in network.weights.items()}
    for name in ("first", "second", "context"):
        weights[name][:, 0] = 0
    weights["first"][len(network.spec.features) + hint, 0] = 1
    weights["second"][0, 0] = 1
    weights["head"] *= IMITATED_VALUE / 100
    weights["head"][0, 0] = IMITATED_VALUE
    return replace(network, weights=weights)
