"""Controllers on a pile of sand, where what pays is known."""

from typing import NamedTuple

import numpy as np
import pytest

from cluster import Pool
from data import InputError
from data.compiled import inner_kernel
from data.snapshots import Snapshot
from rl.search import Budget, HyperHeuristic, Searcher, solve
from rl.search.chain import TRIED
from rl.search.training import ControlDqn, ControlProblem, Exercise
from sim import search
from sim.search import Effort, SearchProblem, chance


class Heap(NamedTuple):
    solution: np.ndarray  # the grains that are left
    random: np.ndarray
    proposed: np.ndarray


@search.propose.register(Heap)
@inner_kernel
def propose(state, move):
    """A spoon takes a grain and a shovel three, while a slip puts some back."""
    state.proposed[0] = (-1.0, -3.0, 30 * chance(state.random))[move]
    return state.proposed[0]


@search.apply.register(Heap)
@inner_kernel
def apply(state):
    state.solution[0] += state.proposed[0]


@search.cost.register(Heap)
@inner_kernel
def grains(state):
    return state.solution[0]


@search.violations.register(Heap)
@inner_kernel
def no_violations(state):
    return 0


class Sand(SearchProblem):
    MOVES = ("spoon", "shovel", "slip")
    size, heavy_move = 10, 100.0

    def __init__(self, shovel_work=100):
        self.shovel_work = shovel_work

    def effort(self, move):
        return Effort(self.shovel_work if move == "shovel" else 100, 0, 0)

    def start(self, random, at_random):
        return Heap(np.array([1e5]), random, np.zeros(1))

    def restore(self, state, solution):
        state.solution[:] = solution


def searched(problem, name, work_s=0.002):
    method = HyperHeuristic.named(name)
    searcher = Searcher(problem, method, method.acceptance_rule(), Budget(work_s=work_s), 0)
    searcher.run_until(1.0)
    return searcher


@pytest.mark.parametrize(("shovel_work", "favourite"), [(100, "shovel"), (900, "spoon")])
def test_selection_by_gain_gives_the_work_to_the_move_that_pays_most_for_it(shovel_work, favourite):
    fixed, by_gain = (searched(Sand(shovel_work), name) for name in ("weighted", "gain"))
    work = by_gain.statistics.total[:, TRIED] * [100, shovel_work, 100]
    assert Sand.MOVES[work.argmax()] == favourite
    assert 0 < work[2] < 0.15 * work.sum()
    assert by_gain.rank < fixed.rank


@pytest.mark.parametrize("name", ["weighted", "gain", "sr+late"])
def test_a_budget_of_work_is_the_same_for_any_mix(name):
    work = searched(Sand(900), name, 0.01).statistics.total[:, TRIED] @ [100, 900, 100]
    assert work == pytest.approx(1e7, rel=0.02)


def test_a_network_that_is_missing_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.safetensors"):
        solve(Sand(), str(tmp_path / "gone.safetensors"), steps=10)


def exercise(seed):
    return Exercise.of(Sand(100 + seed % 900), 0.003, seed)


@pytest.mark.slow
@pytest.mark.usefixtures("pool")
def test_the_dqn_learns_to_keep_cool_and_to_follow_the_gain(tmp_path):
    problem = ControlProblem(exercise)
    settings = ControlDqn(rounds=8, batch_size=256, validate_every=4, validation_instances=8)
    selection = settings.train(problem, Pool(), 0, lambda step, selection: None, Snapshot())
    unseen = problem.draw("test", 10)
    fixed, gain, learned = (
        policy.run(unseen)["cost"].mean()
        for policy in (problem.baseline, problem.rule("gain"), selection.policy)
    )
    assert learned < gain < fixed
    selection.policy.save(tmp_path / "sand.safetensors")
    assert searched(Sand(), str(tmp_path / "sand.safetensors")).rank < searched(Sand(), "gain").rank
