"""The learners on a problem that they have never met: weighted vertex cover."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

from data import InputError
from data.compiled import inner_kernel
from rl.search import Budget, HyperHeuristic, Searcher, population, solve
from sim import search
from sim.search import NO_MOVE, SearchProblem, below


class Cover(NamedTuple):
    solution: np.ndarray
    random: np.ndarray
    weights: np.ndarray
    edges: np.ndarray
    penalty: int  # for an uncovered edge
    proposed: np.ndarray


@search.violations.register(Cover)
@inner_kernel
def uncovered(state):
    count = 0
    for edge in range(len(state.edges)):
        count += not (state.solution[state.edges[edge, 0]] or state.solution[state.edges[edge, 1]])
    return count


@search.cost.register(Cover)
@inner_kernel
def weight(state):
    total = float(state.penalty * uncovered(state))
    for vertex, chosen in enumerate(state.solution):
        total += chosen * state.weights[vertex]
    return total


@search.apply.register(Cover)
@inner_kernel
def flip(state):
    state.solution[state.proposed[0]] ^= 1


@search.propose.register(Cover)
@inner_kernel
def propose_flip(state, move):
    if move == 1:
        return NO_MOVE
    state.proposed[0] = below(state.random, len(state.solution))
    before = weight(state)
    flip(state)
    after = weight(state)
    flip(state)
    return after - before


class VertexCover(SearchProblem):
    MOVES = ("flip", "nothing")
    size = 14
    heavy_move = 100.0
    weights = np.random.default_rng(0).integers(5, 16, size)
    edges = np.random.default_rng(1).integers(0, size, (24, 2))

    def __init__(self, penalty=20):
        self.penalty = penalty

    def start(self, random, at_random):
        chosen, proposed = np.ones(self.size, int), np.zeros(1, int)
        return Cover(chosen, random, self.weights, self.edges, self.penalty, proposed)

    def restore(self, state, solution):
        state.solution[:] = solution


@pytest.mark.parametrize(
    ("method", "penalty"),
    [
        *product(["default", "gain", "fitted-gd", "sr+gd", "late", "rl1", "rl2", "rl3"], [20]),
        ("default", 4),
    ],
)
def test_every_rule_finds_the_best_valid_cover(method, penalty):
    problem = VertexCover(penalty)
    every = np.array(list(product([0, 1], repeat=problem.size)))
    missed = (every[:, problem.edges].sum(2) == 0).sum(1)
    costs = every @ problem.weights + penalty * missed
    assert bool(missed[costs.argmin()]) == (penalty == 4)  # then the cheapest is not valid
    result = solve(problem, method, steps=30_000, workers=2)
    assert result.feasible
    assert result.solution[problem.edges].any(1).all()
    assert result.cost == result.solution @ problem.weights == costs[missed == 0].min()
    assert result.moves["flip"]["made"] > result.moves["nothing"]["made"] == 0


def test_a_method_may_name_only_the_problems_moves():
    result = solve(VertexCover(), HyperHeuristic(moves={"flip": 1}), steps=100, workers=1)
    assert result.moves["flip"]["tried"] == result.steps == 100
    with pytest.raises(InputError, match="kempe"):
        solve(VertexCover(), HyperHeuristic(moves={"kempe": 1}), steps=100)


def test_an_own_rule_reads_the_scale_by_name_or_by_place(tmp_path):
    (tmp_path / "rule.py").write_text(
        "from rl.search import scale_of\n"
        "def accept(memory, cost, change, progress, chance):\n"
        "    scale = scale_of(memory)\n"
        "    return scale.heavy_move == memory[1] == 100 and scale.size == memory[2] == 14\n"
    )
    flips = solve(VertexCover(), str(tmp_path / "rule.py"), steps=100, workers=1).moves["flip"]
    assert flips["made"] == flips["tried"] > 0


def test_a_long_budget_is_shared_by_solutions_and_the_worst_give_way(monkeypatch):
    monkeypatch.setattr(population, "STEPS_PER_VARIABLE", 1000)
    problem, method = VertexCover(), HyperHeuristic(heat=10)
    budget = Budget(steps=4 * 1000 * problem.size)
    searchers = [Searcher(problem, method, method.acceptance_rule(), budget, s) for s in (0, 1)]
    several = population.Population(searchers)
    several.run_until(0.5, ThreadPoolExecutor(2), bool)
    assert [each.clock.progress for each in searchers] == pytest.approx([0.5, 0.5], abs=0.01)
    ranks = sorted(each.rank for each in several.members)
    assert len(ranks) == 8 and ranks[1] < ranks[-1]
    several.cull()
    assert sorted(each.rank for each in several.members) == sorted(ranks[:2] + ranks[:-2])
    one, again = (solve(problem, steps=budget.steps, workers=2) for _ in range(2))
    assert (one.steps, one.moves) == (2 * budget.steps, again.moves)
