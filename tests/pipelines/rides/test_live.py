"""The dispatcher of a real fleet, in Python and over HTTP."""

import json
import threading
from dataclasses import replace
from datetime import date
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
import pandas as pd
import pytest

from data import InputError
from pipelines import rides, serving
from pipelines.rides import server
from pipelines.rides.learners import RecordedValueTask
from pipelines.rides.policies import policy_named
from sim.decisions.values import ValueNetwork
from sim.rides.engine import Simulation, jobs
from sim.rides.model import NOBODY
from sim.rides.policies import Rebalance
from sim.rides.policies.formula import FormulaPolicy

EXAMPLES = Path(__file__).parents[3] / "examples"
TRIPS, DAY = EXAMPLES / "files/trips.csv", date(2026, 3, 3)
PROBLEM = rides.load(TRIPS, 4)
LAT, LON = pd.read_csv(TRIPS)[["pickup_latitude", "pickup_longitude"]].median()
STATIONS = pd.DataFrame({"lat": [LAT, LAT + 0.01], "lon": LON, "power_kw": [50, 22]})


def cab(name="A", north=0.0, **more):
    return {"vehicle": name, "lat": LAT + north, "lon": LON, **more}


def rider(name="r", at_s=1000, north=0.0):
    ends = {"pickup_lat": LAT + north, "pickup_lon": LON, "dropoff_lat": LAT, "dropoff_lon": LON}
    return {"request": name, "requested_s": at_s, **ends}


def served(orders):
    pairs = orders[orders.action == "serve"]
    return dict(zip(pairs.request, pairs.vehicle, strict=True))


def network_policy(problem):
    """Its values are random, so that they change many decisions."""
    policy = RecordedValueTask(problem, Rebalance()).new_policy(8, 0)
    rng, layers = np.random.default_rng(0), policy.network.layers
    noisy = {name: each + rng.normal(0, 0.05, each.shape) for name, each in layers.items()}
    return replace(policy, network=ValueNetwork(noisy))


def next_batch(sim, day):
    """What a fleet that does just as the simulation's would report for its next batch."""
    time_s, status = sim.next_s, sim._state.status
    before_s, status["now_s"] = sim.now_s, time_s
    jobs.advance(sim._state)
    on_duty = sim.vehicles[sim.on_duty()]
    status["now_s"] = before_s
    vehicles = {"vehicle": on_duty["number"], "free_s": on_duty["free_s"]}
    vehicles["lat"], vehicles["lon"] = day.city.points(on_duty["place"]).T
    vehicles |= {"until_s": on_duty["end_s"], "charge": on_duty["charge_km"] / day.battery.range_km}
    made = day.requests["requested_s"].searchsorted(time_s, "right")
    waiting = day.requests[np.append(sim.waiting, np.arange(sim.requests_made, made))]
    requests = {"request": waiting["row"], "requested_s": waiting["requested_s"]}
    for ours, theirs in (("origin", "pickup"), ("destination", "dropoff")):
        requests[f"{theirs}_lat"], requests[f"{theirs}_lon"] = day.city.points(waiting[ours]).T
    requests["fare"] = waiting["fare"]
    return time_s, pd.DataFrame(vehicles)[::-1], pd.DataFrame(requests)[::-1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("greedy", {"vehicles": 5}),
        ("rebalance", {"shifts": EXAMPLES / "files/shifts.csv"}),
        ("formula", {"vehicles": 5}),
        ("own", {"vehicles": 5}),
        ("values", {"vehicles": 8}),
        ("values", {"vehicles": 8, "stations": STATIONS, "range_km": 40}),
    ],
)
def test_a_day_replayed_through_it_gets_the_simulators_decisions(name, options):
    problem = rides.load(TRIPS, batch_s=180, patience_s=600, **options)
    policy = {
        "formula": lambda: FormulaPolicy(formula="empty_s / 60 - fare - 9 * destination_need"),
        "own": lambda: policy_named(str(EXAMPLES / "own_ride_policy.py"), problem),
        "values": lambda: network_policy(problem),
    }.get(name, lambda: policy_named(name, problem))()
    day = replace(problem.real_day(DAY), balances_energy=False)
    dispatcher, sim = rides.Dispatcher(problem, policy, DAY), Simulation(day)
    controller, given = policy.control(sim), set()
    while not sim.is_over:
        time_s, vehicles, requests = next_batch(sim, day)
        orders = dispatcher.decide(time_s, vehicles, requests)
        given |= {(time_s, *order) for order in orders[["vehicle", "action", "request"]].values}
        controller.steer_if_due()
        controller.match(time_s)
        controller.steer_if_due()

    log, number = sim.log(), day.fleet.duty["vehicle"]
    expected = {
        (ride["assigned_s"], number[ride["vehicle"]], "serve", request["row"])
        for ride, request in zip(log.rides, day.requests, strict=True)
        if ride["vehicle"] != NOBODY
    }
    assert len(expected) > 100
    assert np.array_equal(log.rides["vehicle"], policy.play(day).rides["vehicle"])
    for move in log.moves:
        action = "move" if move["station"] == NOBODY else "charge"
        expected.add((move["departed_s"], number[move["vehicle"]], action, None))
    assert given == expected
    assert name == "greedy" or len(log.moves) > 10


