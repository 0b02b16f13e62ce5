from fractions import Fraction
from itertools import product
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import linear_sum_assignment

from data import InputError
from matching import (
    EXACT_SOLVERS,
    HEURISTICS,
    SOLVERS,
    Benchmark,
    CostMatrices,
    Rules,
    installed_solvers,
    solve_batch,
)
from matching.solvers import programmes

# Each case is a matrix, and its optimum's number of pairs and total cost.
SMALL_CASES = [
    ([[inf, 4, inf], [inf, 6, inf], [5, inf, 9]], 2, 9),
    ([[inf, inf], [3, 7]], 1, 3),
    ([[inf, 21, 15], [16, inf, 14]], 2, 31),
    ([[-5, -9, -1], [-8, -7, -2]], 2, -17),
    ([[1, 100], [2, inf]], 2, 102),
    ([[3, 1], [2, 9], [1, 4]], 2, 2),
    ([[1e18, 1, 2], [1e18, 1, 3], [0, 1e18, inf]], 3, 3),
    ([[1e18, inf, inf], [2, inf, inf], [1, inf, inf]], 1, 1),
    ([[1.7e308, 1, 2], [1.7e308, 1, 3]], 2, 3),
    ([[inf]], 0, 0),
    (np.empty((0, 3)), 0, 0),
    (np.empty((3, 0)), 0, 0),
]
COMPILED = ["hungarian", "jvc"]


def solver_or_skip(method):
    if method not in installed_solvers():
        pytest.skip(f"{method} is not installed: pip install '.[{method}]'")
    return SOLVERS[method]


def matrices_of(cells, most_rows=4, most_columns=5):
    shapes = st.tuples(st.integers(0, most_rows), st.integers(0, most_columns))
    return arrays(float, shapes, elements=cells, fill=st.nothing())


def goals(cost, columns, request_columns):
    """A plan's three goals as a tuple in which smaller is better. The cost is summed exactly."""
    pairs = [(row, column) for row, column in enumerate(columns) if column >= 0]
    assert len({column for _, column in pairs}) == len(pairs)
    served = sum(column < request_columns for _, column in pairs)
    return -served, served - len(pairs), sum(Fraction(cost[pair]) for pair in pairs)


def goals_reached(solver, cost, request_columns):
    return goals(cost, solver(CostMatrices(cost[None], request_columns))[0], request_columns)


def brute_force(cost, request_columns):
    options = [[-1, *np.flatnonzero(np.isfinite(row))] for row in cost]
    plans = (p for p in product(*options) if len(set(p) - {-1}) == len(p) - p.count(-1))
    return min(goals(cost, plan, request_columns) for plan in plans)


@pytest.mark.parametrize("method", EXACT_SOLVERS)
def test_small_cases(method):
    for matrix, pairs, total in SMALL_CASES:
        cost = np.array(matrix, float)
        assert goals_reached(solver_or_skip(method), cost, cost.shape[1]) == (-pairs, 0, total), (
            matrix
        )


@pytest.mark.parametrize("method", EXACT_SOLVERS)
@settings(max_examples=80)
@given(matrices_of(st.just(inf) | st.integers(-9, 30).map(float)), st.integers(0, 5))
def test_exact_solvers_agree_with_brute_force(method, cost, request_columns):
    assert goals_reached(solver_or_skip(method), cost, request_columns) == brute_force(
        cost, request_columns
    )


@pytest.mark.parametrize("method", EXACT_SOLVERS)
@settings(max_examples=60)
@given(
    matrices_of(st.sampled_from([inf, 1e300, 1e18, 1e-9, 2e-9, 3e-9, 5e-9, 0]), 4, 4),
    st.integers(0, 4),
)
def test_huge_costs_do_not_hide_tiny_ones(method, cost, request_columns):
    *counts, total = goals_reached(solver_or_skip(method), cost, request_columns)
    *best_counts, least = brute_force(cost, request_columns)
    assert counts == best_counts
    assert float(total) == pytest.approx(float(least), rel=1e-12, abs=0)


@pytest.mark.parametrize("method", COMPILED)
@settings(max_examples=150)
@given(
    matrices_of(st.integers(-3, 3).map(float) | st.floats(-1, 1, width=32), 9, 9),
    st.sampled_from([1e-250, 1e-9, 1, 1e15, 1e300]),
)
def test_any_scale_agrees_with_scipy(method, unscaled, scale):
    cost = unscaled * scale
    served, _, total = goals_reached(SOLVERS[method], cost, cost.shape[1])
    assert -served == min(cost.shape)
    least = cost[linear_sum_assignment(cost)].sum()
    assert float(total) == pytest.approx(least, rel=0, abs=1e-13 * scale)


