from itertools import product
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

from data import InputError
from matching import EXACT_SOLVERS, SOLVERS, Benchmark, CostMatrices, Rules, solve_batch

SMALL_CASES = [
    ([[inf, 4, inf], [inf, 6, inf], [5, inf, 9]], 2, 9),
    ([[inf, inf], [3, 7]], 1, 3),
    ([[inf, 21, 15], [16, inf, 14]], 2, 31),
    ([[-5, -9, -1], [-8, -7, -2]], 2, -17),
    ([[1, 100], [2, inf]], 2, 102),
    ([[3, 1], [2, 9], [1, 4]], 2, 2),
    ([[inf]], 0, 0),
    (np.empty((0, 3)), 0, 0),
    (np.empty((3, 0)), 0, 0),
]


def goals(cost, columns, request_columns):
    """Smaller is better: requests, then slots, then cost."""
    pairs = [(row, column) for row, column in enumerate(columns) if column >= 0]
    assert len({column for _, column in pairs}) == len(pairs)
    served = sum(column < request_columns for _, column in pairs)
    return -served, served - len(pairs), sum(cost[pair] for pair in pairs)


def brute_force(cost, request_columns):
    options = [[-1, *np.flatnonzero(np.isfinite(row))] for row in cost]
    plans = (p for p in product(*options) if len(set(p) - {-1}) == len(p) - p.count(-1))
    return min(goals(cost, plan, request_columns) for plan in plans)


@pytest.mark.parametrize("method", EXACT_SOLVERS)
@pytest.mark.parametrize(("matrix", "pairs", "total"), SMALL_CASES)
def test_small_cases(method, matrix, pairs, total):
    matrices = CostMatrices.bare([matrix])
    [columns] = SOLVERS[method](matrices)
    assert goals(matrices.cost[0], columns, matrices.request_columns) == (-pairs, 0, total)


@pytest.mark.parametrize("cell", [nan, -inf])
def test_a_cell_that_is_no_cost_is_named(cell):
    with pytest.raises(InputError, match="matrix 0, row 1, column 0"):
        solve_batch([[[1, 2], [cell, 3]]])


@settings(max_examples=200)
@given(
    cost=arrays(
        float,
        st.tuples(st.integers(1, 4), st.integers(1, 5)),
        elements=st.just(inf) | st.integers(-9, 30).map(float),
        fill=st.nothing(),
    ),
    request_columns=st.integers(0, 5),
)
def test_exact_solvers_agree_with_brute_force(cost, request_columns):
    best = brute_force(cost, request_columns)
    for solver in EXACT_SOLVERS.values():
        [columns] = solver(CostMatrices(cost[None], request_columns))
        assert goals(cost, columns, request_columns) == best


@pytest.mark.parametrize("method", ["hungarian", "jvc"])
@pytest.mark.parametrize("shape", [(6, 12), (40, 40), (60, 25)])
@pytest.mark.parametrize("levels", [3, 10**9])
def test_compiled_solvers_agree_with_scipy(method, shape, levels):
    costs = np.random.default_rng(0).integers(levels, size=(50, *shape)).astype(float)
    for cost, columns in zip(costs, SOLVERS[method](CostMatrices.bare(costs)), strict=True):
        least = cost[linear_sum_assignment(cost)].sum()
        assert goals(cost, columns, shape[1]) == (-min(shape), 0, least)


def test_exact_solvers_agree_on_fleets(tight_instances):
    benchmark = Benchmark(tight_instances[:100], Rules())
    for solver in EXACT_SOLVERS.values():
        outcomes = benchmark.check(solver(benchmark.matrices))
        assert outcomes.feasible.all()
        assert (outcomes.served == benchmark.optimum.served).all()
        assert (outcomes.charging == benchmark.optimum.charging).all()
        assert outcomes.cost == pytest.approx(benchmark.optimum.cost, rel=1e-9)


@pytest.mark.parametrize(
    ("matrix", "request_columns", "expected"),
    [
        pytest.param([[1, 2], [3, 100]], 2, [0, 1], id="cheapest first"),
        pytest.param([[9, 1]], 1, [0], id="a request before a slot"),
        pytest.param([[1, 5], [2, inf]], 1, [1, 0], id="spares a vehicle that can charge"),
        pytest.param([[3, inf, inf], [4, inf, inf], [9, 9, 1]], 2, [0, -1, 1], id="unless needed"),
    ],
)
def test_greedy(matrix, request_columns, expected):
    matrices = CostMatrices(np.array([matrix], float), request_columns)
    assert SOLVERS["greedy"](matrices).tolist() == [expected]
