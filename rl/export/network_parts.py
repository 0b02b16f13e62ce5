"""A network's inputs and actions as plain formulas, which both kinds of export start from."""

from typing import NamedTuple, Self

from sim.decisions import Network
from sim.decisions.expressions import Tokens, parse
from sim.decisions.network_spec import FeatureScale
from sim.decisions.observation import TINY_LEAD


class NetworkParts(NamedTuple):
    inputs: list[tuple[Tokens, FeatureScale]]
    hints: list[tuple[Tokens, float]]  # each rule, and one over its usual lead
    heuristics: list[Tokens]  # the rules that are actions

    @classmethod
    def of(cls, network: Network) -> Self:
        spec, context = network.spec, network.context

        def rule(name: str) -> Tokens:
            return parse(context.rules.get(name, name))

        return cls(
            [(parse(name), context.scales[name]) for name in spec.features],
            [(rule(name), 1 / context.leads.get(name, TINY_LEAD)) for name in spec.hints],
            [rule(name) for name in spec.heuristics],
        )
