"""Trip files become days, and nothing that a policy expects of a day comes from that day."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from data import InputError
from sim.rides.days.demand import SPLITS
from sim.rides.files import load
from sim.rides.model import count_requests

MONDAY = date(2024, 3, 4)


def trips(days, each=400, seed=0):
    """In Berlin, in no order, with no fare or drop-off time."""
    random, count = np.random.default_rng(seed), days * each
    time_s = 86_400 * (np.arange(count) % days) + random.integers(6 * 3600, 22 * 3600, count)
    frame = pd.DataFrame({"pickup_datetime": pd.Timestamp(MONDAY) + pd.to_timedelta(time_s, "s")})
    for end in ("pickup", "dropoff"):
        frame[f"{end}_latitude"] = random.normal(52.52, 0.01, count)
        frame[f"{end}_longitude"] = random.normal(13.40, 0.015, count)
    return frame


def rows_behind(problem, split):
    return {row for index in range(6) for row in problem.day(split, index).requests["row"]}


def test_a_file_is_split_by_day_and_each_request_keeps_its_row_and_time(tmp_path):
    (frame := trips(3)).to_csv(tmp_path / "trips.csv", index=False)
    problem = load(tmp_path / "trips.csv", 5)
    assert [day.day for day in problem.demand.days] == [4, 5, 6]
    requests = problem.real_day(date(2024, 3, 5)).requests
    asked = frame.pickup_datetime[requests["row"]] - pd.Timestamp("2024-03-05")
    assert asked.dt.total_seconds().tolist() == requests["requested_s"].tolist()
    assert len(requests) == 400
    np.testing.assert_array_equal(load(frame, 5).real_day(date(2024, 3, 5)).requests, requests)


def test_a_fare_is_the_files_where_it_has_one_and_a_trip_needs_no_drop_off_time():
    frame = trips(1).assign(fare_amount=[np.nan, 7.5] * 200, dropoff_datetime="")
    requests = load(frame, 5).real_day(MONDAY).requests
    given = requests["row"] % 2 == 1
    assert (len(requests), set(requests["fare"][given])) == (400, {7.5})
    km = requests["km"][~given]
    assert requests["fare"][~given] == pytest.approx(2.02 + (1.14 + 0.37 * 60 / 18) * km, abs=0.01)


@pytest.mark.parametrize("days", [1, 2, 3, 7, 14])
def test_the_splits_share_no_trip(days):
    problem = load(trips(days), 5, requests=3000)
    train, validation, test = (rows_behind(problem, split) for split in SPLITS)
    assert not (train & validation or train & test or validation & test)
    assert min(map(len, (train, validation, test))) >= 80


def test_a_week_holds_out_weekdays_and_plays_them_as_they_were():
    problem = load(trips(7), 5)
    assert [[day.day for day in problem.demand.dates[s]] for s in SPLITS[1:]] == [[7], [8]]
    friday = problem.demand.days[date(2024, 3, 8)]
    np.testing.assert_array_equal(problem.day("test", 0).requests, friday)


def test_a_few_trips_past_midnight_are_no_second_day_to_learn_from():
    frame = trips(1)
    frame.loc[:4, "pickup_datetime"] = pd.Timestamp("2024-03-05 00:01")
    demand = load(frame, 5).demand
    assert (len(demand.days), demand.whole_days) == (2, [MONDAY])
    assert demand.real(MONDAY).expected is None


def test_a_real_day_is_forecast_from_the_others_alone():
    frame = trips(3)
    last = frame.pickup_datetime.dt.day == 6
    problems = load(frame, 5), load(frame[~last | (frame.pickup_datetime.dt.hour < 14)], 5)
    whole, cut = (each.real_day(date(2024, 3, 6)).expected.sum(axis=1) for each in problems)
    assert whole == pytest.approx(cut)
    assert whole.sum() == pytest.approx(400)


def test_a_drawn_day_has_the_volume_and_the_samples_rhythm_and_repeats():
    problem = load(trips(1, 5000), 5, requests=50_000)
    day = problem.day("train", 3, seed=1)
    np.testing.assert_array_equal(day.requests, problem.day("train", 3, seed=1).requests)
    assert not np.array_equal(day.requests, problem.day("train", 3, seed=2).requests)
    assert (len(day.requests), round(day.expected.sum())) == (50_000, 50_000)
    counts = count_requests(day.city, day.requests)
    assert counts[:22].sum() == 0  # before half past five
    assert np.corrcoef(counts.ravel(), day.expected.ravel())[0, 1] > 0.9


def test_the_synthetic_city_rides_to_work_and_home_again():
    day = load(vehicles=5).day("test", 0)
    hour = day.requests["requested_s"] // 3600
    start, end = (day.city.metres(day.requests[each]) for each in ("origin", "destination"))
    northwards_m = (end - start)[:, 1]
    assert northwards_m[hour == 8].mean() < -1000 < 1000 < northwards_m[hour == 17].mean()
    assert (hour == 18).sum() > 5 * (hour == 4).sum()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"vehicles": 0}, "`vehicles` must be from 1"),
        ({"vehicles": 100_001}, "to 100,000"),
        ({"requests": 5_000_001}, "to 5,000,000"),
        ({"trips": trips(1).drop(columns="pickup_datetime")}, "have no times"),
        ({"trips": trips(1).assign(pickup_datetime="2024-03-04")}, "dates with no times"),
        ({"trips": trips(401, 2)}, "401 days; the limit is 400"),
        ({"range_km": 100}, "no battery unless `stations`"),
        ({"stations": pd.DataFrame({"station": ["a"], "lat": [48.1], "lon": [11.6]})}, "city"),
    ],
)
def test_bad_input_is_refused_with_its_cause(change, words):
    with pytest.raises(InputError, match=words):
        load(**{"trips": trips(1), "vehicles": 5} | change)
