import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching, min_weight_full_bipartite_matching

from matching.solvers.sparse import Graph, add_row, best_total, most_pairs, new_market


def solve(costs, best):
    """The rows and columns matched in a matrix whose missing pairs are infinite."""
    rows, columns = np.nonzero(np.isfinite(costs))
    column_of = best(Graph.of(rows, columns, costs[rows, columns], costs.shape))
    matched = np.flatnonzero(column_of >= 0)
    assert len(set(column_of[matched])) == len(matched)
    return matched, column_of[matched]


def random_costs(rng, levels, step):
    shape = rng.integers(0, 40, 2)
    costs = rng.integers(-levels, levels, shape) * step
    return np.where(rng.random(shape) < rng.choice([0.05, 0.2, 1]), costs, np.inf)


@pytest.mark.parametrize("unmatched_cost", [0.0, -1.0, 1e6])
@pytest.mark.parametrize(("levels", "step"), [(2, 1.0), (5, 0.1), (10**6, 1e-4)])
def test_optional_pairs_cost_what_scipy_finds(levels, step, unmatched_cost):
    rng = np.random.default_rng(levels)
    for _ in range(300):
        costs = random_costs(rng, levels, step)
        gains = np.minimum(costs - unmatched_cost, 0)
        found = costs[solve(costs - unmatched_cost, best_total)] - unmatched_cost
        assert (found < 1e-9).all()
        assert found.sum() == pytest.approx(gains[linear_sum_assignment(gains)].sum(), abs=1e-6)


def test_required_rows_are_matched_as_far_as_possible():
    rng = np.random.default_rng(0)
    for _ in range(300):
        costs = random_costs(rng, 50, 1.0)
        found = costs[solve(costs, most_pairs)]
        assert len(found) == (maximum_bipartite_matching(csr_array(np.isfinite(costs))) >= 0).sum()
        if len(found) == min(costs.shape):
            assert found.sum() == costs[linear_sum_assignment(costs)].sum()


def test_a_large_list_of_pairs_costs_what_scipy_finds():
    rng = np.random.default_rng(0)
    rows = np.repeat(np.arange(3000), 10)
    costs = rng.integers(1, 100, len(rows)).astype(float)
    pairs = csr_array((costs, (rows, rng.integers(0, 3100, len(rows)))))
    starts, columns = pairs.indptr.astype(np.int64), pairs.indices.astype(np.int32)
    column_of = most_pairs(Graph(starts, columns, pairs.data, pairs.shape[1]))
    assert len(set(column_of) - {-1}) == 3000
    best = pairs[min_weight_full_bipartite_matching(pairs)].sum()
    assert pairs[np.arange(3000), column_of].sum() == best


def test_pairs_may_be_revealed_only_when_a_row_is_left_unmatched():
    rng = np.random.default_rng(0)
    for _ in range(50):
        market = new_market(12, 9, np.empty(108, np.int32), np.empty(108))
        costs = rng.integers(-20, 5, (12, 9)).astype(float)
        market.columns[:], market.costs[:] = np.argsort(costs).ravel(), np.sort(costs).ravel()
        market.start[:] = market.end[:] = 9 * np.arange(12)
        for row in range(12):
            market.unmatched_cost[row] = -np.inf
            while row >= 0 and market.unmatched_cost[row] < 0:
                market.end[row] += 1
                hidden = market.costs[market.end[row] : market.start[row] + 9]
                market.unmatched_cost[row] = hidden.min(initial=0)
                row = add_row(market, row)
        gains = np.minimum(costs, 0)
        found = market.costs[market.chosen[market.chosen >= 0]]
        assert found.sum() == gains[linear_sum_assignment(gains)].sum()
