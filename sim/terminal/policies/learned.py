"""Let a formula, a network or any other policy of `sim.decisions` dispatch trucks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim import decisions
from sim.decisions.view import Layout, pick
from sim.terminal.engine.candidates import candidate_count, is_open, most_candidates
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, accrued_cost_s, working_cranes
from sim.terminal.engine.model import Terminal
from sim.terminal.engine.state import State
from sim.terminal.episodes import rule
from sim.terminal.features import FEATURES, RANGES, describe_all
from sim.terminal.outlook import NO_GRAPH, OUTLOOK, Graph, look_out, new_graph
from sim.terminal.planning.plans import PlanJudge
from sim.terminal.policies.base import Decider, PythonPolicy
from sim.terminal.policies.heuristics import HEURISTICS, Menu, new_menu, propose
from sim.terminal.policies.mch import Mch

SHIPPED_NETWORK = Path(__file__).with_name("shipped") / "network.safetensors"
VALUE_UNIT_S = 200.0  # of Q-values and rewards
MCH_VARIABLES = ("priority", "limit")
_FIRST_OUTLOOK = len(FEATURES) + len(MCH_VARIABLES)


class Pricing(NamedTuple):
    """What a learner is charged."""

    makespan_weight: float = MAKESPAN_WEIGHT
    # `accrued` is idle time as it happens; `thesis` books a wait on the dispatch that ends it.
    reward: Literal["accrued", "thesis"] = "accrued"


def layout(terminal: Terminal) -> Layout:
    extras = *MCH_VARIABLES, *OUTLOOK
    return Layout(FEATURES, most_candidates(terminal), extras, HEURISTICS, RANGES._asdict())


def needs_mch(policy: decisions.Policy) -> bool:
    return any(map(policy.reads, ("mch", *MCH_VARIABLES)))


class LearnedRule(NamedTuple):
    policy: Any  # compiled
    menu: Menu
    graph: Graph
    looks_out: bool  # which costs many times what the other features do
    cranes: int  # that work
    makespan_weight: float  # NaN where nobody reads the accrued cost


def learned_rule(
    parameters: Any, terminal: Terminal, mch: Mch | None, makespan_weight: float = np.nan
) -> LearnedRule:
    if mch:
        variables = parameters.decision.table[len(FEATURES) : _FIRST_OUTLOOK]
        variables[0], variables[1] = np.resize(mch.priorities, variables.shape[1]), mch.limit
    looks_out = bool(parameters.decision.wanted[_FIRST_OUTLOOK:].any())
    menu, graph = new_menu(mch, terminal), new_graph(terminal) if looks_out else NO_GRAPH
    return LearnedRule(
        parameters, menu, graph, looks_out, working_cranes(terminal), float(makespan_weight)
    )


@rule.register(LearnedRule)
@inner_kernel
def _choose(learned: LearnedRule, terminal: Terminal, state: State) -> int:
    view, clock = learned.policy.decision, state.clock[0]
    moment = view.moment[0]
    moment.step, moment.seed = clock.dispatched, clock.seed
    moment.candidates = candidate_count(terminal)
    if not np.isnan(learned.makespan_weight):
        moment.cost = accrued_cost_s(terminal, state, learned.cranes, learned.makespan_weight)
    describe_all(terminal, state, view.table)
    if learned.looks_out:
        look_out(terminal, state, learned.graph, view.table, _FIRST_OUTLOOK)
    for candidate in range(moment.candidates):
        view.mask[candidate] = is_open(terminal, state, candidate)
    if len(view.asked):
        _hear(learned.menu, terminal, state, view.asked, view.proposals)
    return pick(learned.policy)


@kernel(allocates=False, forceinline=False)
def _hear(
    menu: Menu, terminal: Terminal, state: State, asked: np.ndarray, proposals: np.ndarray
) -> None:
    for heuristic in asked:
        proposals[heuristic] = propose(menu, heuristic, terminal, state)


@dataclass(frozen=True, eq=False)
class Learned(PythonPolicy):
    policy: decisions.Policy
    mch: Mch | None = None  # tuned for the terminal at hand, where the policy reads it

    @property
    def SCORE(self) -> str:  # type: ignore[override]  # noqa: N802
        return "expected_cost_s" if isinstance(self.policy, decisions.Network) else "score"

    @property
    def hands_over(self) -> bool:
        return self.policy.HANDS_OVER

    @property
    def unit_s(self) -> float:
        """Of the policy's scores."""
        return VALUE_UNIT_S if isinstance(self.policy, decisions.Network) else 1.0

    def compiled(self, terminal: Terminal) -> LearnedRule:
        if self.mch is None and needs_mch(self.policy):
            raise ValueError("this policy reads mch: draw its instances from `problem.tuned(seed)`")
        return learned_rule(self.policy.compiled(layout(terminal)), terminal, self.mch)

    def decider(self, parameters: LearnedRule, terminal: Terminal, state: State) -> Decider:
        if not self.policy.HANDS_OVER:
            return super().decider(parameters, terminal, state)  # type: ignore[safe-super]
        return self.policy.decider(parameters.policy, lambda tail: PlanJudge(terminal, state, tail))

    def scores(self, parameters: LearnedRule) -> np.ndarray | None:
        scores = self.policy.scores(parameters.policy)
        return None if scores is None else self.unit_s * scores
