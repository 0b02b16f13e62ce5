"""No fleet starts from knowledge of the requests to come."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from sim.rides.days.starts import make_fleet
from sim.rides.files import load
from sim.rides.outcome import Outcome
from sim.rides.policies import Nearest
from sim.rides.shifts import all_day

FIRST, SECOND = date(2026, 3, 2), date(2026, 3, 3)


def scattered(day, seed, count=300):
    """Two hours of riders in a region so wide that a vehicle's start decides whom it serves."""
    rng = np.random.default_rng([seed, day.day])
    after = pd.to_timedelta(rng.integers(7 * 3600, 9 * 3600, count), "s")
    frame = pd.DataFrame({"pickup_datetime": pd.Timestamp(day) + after})
    for end in ("pickup", "dropoff"):
        frame[f"{end}_latitude"] = rng.normal(53.38, 0.05, count)
        frame[f"{end}_longitude"] = rng.normal(-1.47, 0.08, count)
    return frame


def test_a_day_serves_about_as_many_alone_as_after_another_day():
    def served_pct(days, seed):
        frame = pd.concat([scattered(each, seed) for each in days])
        day = load(frame, 220).real_day(SECOND, seed)
        return Outcome.of(day, Nearest().play(day)).served_pct

    alone, after = (
        np.mean([served_pct(days, seed) for seed in range(10)])
        for days in ([SECOND], [FIRST, SECOND])
    )
    assert alone == pytest.approx(after, abs=3)


def test_a_vehicles_start_rests_on_the_requests_made_by_then():
    day = load(scattered(FIRST, 0), 220).real_day(FIRST)
    whole, cut = (
        make_fleet(day.city, each, all_day(220)) for each in (day.requests, day.requests[:9])
    )
    is_on_duty = whole.start_s <= day.requests["requested_s"][8]
    assert 0 < is_on_duty.sum() < 220
    assert whole.place[is_on_duty].tolist() == cut.place[is_on_duty].tolist()


@pytest.mark.parametrize("days", [1, 2, 3, 5])
@pytest.mark.parametrize("requests", [None, 500])
def test_no_vehicle_starts_at_a_coming_pickup_on_any_kind_of_day(days, requests):
    dates = [date(2026, 3, 2 + each) for each in range(days)]
    problem = load(pd.concat([scattered(each, 0) for each in dates]), 220, requests=requests)
    splits = ("train", "validation", "test")
    drawn = [problem.day(split, index) for split in splits for index in range(4)]
    for day in (*drawn, *map(problem.real_day, dates)):
        assert not np.isin(day.fleet.place, day.requests["origin"]).any()


def test_for_hire_riders_ask_at_their_request_times_and_pay_their_fares():
    asked = pd.date_range("2026-03-02 08:00", periods=3, freq="30min")
    frame = pd.DataFrame({"request_datetime": asked, "base_passenger_fare": 100})
    frame = frame.assign(
        pickup_datetime=asked + pd.Timedelta(5, "min"), start_lon=-1.47, end_lon=-1.47
    )
    frame = frame.assign(start_lat=[53.38, 53.39, 53.38], end_lat=[53.39, 53.38, 53.39])
    day = load(frame, 1).real_day(FIRST)
    assert (day.requests["requested_s"] / 3600).tolist() == [8, 8.5, 9]
    assert Outcome.of(day, Nearest().play(day)).profit == pytest.approx(298.5, abs=0.1)


def test_a_sole_training_day_is_not_played_with_its_own_forecast():
    dates = [date(2026, 3, 2 + each) for each in range(3)]
    problem = load(pd.concat([scattered(each, 0) for each in dates]), 5)
    assert not np.array_equal(problem.day("train", 0).requests, problem.demand.days[FIRST])
