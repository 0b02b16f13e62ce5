"""`heuray search` on problems that are written as a user would."""

import json
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from cluster import Pool
from data import InputError
from pipelines import search
from pipelines.cli import app
from pipelines.search.solving import Method
from rl.search import Budget, own
from rl.search.method import ACCEPTANCES
from rl.search.select import SELECTIONS

EXAMPLES = Path(__file__).parents[3] / "examples"
# Only the sorted list costs OFFSET. Every other has a cost that is higher by UNIT or more.
SORTING = """
UNIT, OFFSET = {unit}, {offset}

def start(rng):
    return rng.permutation(12).tolist()

def cost(order):
    return OFFSET + UNIT * sum(abs(value - place) for place, value in enumerate(order))

def swap(order, rng):
    a, b = rng.integers(12, size=2)
    new = list(order)
    new[a], new[b] = new[b], new[a]
    return new

moves = {{"swap": swap}}
"""
KERNELS = """
import numpy as np
from sim.search import below, kernel

def start(rng):
    return rng.permutation(12)

def cost(order):
    return np.abs(order - np.arange(12)).sum()

@kernel
def propose(order, move, random):
    a, b = below(random, 12), below(random, 12)
    move[0], move[1] = a, b
    change = abs(order[a] - b) + abs(order[b] - a) - abs(order[a] - a) - abs(order[b] - b)
    {more}
    return change

@kernel
def apply(order, move):
    order[move[0]], order[move[1]] = order[move[1]], order[move[0]]

moves = {{"swap": (propose, apply)}}
LIST = [0] * 12
"""


@pytest.fixture
def sorting(tmp_path):
    def write(more="", unit=1, offset=0):
        (path := tmp_path / "sorting.py").write_text(
            SORTING.format(unit=unit, offset=offset) + more
        )
        return path

    return write


def solved(path, method="default", steps=4000, **options):
    return search.solve(search.load(path), method, steps=steps, workers=1, **options)


def test_the_command_writes_the_solution_and_a_report(sorting, tmp_path):
    out = tmp_path / "best.json"
    path = sorting('moves["<b>none</b>"] = lambda order, rng: None')
    arguments = ["search", str(path), "--steps", "5000", "--workers", "1", "--out", str(out)]
    shown = CliRunner().invoke(app, arguments).output
    assert "The best cost is 0" in shown and "`return`" in shown
    assert json.loads(out.read_text()) == list(range(12))
    assert "&lt;b&gt;none" in (tmp_path / "best-report.html").read_text()


@pytest.mark.parametrize("method", [*SELECTIONS, *ACCEPTANCES])
def test_every_rule_works_on_negative_costs(sorting, method):
    found = solved(sorting(offset=-100), method)
    assert found.cost <= -96 < found.start_cost


@pytest.mark.parametrize("unit", [2**-20, 2**20])
def test_the_temperature_follows_the_unit_of_cost(sorting, unit):
    plain, scaled = solved(sorting()), solved(sorting(unit=unit))
    assert scaled.temperatures == pytest.approx(np.multiply(plain.temperatures, unit))
    assert scaled.moves["swap"].accepted == plain.moves["swap"].accepted


def test_it_escapes_the_local_optima_that_stop_a_descent(tmp_path):
    (rule := tmp_path / "descent.py").write_text(
        "def accept(memory, cost, change, progress, chance):\n    return change <= 0\n"
    )
    problem = search.load(EXAMPLES / "quadratic_assignment_kernels.py")

    def mean_cost(method):
        found = [search.solve(problem, method, seed, steps=300_000, workers=1) for seed in range(4)]
        assert all(each.cost == problem.cost_of(each.solution) for each in found)
        return np.mean([each.cost for each in found])

    assert mean_cost("default") < 0.99 * mean_cost(str(rule))


def test_a_seed_repeats_under_a_budget_of_steps():
    one, again = (solved(EXAMPLES / "quadratic_assignment.py", steps=3000) for _ in range(2))
    assert (one.steps, one.cost, list(one.solution)) == (3000, again.cost, list(again.solution))


def test_a_slow_move_is_counted_at_its_real_time(sorting):
    path = sorting(
        "import time\n"
        "def slow(order, rng):\n    time.sleep(0.005)\n    return swap(order, rng)\n"
        "moves['slow'] = slow\n"
    )
    moves = search.solve(search.load(path), seconds=0.5, workers=1).moves
    assert moves["swap"].tried > 5 * moves["slow"].tried


def test_a_lower_bound_ends_the_search(sorting):
    found = solved(sorting("lower_bound = 0"), steps=10**9)
    assert found.cost == 0 and found.steps < 10**5


