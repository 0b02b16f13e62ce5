"""State the assignment as a programme for a general solver: CBC, HiGHS, CPLEX or OR-Tools.

The most requests that can be served, and the most slots that can then be filled, are first found by
maximum matchings. They become constraints, so the objective is the cost alone and needs no penalty.
Each library is imported only when its solver runs.
"""

import shutil
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.precision import has_extremes, solve_precisely

if TYPE_CHECKING:
    import pulp

OPTIONAL_MODULES = {"highs": "highspy", "cplex": "cplex", "or-tools": "ortools"}
MAX_PAIRS = 300_000  # PuLP builds a Python object for each
OBJECTIVE_SCALE = 1e6  # tolerances are absolute, so costs in [0, 1] would pass near ties as equal


class SolverUnavailableError(InputError):
    """The solver's own program is missing, or does not run on this machine."""


class _Programme(NamedTuple):
    """One entry for each allowed pair, and how many pairs of each kind the plan must have."""

    row: Integers
    column: Integers
    cost: Floats  # in [0, 1]
    is_request: Flags
    served: int
    charging: int


def is_installed(method: str) -> bool:
    if method == "cbc":
        return _cbc_program() is not None
    return method not in OPTIONAL_MODULES or find_spec(OPTIONAL_MODULES[method]) is not None


def cbc(matrices: CostMatrices) -> Integers:
    program = _cbc_program()
    if program is None:
        raise SolverUnavailableError(
            "cbc cannot run here: PuLP's copy is missing or made for another processor, and none "
            "on the PATH works. Install CBC, or use jvc, which is exact too"
        )
    return _solve("cbc", matrices, partial(_with_cbc, program))


def highs(matrices: CostMatrices) -> Integers:
    import pulp

    backend = pulp.HiGHS(msg=False, gapRel=0, threads=1)
    return _solve("highs", matrices, partial(_with_pulp, backend))


def cplex(matrices: CostMatrices) -> Integers:
    return _solve("cplex", matrices, _with_cplex)


def or_tools(matrices: CostMatrices) -> Integers:
    return _solve("or-tools", matrices, _with_min_cost_flow)


def _solve(method: str, matrices: CostMatrices, choose: Callable[[_Programme], Flags]) -> Integers:
    if not is_installed(method):
        raise InputError(f"{method} is not installed: pip install '.[{method}]'")
    pairs = np.isfinite(matrices.cost).sum(axis=(1, 2)).max(initial=0)
    if pairs > MAX_PAIRS:
        raise InputError(f"{method} takes {MAX_PAIRS:,} allowed pairs, not {pairs:,}; use jvc")
    return solve_precisely(matrices, partial(_solve_each, choose))


def _solve_each(choose: Callable[[_Programme], Flags], matrices: CostMatrices) -> Integers | None:
    if has_extremes(matrices.cost.ravel()):
        return None
    column_of = np.full(matrices.cost.shape[:2], UNASSIGNED)
    for index, cost in enumerate(matrices.cost):
        if np.isfinite(cost).any():
            programme = _programme(cost, matrices.request_columns)
            chosen = choose(programme)
            column_of[index, programme.row[chosen]] = programme.column[chosen]
    return column_of


def _programme(cost: Floats, requests: int) -> _Programme:
    # An augmenting path never frees a column, so one plan has the most requests and the most pairs.
    allowed = np.isfinite(cost)
    served, pairs = _most_pairs(allowed[:, :requests]), _most_pairs(allowed)
    row, column = np.nonzero(allowed)
    excess = cost[allowed] - cost[allowed].min()
    scaled = excess / (excess.max() or 1)
    return _Programme(row, column, scaled, column < requests, served, pairs - served)


def _most_pairs(allowed: Flags) -> int:
    from scipy.optimize import linear_sum_assignment

    return int(allowed[linear_sum_assignment(allowed, maximize=True)].sum())


