import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from data.formats.roads import Roads
from sim.rides.city import City
from sim.rides.days.starts import make_fleet
from sim.rides.engine import Simulation
from sim.rides.engine.weights import Weights
from sim.rides.model import NOBODY, Chargers, Day, Fleet, make_requests
from sim.rides.policies import Greedy, Nearest, Priced, Rebalance
from sim.rides.policies.formula import FormulaPolicy
from sim.rides.shifts import all_day, duties

from ..small_days import CITIES, Erratic, small_day


def street():
    """Ten junctions in a row, a minute apart; two minutes from one o'clock on."""
    points = np.stack([40.7 + 0.009 * np.arange(10), np.full(10, -74.0)], axis=1)
    ahead = np.stack([np.arange(9), np.arange(1, 10)], axis=1)
    seconds = np.tile(np.where(np.arange(24), 120.0, 60.0), (18, 1))
    return City.on_roads(Roads(points, np.concatenate([ahead, ahead[:, ::-1]]), seconds))


STREET = street()


def day_on_street(vehicles_at, *requests, charge=1.0, **more):
    count = len(vehicles_at)
    fleet = Fleet(
        np.array(vehicles_at), np.zeros(count), np.full(count, charge), duties(all_day(count))
    )
    return Day(STREET, make_requests(STREET, *np.array(requests).T), fleet, **more)


def test_a_ride_waits_for_its_batch_and_takes_the_times_of_its_hours():
    [ride] = Nearest().play(day_on_street([0], (3470, 2, 5))).rides
    assert (ride["assigned_s"], ride["pickup_s"], ride["dropoff_s"]) == (3480, 3600, 3990)


def test_a_deferred_pair_gives_way_to_a_better_one_at_no_cost_in_time():
    day = day_on_street([0], (0, 0, 2), (30, 4, 9), (60, 2, 5))
    at_once, deferred = (Rebalance(defers=d, least_gain=9).play(day).rides for d in (False, True))
    assert at_once["vehicle"].tolist() == [0, 0, NOBODY]
    assert deferred["vehicle"].tolist() == [0, NOBODY, 0]
    assert (deferred["assigned_s"][2], deferred["pickup_s"][2]) == (180, 180)


def test_a_dual_price_is_the_weight_of_the_rider_that_a_twin_would_have_taken():
    sim = Simulation(day_on_street([0], (0, 0, 2), (150, 2, 5), (150, 3, 5)))
    sim.weights = Weights(bonus=1000)
    sim.play()
    [(price, vehicles)] = sim.duals[sim.duals["vehicles"] > 0].tolist()
    assert (price, vehicles) == (pytest.approx(1000 - 30 - 60, abs=1e-3), 1)


def test_a_vehicle_is_matched_before_it_is_free_if_it_can_then_come_in_time():
    rides = Nearest().play(day_on_street([0], (0, 0, 3), (20, 5, 9), (60, 4, 9))).rides
    assert rides["vehicle"].tolist() == [0, NOBODY, 0]
    assert (rides["assigned_s"][2], rides["pickup_s"][2]) == (60, 300)


def test_nearest_serves_a_rider_whom_greedy_leaves_without_a_vehicle():
    day = day_on_street([4, 9], (0, 5, 9), (0, 0, 9))
    assert Greedy().play(day).rides["vehicle"].tolist() == [0, NOBODY]
    assert Nearest().play(day).rides["vehicle"].tolist() == [1, 0]


def test_a_repositioning_vehicle_is_called_away_at_its_next_junction():
    sim = Simulation(day_on_street([0], (150, 2, 0)))
    sim.send([0], STREET.zones_of(np.array([9])))
    sim.play()
    [ride], [move] = sim.log()
    assert (move["destination"], move["arrived_s"], ride["pickup_s"]) == (3, 180, 240)