def test_chains_that_travel_keep_solutions_of_the_users_own_class(sorting, tmp_path):
    path = sorting(
        "from dataclasses import dataclass\n"
        "@dataclass\nclass Plan:\n    order: list\n    tags: frozenset = frozenset('a')\n"
        "first, cost_of = start, cost\n"
        "start = lambda rng: Plan(first(rng))\n"
        "cost = lambda plan: cost_of(plan.order)\n"
        "moves = {'swap': lambda plan, rng: Plan(swap(plan.order, rng))}\n"
    )

    class Two(Pool):
        workers = 2

        def map(self, function, items, *shared):
            return [function(item, *shared) for item in items]

    found = own.solve(search.load(path), Method(), Budget(steps=3000), 0, Two())
    assert (found.cost, found.steps) == (0, 6000)
    search.save(tmp_path / "best.json", search.solving.Solution(**vars(found)))
    assert json.loads((tmp_path / "best.json").read_text()) == {
        "order": list(range(12)),
        "tags": ["a"],
    }


@pytest.mark.slow
def test_plain_python_runs_on_rays_workers(sorting):
    found = search.solve(search.load(sorting()), steps=3000, workers=2)
    assert (found.cost, found.chains, found.steps) == (0, 2, 6000)


def test_an_interrupted_search_keeps_its_best(sorting):
    def interrupt(progress, cost):
        raise KeyboardInterrupt

    found = solved(sorting(), steps=200_000, on_progress=interrupt)
    assert found.interrupted and found.cost == 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("del start", r"must define a function start\(rng\)"),
        ("start = lambda: [0]", r"must define a function start\(rng\)"),
        ("moves['bad'] = lambda order: order", r"'bad' must be a function of \(solution, rng\)"),
        ("cost = lambda order: (1, 2)", r"cost must be a number, but it is \(1, 2\)"),
        ("moves = [swap]", "must define moves, a dict"),
        ("moves['pair'] = (swap, swap)", "either every move is a function"),
        ("moves = {'pair': (swap, swap)}", "flat array of numbers"),
        ("cost = lambda order: float('nan')", "cost must be a number, but it is nan"),
        ("cost = lambda order: float('inf')", "first solution is infinite"),
        ("import random\ncost = lambda order: random.random()", "two different values"),
        ("moves['bad'] = lambda order, rng: 1 / 0", "move 'bad' failed: .*line 17: ZeroDiv"),
        ("moves['bad'] = lambda order, rng: rng.shuffle(order)", "move 'bad' alters"),
        ("moves['bad'] = lambda order, rng: 'text'", "a solution from move 'bad' failed"),
    ],
)
def test_a_faulty_file_is_refused_before_the_search(sorting, more, message):
    with pytest.raises(InputError, match=message):
        search.load(sorting(more))


@pytest.mark.parametrize(
    ("fault", "message"),
    [("1 / 0", "move 'rare' failed"), ("order.reverse()", "move 'rare' alters")],
)
def test_a_later_fault_is_named_and_the_best_solution_is_kept(sorting, tmp_path, fault, message):
    path = sorting(
        f"def rare(order, rng):\n    if cost(order) <= 4:\n        {fault}\nmoves['rare'] = rare\n"
    )
    out = tmp_path / "best.json"
    arguments = ["search", str(path), "--steps", "20000", "--workers", "1", "--out", str(out)]
    assert message in str(CliRunner().invoke(app, arguments).exception)
    found = solved(path, steps=20_000)
    assert search.load(path).cost_of(found.solution) == found.cost < found.start_cost
    assert json.loads(out.read_text()) == found.solution


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("change += 1", "move 'swap' said that the cost would change by"),
        ("order[0] = order[1]", "move 'swap' alters the solution while it only proposes"),
        ("change += LIST[a]", "cannot read a global list"),
        ("open('x')", "line 16: .* does not compile"),
    ],
)
def test_a_faulty_kernel_is_named(tmp_path, more, message):
    (path := tmp_path / "kernels.py").write_text(KERNELS.format(more=more))
    with pytest.raises(InputError, match=message):
        search.load(path)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("if (order[:8] == np.arange(8)).all(): return order[99]", "'swap' failed: .*IndexError"),
        ("if (order[:8] == np.arange(8)).all(): change -= 1", "'swap' said that the cost"),
    ],
)
def test_a_kernels_later_fault_is_named(tmp_path, more, message):
    (path := tmp_path / "kernels.py").write_text(KERNELS.format(more=more))
    found = solved(path, steps=100_000)
    with pytest.raises(InputError, match=message):
        raise InputError(found.failure)
    assert found.cost == np.abs(found.solution - np.arange(12)).sum()


def test_kernels_with_several_moves_find_the_optimum(tmp_path):
    (path := tmp_path / "kernels.py").write_text(
        KERNELS.format(more="")
        + "@kernel\ndef never(order, move, random):\n    return np.inf\n"
        + "moves = {'never': (never, apply), **moves}\n"
    )
    found = search.solve(search.load(path), seconds=0.3, workers=2)
    assert found.solution.tolist() == list(range(12))
    assert found.moves["never"].accepted == 0 < found.moves["swap"].accepted