def _with_pulp(backend: "pulp.LpSolver", programme: _Programme) -> Flags:
    import pulp

    model = pulp.LpProblem("matching", pulp.LpMinimize)
    chosen = [model.add_variable(f"x{n}", cat=pulp.LpBinary) for n in range(len(programme.cost))]
    model += pulp.LpAffineExpression(zip(chosen, OBJECTIVE_SCALE * programme.cost, strict=True))
    for line in (programme.row, programme.column):
        for rivals in _grouped(chosen, line).values():
            model += pulp.lpSum(rivals) <= 1
    for is_request, alike in _grouped(chosen, programme.is_request).items():
        model += pulp.lpSum(alike) == (programme.served if is_request else programme.charging)
    model.solve(backend)
    if model.sol_status != pulp.LpSolutionOptimal:
        raise RuntimeError(f"{backend.name} ended with: {pulp.LpSolution[model.sol_status]}")
    return np.array([variable.value() > 0.5 for variable in chosen])


@cache
def _cbc_program() -> str | None:
    """The path of a CBC that can solve a programme of one pair: PuLP's, or else the system's."""
    import pulp

    one_pair = _programme(np.zeros((1, 1)), requests=1)
    for program in filter(None, [pulp.PULP_CBC_CMD.pulp_cbc_path, shutil.which("cbc")]):
        with suppress(SolverUnavailableError):
            _with_cbc(program, one_pair)
            return program
    return None


def _with_cbc(program: str, programme: _Programme) -> Flags:
    import pulp

    try:
        return _with_pulp(pulp.COIN_CMD(path=program, msg=False), programme)
    except (OSError, pulp.PulpSolverError) as error:
        raise SolverUnavailableError(f"cbc failed: {error}") from None


def _with_cplex(programme: _Programme) -> Flags:
    import pulp
    from cplex.exceptions import CplexSolverError, error_codes

    try:
        return _with_pulp(pulp.CPLEX_PY(msg=False, gapRel=0, threads=1), programme)
    except CplexSolverError as error:
        if error.args[2] != error_codes.CPXERR_RESTRICTED_VERSION:
            raise
        pairs = len(programme.cost)
        raise InputError(f"the free CPLEX takes 1,000 allowed pairs, not {pairs:,}") from None


def _grouped(
    variables: list["pulp.LpVariable"], keys: Integers | Flags
) -> dict[int, list["pulp.LpVariable"]]:
    groups = defaultdict(list)
    for key, variable in zip(keys.tolist(), variables, strict=True):
        groups[key].append(variable)
    return groups


def _with_min_cost_flow(programme: _Programme) -> Flags:
    """Solve the programme as a minimum-cost flow, and return which pairs are chosen.

    Each unit flows from the source through a row and a column to one of two sinks: one for served
    requests, and one for filled slots.
    """
    from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

    source, served, charging, first_row = range(4)
    row_node = first_row + programme.row
    column_node = row_node.max() + 1 + programme.column
    flow = SimpleMinCostFlow()

    def connect(tails: ArrayLike, heads: ArrayLike, unit_costs: ArrayLike = 0) -> Integers:
        arcs = np.broadcast_arrays(tails, heads, 1, unit_costs)
        return flow.add_arcs_with_capacity_and_unit_cost(*map(np.ascontiguousarray, arcs))

    # Costs are integers, which the solver multiplies by up to the square of the number of nodes.
    steps = 2**60 // int(column_node.max() + 2) ** 2
    pairs = connect(row_node, column_node, np.rint(steps * programme.cost).astype(np.int64))
    connect(source, np.unique(row_node))
    connect(np.unique(column_node[programme.is_request]), served)
    connect(np.unique(column_node[~programme.is_request]), charging)
    flow.set_node_supply(source, programme.served + programme.charging)
    flow.set_node_supply(served, -programme.served)
    flow.set_node_supply(charging, -programme.charging)
    status = flow.solve()
    if status != flow.OPTIMAL:
        raise RuntimeError(f"OR-Tools ended with: {status.name}")
    return flow.flows(pairs) > 0
