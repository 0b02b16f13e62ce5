import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cluster import Pool
from data import InputError, read_tensors, write_tensors
from data.snapshots import Snapshot
from rl.td.returns import lambda_returns
from rl.td.training import Td
from sim.decisions.values import ValueNetwork
from sim.rides.checker import faults
from sim.rides.engine import Simulation
from sim.rides.files import load
from sim.rides.outcome import Outcome
from sim.rides.policies import Rebalance
from sim.rides.policies.values import ValuePolicy
from sim.rides.policies.values.coefficients import Coefficients
from sim.rides.policies.values.policy import FORMAT
from sim.rides.training.values import ValueTask

BASELINE = Rebalance(steer_s=240)
TOWN = np.array([51.5, -0.1])
STATIONS = pd.DataFrame({"station": ["a"], "lat": [TOWN[0]], "lon": [TOWN[1]], "slots": [3]})


def trips(centre=TOWN, seed=0, count=3000):
    """All start in town. Half end there, and half in a village that nobody asks to leave."""
    rng = np.random.default_rng(seed)
    origin, destination = centre + rng.normal(0, 0.004, (2, count, 2))
    destination[::2, 0] += 0.03
    times = pd.Timestamp("2031-03-04 08:00") + pd.to_timedelta(
        rng.integers(14_400, size=count), "s"
    )
    return pd.DataFrame(
        {
            "pickup_datetime": times,
            "pickup_latitude": origin[:, 0],
            "pickup_longitude": origin[:, 1],
            "dropoff_latitude": destination[:, 0],
            "dropoff_longitude": destination[:, 1],
        }
    )


def with_opinions(problem):
    """An untrained policy whose values are not all zero."""
    policy, rng = ValueTask(problem, BASELINE).new_policy(8, 0), np.random.default_rng(0)
    layers = {
        n: w + np.float32(rng.normal(0, 0.1, w.shape)) for n, w in policy.network.layers.items()
    }
    return replace(policy, network=ValueNetwork(layers))


@pytest.fixture(scope="module")
def town():
    return load(trips(), 60)


def train(problem, pool):
    settings = Td(rounds=3, pairs=1, validation_instances=1, hidden=16, weight_step=(0, 0))
    return settings.train(ValueTask(problem, BASELINE), pool, 0, lambda *_: None, Snapshot())


@pytest.fixture(scope="module")
def trained(town, pool):
    return train(town, pool)


def test_values_alone_learn_to_earn_more_and_to_shun_the_village(town, trained):
    days = [town.day("test", index) for index in range(3)]
    untrained = ValueTask(town, BASELINE).new_policy(16, 0)
    learnt, *others = (
        sum(Outcome.of(day, policy.play(day)).profit for day in days)
        for policy in (trained.policy, untrained, BASELINE)
    )
    assert learnt > 1.03 * max(others)
    worth, requests = trained.policy.worth_by_hour(days[0])[9], days[0].requests
    to_village = requests["destination_zone"][requests["km"] > 3]
    assert worth[requests["origin_zone"]].mean() > worth[to_village].mean() + 2


def test_dual_prices_teach_an_untrained_policy_within_the_day(town):
    untrained, day = ValueTask(town, BASELINE).new_policy(8, 0), town.day("test", 0)
    policies = (replace(untrained, coefficients=Coefficients(duals=trust)) for trust in (3, 0))
    taught, untaught = (Outcome.of(day, each.play(day)).profit for each in policies)
    assert taught > 1.1 * untaught


def test_a_seed_repeats_for_any_number_of_workers(town, trained):
    alone = train(town, Pool()).policy.network.layers
    assert all(np.array_equal(w, alone[name]) for name, w in trained.policy.network.layers.items())


@pytest.mark.parametrize(("vehicles", "is_short"), [(60, True), (1500, False)])
def test_one_more_vehicle_is_worth_something_only_where_riders_are_lost(town, vehicles, is_short):
    task = ValueTask(town.with_vehicles(vehicles), BASELINE)
    policy = task.new_policy(8, 0)
    prices = lambda_returns(task.explore(policy, 0, 0)[1], policy.network, 0).prices
    assert (prices[160:175, 0].mean() > 0.05) == is_short


