import numpy as np

from rl.selection import Selection
from sim.terminal.metrics import OUTCOME


def outcomes(idle_s, makespan_s):
    result = np.zeros(1, OUTCOME)
    result["crane_idle_s"], result["makespan_s"] = idle_s, makespan_s
    return result


def test_less_idle_time_never_buys_a_later_ship():
    selection = Selection(outcomes(100, 1000))
    selection.offer("starves a crane", outcomes(50, 1200))
    assert not selection.accepted
    assert "do not use" in selection.summary()
    selection.offer("fair", outcomes(90, 1000))
    selection.offer("starves it a little", outcomes(60, 1001))
    selection.offer("quick", outcomes(95, 900))
    assert (selection.policy, selection.accepted) == ("fair", True)