def test_vehicles_queue_for_a_plug():
    chargers = Chargers(np.array([0]), np.array([1]), np.array([240.0]), np.array(["A"]))
    day = day_on_street([0, 0], (9000, 0, 1), charge=0.2, chargers=chargers)
    moves = Nearest().play(day).moves
    assert moves["plugged_s"] == pytest.approx([0, 1800])
    assert moves["charged_km"] == pytest.approx([120, 120])


def test_a_vehicle_passes_a_slow_plug_for_one_where_it_is_done_sooner():
    chargers = Chargers(
        np.array([0, 9]), np.array([1, 1]), np.array([36.0, 250.0]), np.array(["A", "B"])
    )
    [move] = Nearest().play(day_on_street([0], (9000, 0, 1), charge=0.2, chargers=chargers)).moves
    assert move["station"] == 1
    assert move["free_s"] - move["plugged_s"] == pytest.approx(move["charged_km"] / 250 * 3600)


@pytest.mark.parametrize("vehicles", [60, 600])
@pytest.mark.parametrize("policy", [Nearest(), Priced(), Erratic()], ids=lambda p: type(p).__name__)
@pytest.mark.parametrize("city", CITIES)
def test_a_crowded_batch_weighs_as_much_as_the_best_matching_of_all_its_pairs(
    city, policy, vehicles
):
    day = small_day(city, 3, electric=True, requests=2500, vehicles=vehicles)
    ours, listed, most_pairs = (
        policy.configure(Simulation(day)),
        policy.configure(Simulation(day)),
        0,
    )
    while not ours.is_over:
        for sim in (ours, listed):
            policy.steer(sim)
            sim.weights = sim.weights._replace(defers=False)  # so that the log has every pair
        pairs, now_s = listed.next_batch(), listed.now_s
        ours.play(now_s)
        requests, row = np.unique(pairs.request, return_inverse=True)
        weights = np.zeros((len(requests), vehicles))
        weights[row, pairs.vehicle] = pairs.weight
        taken = ours.log().rides["vehicle"][requests]
        rows = np.flatnonzero(taken != NOBODY)
        best = weights[linear_sum_assignment(weights, maximize=True)].sum()
        assert weights[rows, taken[rows]].sum() == pytest.approx(best, abs=1e-5, rel=0)
        listed.assign(requests[rows], taken[rows])
        most_pairs = max(most_pairs, np.bincount(row).max(initial=0))
    assert most_pairs > 10


@pytest.mark.parametrize("electric", [False, True])
@pytest.mark.parametrize("kind", CITIES)
@pytest.mark.parametrize(
    "policy",
    [
        Greedy(),
        Rebalance(),
        Priced(),
        FormulaPolicy(formula="empty_s / 99 - fare - destination_need"),
    ],
    ids=lambda policy: type(policy).__name__,
)
def test_later_requests_change_no_earlier_decision(policy, kind, electric):
    cut_s, day = 4500, small_day(kind, 3, electric, requests=300, vehicles=40)
    later = small_day(kind, 4, electric, requests=900).requests
    early = day.requests[day.requests["requested_s"] <= cut_s]
    requests = np.concatenate([early, later[later["requested_s"] > cut_s]])
    other = replace(day, requests=requests, fleet=make_fleet(day.city, requests, all_day(40), 3))

    def decided(log):
        orders = log.moves[log.moves["departed_s"] <= cut_s][["vehicle", "station", "departed_s"]]
        rides = log.rides[log.rides["assigned_s"] <= cut_s]
        return rides.tolist(), orders.tolist()

    assert decided(policy.play(day)) == decided(policy.play(other))
    assert decided(policy.play(day))[0]


def test_a_city_travels_to_a_worker_without_its_tables():
    day = small_day("hourly roads", 0, electric=False)
    log = Rebalance().play(day)
    received = pickle.loads(pickle.dumps(day))
    assert "travel" not in vars(received.city)
    assert Rebalance().play(received).rides.tobytes() == log.rides.tobytes()
