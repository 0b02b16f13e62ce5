"""Vehicles drive as fast as the file's trips did, unless the user or the roads say otherwise."""

import numpy as np
import pandas as pd
import pytest

from data.formats.trips import cleaning
from pipelines import rides
from sim.rides.files import load


def trips(speed_kmh=27, count=600):
    """Due north, between the three junctions of `roads`, with 30 s to board."""
    random = np.random.default_rng(0)
    start, blocks = random.integers(6 * 3600, 22 * 3600, count), random.integers(1, 3, count)
    pickup = pd.Timestamp("2024-03-04") + pd.to_timedelta(start, "s")
    drive_s = 3600 * 1.3 * 2.224 * blocks / speed_kmh * random.uniform(0.7, 1.3, count)
    return pd.DataFrame(
        {
            "pickup_datetime": pickup,
            "pickup_latitude": 52.5,
            "pickup_longitude": 13.4,
            "dropoff_latitude": 52.5 + 0.02 * blocks,
            "dropoff_longitude": 13.4,
            "dropoff_datetime": pickup + pd.to_timedelta(np.rint(30 + drive_s), "s"),
        }
    )


@pytest.fixture
def roads(tmp_path):
    (tmp_path / "points.csv").write_text("1,52.50,13.4\n2,52.52,13.4\n3,52.54,13.4")
    (tmp_path / "edges.csv").write_text("a,1,2\nb,2,3\nc,3,1")
    return tmp_path


def speed(frame, **options):
    problem = load(frame, 5, **options)
    return problem.city.speed_kmh, problem.speed_source


@pytest.mark.parametrize("on_roads", [False, True])
def test_simulated_rides_last_as_long_as_the_real_ones(on_roads, roads):
    frame = trips()
    played = rides.solve(load(frame, 100, roads if on_roads else None))
    served = played.to_frame().dropna()
    real_s = (frame.dropoff_datetime - frame.pickup_datetime).dt.seconds[served.request]
    assert (served.dropoff_s - served.pickup_s).mean() == pytest.approx(real_s.mean(), rel=0.02)
    speed_kmh = played.problem.city.speed_kmh
    assert speed_kmh == pytest.approx(27 / 1.3 if on_roads else 27, rel=0.02)
    assert f"{speed_kmh:g} km/h (fitted to the trips' drop-off times)" in played.verdict()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_faulty_drop_off_times_move_no_speed_and_lose_no_request(suffix, tmp_path):
    frame, path = trips(), tmp_path / f"trips.{suffix}"
    for first, hours in enumerate([0, -1, 20, np.nan]):
        frame.loc[first::12, "dropoff_datetime"] = frame.pickup_datetime + pd.Timedelta(hours, "h")
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    problem = load(path, 5)
    assert problem.city.speed_kmh == pytest.approx(27, rel=0.02)
    assert sum(map(len, problem.demand.days.values())) == 600


def test_times_that_are_rounded_to_a_quarter_of_an_hour_give_the_same_speed():
    frame = trips(count=5000)
    for column in ("pickup_datetime", "dropoff_datetime"):
        frame[column] = frame[column].dt.round("15min")
    assert speed(frame)[0] == pytest.approx(27, abs=1)


def test_a_test_day_moves_no_speed():
    days = [trips(27), trips(27), trips(12)]
    for number, day in enumerate(days):
        day[["pickup_datetime", "dropoff_datetime"]] += pd.Timedelta(number, "D")
    city = load(pd.concat(days), 5).city
    days[2]["dropoff_datetime"] += pd.Timedelta(5, "min")
    other = load(pd.concat(days), 5).city
    assert (city.speed_kmh, city.pace) == (other.speed_kmh, other.pace)
    assert city.speed_kmh == pytest.approx(27, rel=0.02)


def test_the_test_trips_of_a_single_day_move_no_speed():
    frame = trips()
    problem = load(frame, 5)
    tested = problem.demand.trips("test", *problem.demand.days)["row"]
    frame.loc[tested, "dropoff_datetime"] += pd.Timedelta(5, "min")
    other = load(frame, 5).city
    assert (problem.city.speed_kmh, problem.city.pace) == (other.speed_kmh, other.pace)


@pytest.mark.parametrize("on_roads", [False, True])
def test_rides_in_the_peak_last_as_long_as_they_did(on_roads, roads):
    calm, peak = trips(30, 3000), trips(15, 3000)
    is_peak = calm.pickup_datetime.dt.hour.isin([16, 17])
    frame = calm.mask(is_peak, peak)
    played = rides.solve(load(frame, 300, roads if on_roads else None), "nearest")
    city, requests = played.problem.city, played.day.requests
    real_s = (frame.dropoff_datetime - frame.pickup_datetime).dt.seconds.to_numpy()[requests["row"]]
    ride_s = 30 + city.drive_s(requests["origin"], requests["destination"], requests["requested_s"])
    in_peak = is_peak.to_numpy()[requests["row"]]
    for part in (in_peak, ~in_peak):
        assert ride_s[part].mean() == pytest.approx(real_s[part].mean(), rel=0.03)
    assert city.pace[3] == pytest.approx(city.pace[6], rel=0.1)  # the nearest hour with rides
    assert "km/h by the hour" in played.verdict()


def test_a_large_file_is_sampled(monkeypatch):
    monkeypatch.setattr(cleaning, "TIMED_TRIPS", 250)
    assert speed(trips().astype(str)) == (pytest.approx(27, rel=0.03), "fitted")


def test_times_that_show_no_speed_leave_the_default():
    frame = trips()
    useless = [frame.assign(dropoff_datetime=each) for each in ("", "soon", frame.pickup_datetime)]
    for each in (*useless, frame.drop(columns="dropoff_datetime"), frame[:5], trips(900)):
        assert speed(each) == (18, "default")


@pytest.mark.parametrize("columns", [None, {"dropoff_datetime": "dropoff_datetime"}])
def test_a_stated_speed_wins(columns):
    assert speed(trips(), speed_kmh=18, columns=columns) == (18, "given")


def test_the_roads_own_times_win(roads):
    rows = [["edge", *range(24)], *([edge, *[100] * 24] for edge in "abc")]
    (roads / "edge_times.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    frames = trips(), trips().drop(columns="dropoff_datetime")
    timed, untimed = (rides.solve(load(each, 5, roads)) for each in frames)
    pd.testing.assert_frame_equal(timed.to_frame(), untimed.to_frame())
    assert "km/h" not in timed.verdict()
