"""Shifts, chargers, a user's own policy, and the details that a report gives of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from data import InputError
from pipelines import rides
from pipelines.rides.sizing import smallest

EXAMPLES = Path(__file__).parents[3] / "examples"
TRIPS = EXAMPLES / "files/trips.csv"
ALL = pd.read_csv(TRIPS)
ONE_DAY = ALL[ALL.pickup_datetime.str.startswith("2026-03-02")]
LAT, LON = ALL[["pickup_latitude", "pickup_longitude"]].median()
STATIONS = pd.DataFrame({"station": ["=hub", "edge"], "lat": [LAT, LAT + 0.01], "lon": LON})
QUICK = "--policy", "nearest", "--batch-s", 60


def shifts(*rows):
    return pd.DataFrame(rows, columns=["start", "end", "vehicles", "lat", "lon"][: len(rows[0])])


def played(table, method="rebalance", **options):
    return rides.solve(rides.load(TRIPS, shifts=table, **options), method, day="2026-03-03")


def test_a_shift_of_the_whole_day_is_a_plain_fleet():
    plain = rides.solve(rides.load(TRIPS, 5), day="2026-03-03")
    assert played(shifts(("00:00", "24:00", 5))).summary() == plain.summary()


def test_vehicles_pick_riders_up_only_during_their_shift():
    frame = played(shifts(("7:00", "3 pm", 3), ("18:30", "02:00", 2))).to_frame().dropna()
    by_day, by_night = frame[frame.vehicle < 3], frame[frame.vehicle >= 3]
    assert set(frame.vehicle) == {0, 1, 2, 3, 4}
    assert 7 * 3600 <= by_day.assigned_s.min() < by_day.pickup_s.max() <= 15 * 3600
    assert ((by_night.assigned_s >= 18.5 * 3600) | (by_night.pickup_s <= 2 * 3600)).all()


def test_a_shift_pays_for_its_hours_its_overtime_and_the_drive_back_to_its_depot():
    table = shifts(("08:00", "12:00", 3, LAT + 0.02, LON))
    free, paid = played(table), played(table, cost_per_vehicle_hour=10)
    log = paid.vehicle_log()
    last = log.groupby("vehicle").last()
    assert (last.activity == "to_depot").all()
    assert last.lat.tolist() == pytest.approx([LAT + 0.02] * 3, abs=1e-4)
    hours = (last.end_s / 3600 - 8).sum()
    assert paid.summary()["vehicle_hours"] == pytest.approx(hours) != 12
    assert paid.summary()["profit"] == pytest.approx(free.summary()["profit"] - 10 * hours)
    empty_km = log.km[log.activity != "ride"].sum()
    assert paid.summary()["empty_km"] == pytest.approx(empty_km, abs=0.05)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        (("9", "5", 2), "row 1: the end '5' may be this afternoon"),
        (("25:00", "05:00", 2), "no time of day"),
        (("06:00", "14:00", 0), "0 vehicles in all"),
        (("06:00", "14:00", 2.5), "whole number"),
        (("06:00", "14:00", 2, LAT + 5, LON), "outside the trips' city"),
        (("06:00", "14:00", 2, LAT), "both of the columns"),
    ],
)
def test_a_faulty_shift_is_named(row, words):
    with pytest.raises(InputError, match=words):
        rides.load(TRIPS, shifts=shifts(row))


def test_fleet_sizes_each_shift_so_that_none_can_lose_a_vehicle(command):
    ONE_DAY.to_csv("day.csv", index=False)
    options = "--shifts", EXAMPLES / "files/shifts.csv", "--served-pct", 70, *QUICK
    found = command("fleet", "day.csv", *options)["by_shift"]
    assert min(each["served_pct"] for each in found) >= 70
    problem = rides.load("day.csv", shifts=options[1], batch_s=60)
    for fewer in np.array([each["vehicles"] for each in found]) - np.eye(3, dtype=int):
        summary = rides.solve(problem.with_shift_sizes(fewer), "nearest").summary()
        assert min(each["served_pct"] for each in summary["by_shift"]) < 70


def test_the_stations_figures_agree_with_the_vehicles_log(command):
    STATIONS.assign(power_kw=[22, 7]).to_csv("plugs.csv", index=False)
    options = "--vehicles", 8, "--stations", "plugs.csv", "--range-km", 40
    summary = command("simulate", TRIPS, *options, "--vehicle-log", "v.csv", "--report", "r.html")
    log = pd.read_csv("v.csv").assign(seconds=lambda rows: rows.end_s - rows.start_s)
    assert (log.start_s - log.groupby("vehicle").end_s.shift()).min() > -0.01
    sessions = log[log.activity == "charge"]
    hub, _ = summary["stations"]
    at_hub = sessions[sessions.station == "'=hub"]
    assert hub["sessions"] == len(at_hub) > 0
    assert hub["energy_kwh"] == pytest.approx(22 * at_hub.seconds.sum() / 3600, rel=1e-3)
    queue_s = log.seconds[log.activity == "queue"].sum() / len(sessions)
    assert summary["charging"]["mean_queue_s"] == pytest.approx(queue_s, rel=1e-3) != 0
    with_rider_pct = 100 * log.seconds[log.activity == "ride"].sum() / (8 * 86_400)
    assert summary["utilisation_pct"] == pytest.approx(with_rider_pct)
    assert "Where riders are served" in Path("r.html").read_text()


def test_fleet_finds_the_plugs_that_a_fleet_needs(command):
    ONE_DAY.to_csv("day.csv", index=False)
    STATIONS.assign(power_kw=2, slots=[2, 1]).to_csv("plugs.csv", index=False)
    options = "--vehicles", 20, "--stations", "plugs.csv", "--served-pct", 70, *QUICK
    found = command("fleet", "day.csv", "--find", "plugs", *options)
    problem = rides.load("day.csv", 20, stations="plugs.csv", batch_s=60)
    fewer, enough = (
        rides.solve(problem.with_plugs(plugs), "nearest").summary()["served_pct"]
        for plugs in (found["plugs"] - 1, found["plugs"])
    )
    assert fewer < 70 <= enough == found["served_pct"]


def test_fleet_says_when_patience_decides_its_answer(command):
    options = "--served-pct", 90, "--policy", "nearest", "--requests", 200, "--count", 6
    found = command("fleet", *options, "--patience-s", 200)
    assert found["served_pct"] >= 90
    assert found["with_more_patience"]["vehicles"] < 0.7 * found["vehicles"]
    assert command("fleet", *options, "--patience-s", 3600)["with_more_patience"] is None


@pytest.mark.parametrize("guess", [1, 90, 137, 5000])
def test_the_search_for_a_size_ends_at_the_smallest_from_any_guess(guess):
    assert smallest(lambda size: 100 * size / (size + 137), 50, guess, 0.04, 0.001) == 137


def test_an_area_that_is_left_behind_is_named():
    trips = ALL.copy()
    trips.loc[::10, "pickup_latitude"] += 0.1  # no vehicle that starts at the depot gets there
    table = shifts(("00:00", "24:00", 20, LAT, LON))
    day = rides.solve(rides.load(trips, shifts=table, requests=1500), "nearest")
    areas = day.summary()["by_area"]
    assert sum(each["requests"] for each in areas) == 1500
    assert {each["served_pct"] for each in areas if each["lat"] > LAT + 0.05} == {0}
    assert "0% of riders are served in area" in day.verdict()


def own(tmp_path, text):
    (path := tmp_path / "mine.py").write_text(text)
    return rides.solve(rides.load(TRIPS, 5, batch_s=60), path)


def test_an_own_policy_may_score_all_pairs_at_once_or_one_by_one(tmp_path):
    arrays = "np.where(pair.trip_km > 1.5, np.inf, pair.empty_s)"
    numbers = "np.inf if pair.trip_km > 1.5 else pair.empty_s"
    first, second = (
        own(tmp_path, f"import numpy as np\ndef score(pair): return {each}")
        for each in (arrays, numbers)
    )
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame())
    assert 0 < first.vehicle_log().query("activity == 'ride'").km.max() <= 1.5
    choosy = own(tmp_path, "unserved_score = 60\ndef score(pair): return pair.empty_s")
    to_pickup = choosy.vehicle_log().query("activity == 'to_pickup'")
    assert 0 < (to_pickup.end_s - to_pickup.start_s).max() <= 60


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("def rank(pair): return 0", "does not define a function score"),
        ("def score(pair):\n    return pair.price", "line 2.*price"),
        ("def score(pair): return pair.fare * float('nan')", "NaN for Pair"),
    ],
)
def test_a_fault_in_an_own_policy_is_named(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        own(tmp_path, text)


def test_an_own_policy_is_compared_with_ours(command):
    Path(policy := "short.py").write_text(
        "unserved_score = 1\ndef score(pair): return pair.trip_km"
    )
    options = "--vehicles", 5, "--policy", policy, "--tuning-trials", 1, "--batch-s", 120
    results = {row["method"]: row for row in command("evaluate", TRIPS, *options)["results"]}
    assert results[policy]["long_served_pct"] == 0 < results[policy]["served_pct"]
    assert results[policy]["profit_gain_pct"]["high"] < 0
