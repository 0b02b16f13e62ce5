from typing import NamedTuple

import numpy as np

from rl import Selection


class Scored(NamedTuple):
    idle_s: float
    makespan_s: float

    def run(self, _):
        return {"crane_idle_s": np.array([self.idle_s]), "makespan_s": np.array([self.makespan_s])}


def test_less_idle_time_never_buys_a_later_ship():
    selection = Selection(None, mch=Scored(100, 1000))
    selection.offer(Scored(50, 1200), 1, 1)
    assert not selection.accepted
    assert "do not use" in selection.verdict()
    for candidate in (Scored(90, 1000), Scored(60, 1001), Scored(95, 900)):
        selection.offer(candidate, 2, 2)
    selection.simplify(Scored(80, 1010))
    assert (selection.policy, selection.accepted) == (Scored(90, 1000), True)
