"""Let a formula, a network or any other policy of `sim.decisions` dispatch trucks."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel
from sim import decisions
from sim.decisions.view import Layout, pick
from sim.terminal.engine.candidates import (
    candidate_count,
    first_option,
    is_open,
    job_count,
    most_candidates,
)
from sim.terminal.engine.metrics import MAKESPAN_WEIGHT, accrued_cost_s, working_cranes
from sim.terminal.engine.model import Terminal, has_open_ends
from sim.terminal.engine.state import State
from sim.terminal.episodes import rule
from sim.terminal.features import BLOCK_FEATURES, FEATURES, RANGES, describe_all, describe_block
from sim.terminal.outlook import NO_GRAPH, OUTLOOK, Graph, describe_outlook, new_graph
from sim.terminal.planning.plans import PlanEvaluator
from sim.terminal.policies.base import Decider, PythonPolicy
from sim.terminal.policies.heuristics import HEURISTICS, HeuristicPool, new_pool, propose
from sim.terminal.policies.mch import Mch

SHIPPED_NETWORK = Path(__file__).with_name("shipped") / "network.safetensors"
VALUE_UNIT_S = 200.0  # a network's Q-values and rewards are in units of this many seconds
# The table that a policy reads has the rows of FEATURES, then these, then OUTLOOK and
# BLOCK_FEATURES.
MCH_VARIABLES = ("priority", "limit")
_FIRST_OUTLOOK = len(FEATURES) + len(MCH_VARIABLES)
_FIRST_BLOCK = _FIRST_OUTLOOK + len(OUTLOOK)


class CostSettings(NamedTuple):
    """How a shift's cost is defined for a learner, and shared out among its decisions."""

    makespan_weight: float = MAKESPAN_WEIGHT
    # `accrued` is idle time as it happens; `thesis` books a wait on the dispatch that ends it.
    reward: Literal["accrued", "thesis"] = "accrued"


def layout(terminal: Terminal) -> Layout:
    """What a policy of `sim.decisions` can read in this terminal."""
    extras = *MCH_VARIABLES, *OUTLOOK, *BLOCK_FEATURES
    return Layout(FEATURES, most_candidates(terminal), extras, HEURISTICS, RANGES._asdict())


def needs_mch(policy: decisions.Policy) -> bool:
    """Whether the policy reads the tuned baseline's proposal or parameters."""
    return any(map(policy.reads, ("mch", *MCH_VARIABLES)))


class LearnedRule(NamedTuple):
    """A compiled policy of `sim.decisions`, with what it takes to fill in its view."""

    policy: Any  # each kind of policy has its own named tuple, all with a `decision`
    pool: HeuristicPool
    graph: Graph
    reads_outlook: bool  # whether it reads the outlook, which costs many times the other features
    reads_blocks: bool  # if not, it sees each job only with its best block
    cranes: int  # the number that have work
    makespan_weight: float  # NaN if nobody reads the accrued cost


def learned_rule(
    parameters: Any, terminal: Terminal, mch: Mch | None, makespan_weight: float = np.nan
) -> LearnedRule:
    if mch:
        variables = parameters.decision.table[len(FEATURES) : _FIRST_OUTLOOK]
        variables[0] = np.resize(mch.priorities, variables.shape[1])
        variables[1] = mch.limit
    reads_outlook = bool(parameters.decision.wanted[_FIRST_OUTLOOK:_FIRST_BLOCK].any())
    reads_blocks = bool(parameters.decision.wanted[_FIRST_BLOCK:].any())
    pool = new_pool(mch, terminal)
    graph = new_graph(terminal) if reads_outlook else NO_GRAPH
    return LearnedRule(
        parameters,
        pool,
        graph,
        reads_outlook,
        reads_blocks,
        working_cranes(terminal),
        float(makespan_weight),
    )


@rule.register(LearnedRule)
@inner_kernel
def _choose(learned: LearnedRule, terminal: Terminal, state: State) -> int:
    """Describe the decision in the policy's view, and let the policy pick."""
    view, clock = learned.policy.decision, state.clock[0]
    moment = view.moment[0]
    moment.step, moment.seed = clock.dispatched, clock.seed
    moment.candidates = candidate_count(terminal) if learned.reads_blocks else job_count(terminal)
    if not np.isnan(learned.makespan_weight):
        moment.cost = accrued_cost_s(terminal, state, learned.cranes, learned.makespan_weight)
    describe_all(terminal, state, view.table, moment.candidates)
    if learned.reads_outlook:
        describe_outlook(terminal, state, learned.graph, view.table, _FIRST_OUTLOOK)
    for candidate in range(moment.candidates):
        view.mask[candidate] = is_open(terminal, state, candidate)
    if has_open_ends(terminal) and learned.reads_blocks:
        _describe_options(terminal, state, view.table, view.mask)
    if len(view.asked):
        _collect_proposals(learned.pool, terminal, state, view.asked, view.proposals)
    return pick(learned.policy)


@kernel(allocates=False, forceinline=False)
def _describe_options(
    terminal: Terminal, state: State, table: np.ndarray, mask: np.ndarray
) -> None:
    """Add the features of each candidate's block. All options of a job share its outlook."""
    for candidate in range(candidate_count(terminal)):
        if not mask[candidate]:
            table[_FIRST_OUTLOOK : _FIRST_BLOCK + len(BLOCK_FEATURES), candidate] = 0.0
            continue
        for row in range(_FIRST_OUTLOOK, _FIRST_BLOCK):
            table[row, candidate] = table[row, first_option(terminal, candidate)]
        for row, value in enumerate(describe_block(terminal, state, candidate)):
            table[_FIRST_BLOCK + row, candidate] = value


@kernel(allocates=False, forceinline=False)
def _collect_proposals(
    pool: HeuristicPool, terminal: Terminal, state: State, asked: np.ndarray, proposals: np.ndarray
) -> None:
    """Note the candidate that each of the `asked` heuristics would pick."""
    for heuristic in asked:
        proposals[heuristic] = propose(pool, heuristic, terminal, state)


@dataclass(frozen=True, eq=False)
class Learned(PythonPolicy):
    """A policy of `sim.decisions`, as a dispatch policy."""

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
        """The seconds that one unit of the policy's scores stands for."""
        return VALUE_UNIT_S if isinstance(self.policy, decisions.Network) else 1.0

    def compiled(self, terminal: Terminal) -> LearnedRule:
        if self.mch is None and needs_mch(self.policy):
            raise ValueError("this policy reads mch: draw its instances from `problem.tuned(seed)`")
        return learned_rule(self.policy.compiled(layout(terminal)), terminal, self.mch)

    def decider(self, parameters: LearnedRule, terminal: Terminal, state: State) -> Decider:
        if not self.policy.HANDS_OVER:
            return super().decider(parameters, terminal, state)  # type: ignore[safe-super]
        return self.policy.decider(
            parameters.policy, lambda tail: PlanEvaluator(terminal, state, tail)
        )

    def scores(self, parameters: LearnedRule) -> np.ndarray | None:
        scores = self.policy.scores(parameters.policy)
        return None if scores is None else self.unit_s * scores
