from typing import NamedTuple

import numpy as np

from rl import Selection
from sim.decisions import Instances
from sim.terminal.shifts import Shifts


class Scored(NamedTuple):
    idle_s: float
    makespan_s: float

    def run(self, _):
        return {"crane_idle_s": np.array([self.idle_s]), "makespan_s": np.array([self.makespan_s])}


def test_less_idle_time_never_buys_a_later_ship():
    selection = Selection(Shifts, Scored(100, 1000))
    selection.offer(Scored(50, 1200), 1, 1)
    assert not selection.accepted
    assert "do not use" in selection.verdict()
    for candidate in (Scored(90, 1000), Scored(60, 1001), Scored(95, 900)):
        selection.offer(candidate, 2, 2)
    selection.simplify(Scored(80, 1010))
    assert (selection.policy, selection.accepted) == (Scored(90, 1000), True)


class Costs(list):
    def run(self, _):
        return {"cost": np.array(self, float)}


def test_the_policy_that_training_began_with_gives_way_only_to_a_surely_better_one():
    selection = Selection(Instances, Costs([-10, -10, -10, -10]))
    selection.start_with({"weak": Costs([-10] * 4), "strong": (first := Costs([-12] * 4))})
    selection.offer(Costs([-20, -5, -20, -5]), 1, 1)
    assert (selection.policy, selection.best["cost_saved_pct"]) == (first, 20)
    assert "nothing surely better than strong" in selection.verdict()
    selection.offer(steady := Costs([-12.2, -12.3, -12.2, -12.3]), 2, 2)
    assert selection.policy == steady


def test_the_latest_policy_is_preferred_to_one_that_may_only_have_been_lucky():
    for latest, is_kept in (Costs([6, 8, 6.5, 8]), True), (Costs([8, 8.1, 8, 8.1]), False):
        selection = Selection(Instances, Costs([10] * 4))
        selection.offer(Costs([7] * 4), 1, 1)
        selection.offer(latest, 2, 2)
        selection.prefer_latest(latest)
        assert (selection.policy is latest) is is_kept


def test_savings_against_a_baseline_of_zero_are_in_the_costs_own_unit():
    selection = Selection(Instances, Costs([0, 0]))
    selection.offer(Costs([-3, -5]), 1, 1)
    assert (selection.in_percent, selection.best[selection.saved_key]) == (False, 4)