@pytest.mark.parametrize("trained_electric", [False, True])
@pytest.mark.parametrize("played_electric", [False, True])
def test_its_log_is_legal_with_or_without_stations(town, trained_electric, played_electric):
    problems = town, load(trips(), 60, stations=STATIONS, range_km=40)
    day = problems[played_electric].day("test", 0)
    log = with_opinions(problems[trained_electric]).play(day)
    assert faults(day, log) == []
    assert log.moves["charged_km"].any() == played_electric


def test_it_keeps_the_charging_levels_of_its_tuned_baseline():
    problem = load(trips(), 60, stations=STATIONS, range_km=40)
    baseline = BASELINE.override(charge_below=0.4, charge_to=0.9)
    steering = (
        ValueTask(problem, baseline).new_policy(8, 0).control(Simulation(problem.day("test", 0)))
    )
    steering.play()
    assert steering.sim.charge_below == pytest.approx(problem.battery.reserve + 0.4)
    assert steering.sim.charge_to == 0.9


def test_one_more_vehicle_spends_charge_on_rides_and_must_charge_when_low():
    task = ValueTask(load(trips(), 60, stations=STATIONS, range_km=40), BASELINE)
    options = task.explore(task.new_policy(8, 0), 0, 0)[1].options
    empty, full = (each[np.isfinite(each["reward"])] for each in options.swapaxes(0, 2)[[0, -1]])
    assert set(empty["level"]) == {3, 5}
    assert empty["steps"].min() * 240 >= 0.6 * 40 / 250 * 3600 - 1
    assert 3 < full["level"][full["reward"] > 0].mean() < 4.9


def test_later_requests_change_no_earlier_decision(town):
    table, noon_s = trips().sort_values("pickup_datetime"), 10 * 3600
    problems = load(table, 60), load(table[table["pickup_datetime"].dt.hour < 10], 60)
    days = [each.real_day(*each.demand.days) for each in problems]
    whole, cut = (with_opinions(town).play(day).rides for day in days)
    early = np.flatnonzero(cut["assigned_s"] < noon_s - 30)
    assert len(early) > 200
    assert whole[early].tolist() == cut[early].tolist()


def test_its_file_plays_the_same_on_another_file_of_the_city(town, tmp_path):
    policy, later = replace(with_opinions(town), about={"days": 1}), load(trips(seed=1), 50)
    policy.save(path := tmp_path / "policy.safetensors")
    (loaded := ValuePolicy.load(path)).check(later)
    day = later.real_day(*later.demand.days)
    assert loaded.play(day).rides.tobytes() == policy.play(day).rides.tobytes()
    assert (loaded.about, loaded.baseline) == ({"days": 1}, BASELINE)


def test_another_city_is_refused(town):
    policy, far = with_opinions(town), load(trips(TOWN + 0.3), 60)
    with pytest.raises(InputError, match=r"another city \(around latitude 51.5"):
        policy.check(far)
    with pytest.raises(InputError, match="another city"):
        policy.play(far.day("test", 0))
    with pytest.raises(InputError, match="another city"):
        policy.check(replace(town, is_synthetic=True))


@pytest.mark.parametrize("damage", [lambda each: each[1:], lambda each: each * np.nan])
def test_a_damaged_file_is_refused(town, tmp_path, damage):
    with_opinions(town).save(path := tmp_path / "policy.safetensors")
    tensors, about = read_tensors(path, *FORMAT)
    write_tensors(path, *FORMAT, tensors | {"second": damage(tensors["second"])}, about)
    with pytest.raises(InputError, match="its arrays"):
        ValuePolicy.load(path)


@pytest.mark.slow
def test_a_file_plays_without_ray_or_torch(tmp_path):
    with_opinions(load(vehicles=20, requests=500)).save(path := tmp_path / "policy.safetensors")
    program = f"""
import sys
from pathlib import Path
from sim.rides.files import load
from sim.rides.policies.values import ValuePolicy
ValuePolicy.load(Path({str(path)!r})).play(load(vehicles=20, requests=500).day("test", 0))
assert not {{"ray", "torch"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