def test_it_takes_the_nearest_vehicle_that_is_free_and_on_duty_in_time():
    fleet = [cab("far", 0.008), cab("near", 0.002), cab("busy", free_s=2000)]
    fleet.append(cab("leaving", 0.001, until_s=1005))
    orders = rides.Dispatcher(PROBLEM, "nearest").decide(
        1000, fleet, [rider(), rider("x", north=0.3)]
    )
    assert served(orders) == {"r": "near"}
    assert orders.attrs["lost"] == ["x"]
    assert 1000 < orders.arrival_s[0] < 1100


def test_a_repeated_batch_gets_its_orders_again_and_a_late_one_is_refused():
    dispatcher = rides.Dispatcher(PROBLEM)
    first = dispatcher.decide(1000, [cab()], [rider()])
    pd.testing.assert_frame_equal(dispatcher.decide(1000, [cab()], [rider()]), first)
    with pytest.raises(InputError, match="already answered"):
        dispatcher.decide(1000, [cab("B")], [rider()])
    with pytest.raises(InputError, match="late"):
        dispatcher.decide(970, [cab()], [])
    assert served(dispatcher.decide(1030, [cab("B")], [rider()])) == {"r": "B"}


@pytest.mark.parametrize("wraps", [False, True])
def test_it_goes_on_past_midnight_and_remembers_only_a_few_hours(wraps):
    problem = rides.load(TRIPS, 4, batch_s=600)
    dispatcher = rides.Dispatcher(problem, network_policy(problem))
    for time_s in range(72_000, 190_000, 600):
        now_s, asked_s = (each % 86_400 if wraps else each for each in (time_s, time_s - 20))
        asking = rider(time_s, asked_s) | {"fare": 50}
        orders = dispatcher.decide(now_s, [cab()], [asking])
        assert served(orders) == {time_s: "A"}
        assert orders.arrival_s[0] == now_s
    sim, controller = dispatcher._live
    assert len(sim.requests_so_far) <= 50 < sim.requests_made
    assert len(controller.observations) == 1


def test_a_batch_from_before_midnight_is_late_once_midnight_has_passed():
    dispatcher = rides.Dispatcher(PROBLEM)
    for time_s in (86_360, 20):
        dispatcher.decide(time_s, [cab()], [])
    with pytest.raises(InputError, match="late"):
        dispatcher.decide(86_390, [cab()], [])
    assert served(dispatcher.decide(50, [cab()], [rider(at_s=40)])) == {"r": "A"}


def test_a_time_of_day_that_lies_hours_back_is_tomorrows():
    dispatcher = rides.Dispatcher(PROBLEM)
    for time_s, until_s, expected in [
        (64_800, 64_000, {}),
        (82_800, 21_600, {"r": "A"}),
        (50_000, 60_000, {"r": "A"}),
    ]:
        orders = dispatcher.decide(time_s, [cab() | {"until_s": until_s}], [rider(at_s=time_s)])
        assert served(orders) == expected


@pytest.mark.parametrize("day", ["2026-03-03", pd.Timestamp("2026-03-03 08:00")])
def test_the_day_may_be_a_text_or_a_time(day):
    expected = rides.Dispatcher(PROBLEM, day=day)._day.expected
    assert np.array_equal(expected, PROBLEM.demand.forecast(DAY))


