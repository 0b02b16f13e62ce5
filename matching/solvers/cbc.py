"""The assignment as an integer programme, built with PuLP and solved by CBC."""

from collections import defaultdict

import numpy as np
import pulp

from matching.costs import UNASSIGNED, CostMatrices
from matching.instances import Flags, Floats, Integers
from matching.solvers.reduction import goal_step, goal_weights

# CBC's tolerances are absolute, so weights in [0, 1] would let it settle for a near tie.
OBJECTIVE_SCALE = 1e4


def cbc(matrices: CostMatrices) -> Integers:
    bundled_cbc = pulp.COIN_CMD(path=pulp.PULP_CBC_CMD.pulp_cbc_path, msg=False)
    return solve_programmes(matrices, bundled_cbc)


def solve_programmes(matrices: CostMatrices, backend: pulp.LpSolver) -> Integers:
    batch, rows, columns = matrices.cost.shape
    no_pair = 2 * goal_step(rows, columns)
    gains = OBJECTIVE_SCALE * (no_pair - goal_weights(matrices.cost, matrices.request_columns))
    column_of = np.full((batch, rows), UNASSIGNED)
    for index, allowed in enumerate(np.isfinite(matrices.cost)):
        for row, column in _best_pairs(gains[index], allowed, backend):
            column_of[index, row] = column
    return column_of


def _best_pairs(gain: Floats, allowed: Flags, backend: pulp.LpSolver) -> list[tuple[int, int]]:
    if not allowed.any():
        return []
    programme = pulp.LpProblem("matching", pulp.LpMaximize)
    chosen = {
        (row, column): programme.add_variable(f"pair_{row}_{column}", cat=pulp.LpBinary)
        for row, column in np.argwhere(allowed).tolist()
    }
    programme += pulp.LpAffineExpression([(chosen[pair], gain[pair]) for pair in chosen])
    rivals = defaultdict(list)
    for (row, column), variable in chosen.items():
        rivals["row", row].append(variable)
        rivals["column", column].append(variable)
    for variables in rivals.values():
        programme += pulp.lpSum(variables) <= 1
    programme.solve(backend)
    if programme.sol_status != pulp.LpSolutionOptimal:
        raise RuntimeError(f"{backend.name} ended with: {pulp.LpSolution[programme.sol_status]}")
    return [pair for pair, variable in chosen.items() if variable.value() > 0.5]
