from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matching.solvers import jvc
from sim.rides.bound import profit_bound
from sim.rides.checker import faults
from sim.rides.engine import Simulation
from sim.rides.model import Battery, Rules
from sim.rides.outcome import Outcome
from sim.rides.policies import Greedy, Nearest, Priced, Rebalance
from sim.rides.policies.pgn import MatchingBy, Pgn

from ..small_days import CITIES, SHIFTS, Erratic, small_day
from .oracle import PlainDay


def play_both(policy, day):
    """The policy watches the engine, and its orders go to the plain model too."""
    sim, plain = policy.configure(Simulation(day)), PlainDay(day, policy.IN_TURN)

    def to_both(order, plain_order):
        def give(*arguments):
            plain.charge_to = sim.charge_to
            order(*arguments)
            plain_order(*arguments)

        return give

    for name in ("send", "charge", "set_values"):
        setattr(sim, name, to_both(getattr(sim, name), getattr(plain, name)))
    plain.charge_below, until_s = sim.charge_below, 0.0
    while not sim.is_over:
        policy.steer(sim)
        plain.weights, plain.charge_to = sim.weights, sim.charge_to
        until_s += policy.steer_s
        sim.play(until_s)
        assert sim.is_over == plain.play(until_s)
    return sim.log(), plain.log()


def assert_same(log, other):
    for records, others in zip(log, other, strict=True):
        for name in records.dtype.names:
            np.testing.assert_allclose(records[name], others[name], 0, 1e-6, err_msg=name)
        for name in {"origin", "destination"} & set(records.dtype.names):
            assert np.array_equal(records[name], others[name])


@pytest.mark.parametrize("electric", [False, True])
@pytest.mark.parametrize("city", CITIES)
@settings(max_examples=15)
@given(seed=st.integers(0, 10**6), data=st.data())
def test_the_engine_gives_the_plain_models_log_within_the_rules(city, electric, seed, data):
    erratic = [Erratic(seed=seed)] * 3
    policy = data.draw(st.sampled_from([*erratic, Greedy(), Nearest(), Rebalance(), Priced()]))
    shifts = data.draw(st.sampled_from([None, None, SHIFTS]))
    day = small_day(city, seed, electric, shifts=shifts)
    assert_agrees(policy, day)


@pytest.mark.parametrize(
    "policy", [Nearest(), Rebalance(), Erratic()], ids=lambda p: type(p).__name__
)
@pytest.mark.parametrize(("from_s", "slowdown"), [(0, 300), (79_000, 10)])
def test_they_agree_where_the_energy_balance_turns_riders_away(policy, from_s, slowdown):
    day = small_day("open", 5, electric=True, requests=80, vehicles=8, from_s=from_s)
    day = replace(day, rules=Rules(batch_s=120, patience_s=600), battery=Battery(range_km=60.001))
    slow = replace(day, chargers=day.chargers._replace(km_per_h=day.chargers.km_per_h / slowdown))
    policy = policy.override(steer_s=1200)
    assert_agrees(policy, slow)
    assert (
        0
        < Outcome.of(slow, policy.play(slow)).served_pct
        < Outcome.of(day, policy.play(day)).served_pct
    )


def assert_agrees(policy, day):
    log, plain_log = play_both(policy, day)
    assert_same(log, plain_log)
    assert faults(day, log) == []
    assert Outcome.of(day, log).profit <= profit_bound(day) + 1e-9


@pytest.mark.parametrize("city", CITIES)
def test_a_dense_exact_solver_as_the_matcher_gives_the_engines_log(city):
    day = small_day(city, 1, electric=True, requests=400, vehicles=40)
    assert_same(MatchingBy(jvc, Simulation(day)).play(), Nearest().play(day))


@pytest.mark.slow
def test_the_network_keeps_the_rules_and_serves_nearly_as_many():
    day = small_day("open", 2, electric=False, requests=400, vehicles=20)
    log = Pgn().play(day)
    assert faults(day, log) == []
    exact = Outcome.of(day, Nearest().play(day))
    assert Outcome.of(day, log).served_pct > 0.9 * exact.served_pct