@pytest.mark.parametrize("method", COMPILED)
@pytest.mark.parametrize("shape", [(6, 12), (40, 40), (60, 25), (70, 75), (40, 300), (270, 270)])
@pytest.mark.parametrize("levels", [3, 10**6])
@pytest.mark.parametrize("forbidden_share", [0, 0.5, 0.95])
def test_larger_matrices_agree_with_scipy(method, shape, levels, forbidden_share):
    random = np.random.default_rng(0)
    costs = random.integers(levels, size=(4, *shape)).astype(float)
    costs[random.random(costs.shape) < forbidden_share] = inf
    for cost, requests in product(costs, (shape[1], shape[1] // 2)):
        # Integers this small leave room for exact rewards.
        rewarded = np.where(cost < inf, cost - 1e9 * (1 + (np.arange(shape[1]) < requests)), 0)
        expected = np.full(shape[0], -1)
        for row, column in zip(*linear_sum_assignment(rewarded), strict=True):
            expected[row] = column if cost[row, column] < inf else -1
        assert goals_reached(SOLVERS[method], cost, requests) == goals(cost, expected, requests)


def test_threads_do_not_change_a_batch():
    costs = np.random.default_rng(0).integers(9, size=(9_000, 6, 12))
    alone = solve_batch(costs, threads=1)
    assert (solve_batch(costs, threads=3) == alone).all()
    assert (solve_batch(costs[-1:]) == alone[-1]).all()


@pytest.mark.parametrize("cell", [nan, -inf])
@pytest.mark.parametrize("shape", [(6, 12), (8, 8), (12, 6), (6, 300)])
def test_a_cell_that_is_no_cost_is_named(cell, shape):
    costs = np.ones((5_000, *shape))
    costs[4_321, 5, 2] = cell
    with pytest.raises(InputError, match="matrix 4321, row 5, column 2"):
        solve_batch(costs)


@pytest.mark.parametrize(
    ("costs", "threads", "message"),
    [([[[1, 2], [3]]], 1, "rows of one length"), ([[1]], 1, "shape"), ([[[1]]], 0, "threads")],
)
def test_a_bad_batch_is_refused(costs, threads, message):
    with pytest.raises(InputError, match=message):
        solve_batch(costs, threads)


@pytest.mark.parametrize("shape", [(0, 2, 3), (2, 0, 3), (2, 3, 0)])
def test_an_empty_batch_or_side(shape):
    assert np.array_equal(solve_batch(np.empty(shape)), np.full(shape[:2], -1))


def test_a_missing_solver_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(programmes.OPTIONAL_MODULES, "highs", "no_such_module")
    assert "highs" not in installed_solvers()
    with pytest.raises(InputError, match=r"pip install '\.\[highs\]'"):
        SOLVERS["highs"](CostMatrices.bare([[[1]]]))


def test_the_free_cplex_says_when_a_programme_is_too_large():
    cplex, cost = solver_or_skip("cplex"), np.random.default_rng(0).random((40, 40))
    try:
        assert goals_reached(cplex, cost, 40) == goals_reached(SOLVERS["jvc"], cost, 40)
    except InputError as error:
        assert "1,000" in str(error)


@pytest.mark.parametrize("method", EXACT_SOLVERS)
def test_exact_solvers_agree_on_fleets(tight_instances, method):
    benchmark = Benchmark(tight_instances[:40], Rules())
    outcomes = benchmark.check(solver_or_skip(method)(benchmark.matrices))
    assert outcomes.feasible.all()
    assert (outcomes.served == benchmark.optimum.served).all()
    assert (outcomes.charging == benchmark.optimum.charging).all()
    assert outcomes.cost == pytest.approx(benchmark.optimum.cost, rel=1e-9)


@given(
    matrices_of(st.sampled_from([inf, 1e18, 0]) | st.integers(-9, 30).map(float), 6, 7),
    st.integers(0, 7),
)
def test_heuristics_are_feasible_and_leave_no_open_pair(cost, request_columns):
    for heuristic in HEURISTICS.values():
        [columns] = heuristic(CostMatrices(cost[None], request_columns))
        assert (
            goals(cost, columns, request_columns)
            >= goals_reached(SOLVERS["jvc"], cost, request_columns)[:2]
        )
        assert np.isinf(np.delete(cost[columns < 0], columns[columns >= 0], axis=1)).all()


def test_each_search_improves_on_its_start(tight_instances):
    benchmark = Benchmark(tight_instances, Rules())
    matrices = benchmark.matrices

    def scores(method):
        plans = zip(matrices.cost, SOLVERS[method](matrices), strict=True)
        return [goals(cost, plan, matrices.request_columns) for cost, plan in plans]

    regret, local, tabu = map(scores, ["k-regret", "local-search", "tabu"])
    assert all(t <= s <= r for t, s, r in zip(tabu, local, regret, strict=True))
    assert tabu != local != regret
    assert benchmark.score(SOLVERS["tabu"])["gap_pct"] < 0.1


@pytest.mark.parametrize("method", HEURISTICS)
@pytest.mark.parametrize(
    ("matrix", "request_columns", "expected"),
    [
        pytest.param([[1, 12], [2, 20], [9, 21]], 2, [1, 0, -1], id="a long trip does not wait"),
        pytest.param([[9, 1]], 1, [0], id="a request before a slot"),
        pytest.param([[1, 5], [2, inf]], 1, [1, 0], id="spares a vehicle that can charge"),
        pytest.param([[3, inf, inf], [4, inf, inf], [9, 9, 1]], 2, [0, -1, 1], id="unless needed"),
        pytest.param([[1, 5], [8, 5], [9, inf]], 1, [0, 1, -1], id="or another fills the slot"),
    ],
)
def test_heuristics_follow_the_goals(method, matrix, request_columns, expected):
    matrices = CostMatrices(np.array([matrix], float), request_columns)
    assert SOLVERS[method](matrices).tolist() == [expected]
