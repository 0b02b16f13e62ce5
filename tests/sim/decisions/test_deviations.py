"""Labels from replays: many from one where a deviation fades, and never one that is cut short."""

import numpy as np
import pytest

from rl import Selection, learner
from rl.survey import Survey
from sim.decisions.deviations import REPLAYS
from sim.decisions.own.reading import read_problem

# The dearer row costs 1 more now, and 2 more after so many decisions, or else at the end.
LATE_FEE = """
features, rules = ("price",), {"cheapest": "price"}

def simulate(decide, rng):
    fees, total = [0] * 400, 0
    for turn in range(200):
        row = decide([[0], [1]], cost_so_far=total)
        fees[turn + DELAY] += 2 * row
        total += row + fees[turn] + rng.random()
    return total + sum(fees[200:])
"""
INSTANCES = 4


@pytest.mark.parametrize(("delay", "is_many"), [(3, True), (200, False)])
def test_each_label_has_the_whole_rise(delay, is_many, tmp_path):
    (tmp_path / "fee.py").write_text(LATE_FEE.replace("DELAY", str(delay)))
    problem = read_problem(tmp_path / "fee.py")
    selection = Selection.of(problem, 2, 0)
    network = learner("policy-iteration").first_network(
        problem, Survey.of(problem, 0), selection, 0
    )
    rises = problem.draw("train", INSTANCES).labelled(network, seed=0).rises
    np.testing.assert_allclose(rises, 3, atol=1e-4)
    assert len(rises) > 500 if is_many else len(rises) == INSTANCES * REPLAYS
