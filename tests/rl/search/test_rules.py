import numpy as np
import pytest

from rl.search.accept import GREAT_DELUGE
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
    level, accept = np.array([100.0]), GREAT_DELUGE.accept
    assert [accept(level, 50, change, 0.25, 0) for change in (25, 26)] == [True, False]
    assert accept(level, 50, -1, 0.99, 0)
