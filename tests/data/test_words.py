import numpy as np

from data.words import counted


def test_a_noun_agrees_with_its_count():
    assert [counted(n, "exam") for n in np.array([0, 1, 1200.0])] == [
        "0 exams",
        "1 exam",
        "1,200 exams",
    ]
