import numpy as np
import pytest

from rl.search.accept import GREAT_DELUGE, Scale, fitted_deluge
from rl.search.select import SELECTIONS


@pytest.mark.parametrize(("name", "punished"), [("rl1", 19), ("rl2", 10), ("rl3", 4)])
def test_utilities_learn_which_move_pays_and_stay_in_bounds(name, punished):
    memory, select = SELECTIONS[name]
    utility, rng = memory(np.ones(4)), np.random.default_rng(0)
    choice = select(utility, 0, 5.0, 0.0)
    assert utility.tolist() == [punished, 20, 20, 20]
    for _ in range(100):
        choice = select(utility, choice, -1.0 if choice == 2 else 1.0, rng.random())
    assert (choice, utility[2]) == (2, 40)
    for _ in range(200):
        choice = select(utility, choice, 1.0, rng.random())
    assert utility.tolist() == [1, 1, 1, 1]


def test_the_deluge_falls_in_a_straight_line():
    level, accept = np.array([100.0, 0.0]), GREAT_DELUGE.accept
    assert [accept(level, 50, change, 0.25, 0) for change in (25, 26)] == [True, False]
    assert accept(level, 50, -1, 0.99, 0)


@pytest.mark.parametrize("repaired_at", [0.0, 0.5])
def test_the_fitted_deluge_falls_from_the_pilots_warm_cost_to_below_its_least(repaired_at):
    rule = fitted_deluge(0.15)
    memory = rule.memory(Scale(5000, 100, 10, 1e6))

    def accepts(share, cost, change):
        return rule.accept(memory, cost, change, repaired_at + (1 - repaired_at) * share, 0.5)

    for share, cost in [(0, 5000), (0.009, 2000), (0.03, 1000), (0.04, 1100)]:
        accepts(share, cost, 1)
    for share, level in [(0.051, 2000), (0.525, 1300), (1, 600)]:
        assert accepts(share, 100, level - 105)
        assert not accepts(share, 100, level - 95)