def test_after_a_restart_it_sends_no_vehicle_to_a_plug_that_is_taken():
    problem = rides.load(TRIPS, 4, stations=STATIONS.assign(station=["fast", "slow"]))
    low = cab("low", 0.002, charge=0.15)
    for others, station in (([], "fast"), ([cab("there", free_s=30_000, charge=0.8)], "slow")):
        orders = rides.Dispatcher(problem, "nearest").decide(1000, [low, *others], [])
        assert orders[["action", "station", "charge_to"]].values.tolist() == [
            ["charge", station, 0.8]
        ]
    with pytest.raises(InputError, match="no charge"):
        rides.Dispatcher(problem).decide(0, [cab()], [])


@pytest.mark.parametrize("policy", ["rebalance", "values", "own"])
def test_a_batch_may_be_empty(policy):
    own = str(EXAMPLES / "own_ride_policy.py")
    chosen = network_policy(PROBLEM) if policy == "values" else own if policy == "own" else policy
    dispatcher = rides.Dispatcher(PROBLEM, chosen)
    assert dispatcher.decide(1000, [], []).empty
    assert dispatcher.decide(1030, pd.DataFrame(), [rider()]).attrs["lost"] == ["r"]


def test_one_lost_position_does_not_stop_the_others():
    fleet = [cab("adrift") | {"lat": 0, "lon": 0}, cab()]
    orders = rides.Dispatcher(PROBLEM).decide(1000, fleet, [rider(), rider("booked", 5000)])
    assert served(orders) == {"r": "A"}
    assert [next(iter(each.values())) for each in orders.attrs["ignored"]] == ["adrift", "booked"]


@pytest.mark.parametrize(
    ("batch", "words"),
    [
        ((1.8e9, [cab()], []), "Unix time"),
        (("noon", [cab()], []), "seconds since midnight"),
        ((1000, [cab(), cab()], []), "vehicle A is listed twice"),
        ((1000, [cab(None)], []), "has no id"),
        ((1000, [cab([1])], []), "text or a whole number"),
        ((1000, [cab() | {"lat": "north"}], []), "vehicle A: lat must be a number"),
        ((1000, [cab() | {"lat": LON, "lon": LAT}], []), "swapped"),
        ((1000, [cab()], [{"request": 1}]), "the requests have no requested_s"),
        ((1000, [cab()], [rider(at_s=None)]), "request r: requested_s"),
        ((1000, "cabs", []), "must be a table"),
    ],
)
def test_a_malformed_batch_is_refused_and_changes_nothing(batch, words):
    dispatcher = rides.Dispatcher(PROBLEM)
    with pytest.raises(InputError, match=words):
        dispatcher.decide(*batch)
    assert served(dispatcher.decide(1000, [cab()], [rider()])) == {"r": "A"}


def test_over_http_it_answers_only_callers_with_the_token():
    token = "a-token-of-enough-length"
    listener = serving.listen(serving.LOOPBACK, 0, token)
    running = serving.new_server(server.new_app(rides.Dispatcher(PROBLEM), token))
    thread = threading.Thread(target=running.run, args=([listener],))
    url = f"http://{serving.LOOPBACK}:{listener.getsockname()[1]}"

    def call(body, path="/batches", **headers):
        headers = {"Authorization": f"Bearer {token}"} | headers
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        try:
            with urlopen(Request(url + path, data, headers), timeout=30) as reply:
                return reply.status, json.load(reply)
        except HTTPError as error:
            return error.code, json.load(error)

    thread.start()
    try:
        batch = {"time_s": 1000, "vehicles": [cab(7)], "requests": [rider()]}
        assert call(batch, Authorization="")[0] == 401
        assert call(batch, Origin="http://elsewhere.invalid")[0] == 403
        code, answer = call(batch)
        [order] = server.Answer(**answer).orders
        assert (code, order.vehicle, order.action, order.request) == (200, 7, "serve", "r")
        assert call(batch) == (code, answer)
        assert call(batch | {"time_s": 900})[0] == 409
        assert [call(each)[0] for each in (b"{", b"[]", batch | {"vehicles": 3})] == [400] * 3
        assert "OpenRequest" in call(None, "/openapi.json")[1]["components"]["schemas"]
    finally:
        running.should_exit = True
        thread.join()
