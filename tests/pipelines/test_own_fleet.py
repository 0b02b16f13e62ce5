from math import inf

import numpy as np
import pytest

from data import InputError
from data.formats.trips.reader import read_trips
from matching import Plans, Rules, validate
from matching.distances import great_circle_km
from pipelines import matching

AT_THE_KERB = "airport,40.758,-73.985,40.644,-73.782\n"


@pytest.fixture
def load(tmp_path):
    def load_rows(vehicles, requests, **options):
        (tmp_path / "v.csv").write_text(f"vehicle,lat,lon,charge_pct\n{vehicles}")
        (tmp_path / "r.csv").write_text(f"id,start_lat,start_lng,end_lat,end_lng\n{requests}")
        return matching.load(vehicles=tmp_path / "v.csv", requests=tmp_path / "r.csv", **options)

    return load_rows


def served(problem):
    lines = matching.solve(problem).lines
    return {line["request"]: line["vehicle"] for line in lines if line["action"] == "serve"}


def test_a_long_ride_at_the_kerb_comes_before_a_hop_down_the_road(load, tmp_path):
    (tmp_path / "s.csv").write_text("station,lat,lon\nS,40.77,-73.985\n")
    files = "V,40.758,-73.985,90", AT_THE_KERB + "hop,40.768,-73.985,40.77,-73.985"
    assert served(load(*files, stations=tmp_path / "s.csv")) == {"airport": "V"}
    assert served(load(*files, cost="distance")) == {"hop": "V"}


@pytest.mark.parametrize(("charge_pct", "taker"), [(1, "full"), (17, "full"), (18, "near")])
def test_a_ride_must_leave_the_reserve(load, charge_pct, taker):
    """The ride is 21.3 km, which is 7.2% of a full range."""
    problem = load(f"near,40.758,-73.985,{charge_pct}\nfull,40.762,-73.985,95", AT_THE_KERB)
    assert served(problem) == {"airport": taker}
    by_near = Plans(request=np.array([[0, -1]]), station=np.array([[-1, -1]]))
    assert validate(problem.fleet.instance, problem.rules, by_near).feasible == (taker == "near")


def test_a_far_pickup_needs_the_limit_lifted_and_shows_its_minutes(load, tmp_path):
    files = "V,40.858,-73.985,90", AT_THE_KERB
    assert "11.12 km away" in matching.solve(load(*files)).summary()["unserved"]["airport"]
    (tmp_path / "far.toml").write_text("[matching.rules]\npickup_limit_km = inf")
    for options in ({"pickup_limit_km": inf}, {"config": tmp_path / "far.toml"}):
        [line] = matching.solve(load(*files, **options)).lines
        assert (line["pickup_km"], line["pickup_min"]) == (11.12, 37.1)


def test_a_point_far_off_the_roads_is_refused(load, tmp_path):
    (tmp_path / "points.csv").write_text("1,40.758,-73.985\n2,40.768,-73.985")
    (tmp_path / "edges.csv").write_text("1,1,2\n2,2,1")
    vehicle = "V,40.758,-73.985,90"
    assert served(load(vehicle, "hop,40.768,-73.985,40.758,-73.985", roads=tmp_path))
    with pytest.raises(InputError, match=r"r\.csv, row 2: dropoff_lat .* 21.3 km from the road"):
        load(vehicle, AT_THE_KERB, roads=tmp_path)


def test_data_sets_keep_their_rules():
    assert (Rules().cost, Rules().reserve_pct, Rules().pickup_limit_km) == ("distance", 0, None)


def test_long_real_rides_are_served_as_often_as_short_ones(load, public_data):
    points = read_trips(public_data / "nyc_taxi/lonlat/yellow_2015-06.csv").points
    charges = np.random.default_rng(0).integers(1, 101, 200)
    vehicles = [f"{n},{a},{b},{charges[n]}" for n, (a, b) in enumerate(points[300:500, 1])]
    requests = [",".join(map(str, [n, *trip.ravel()])) for n, trip in enumerate(points[:300])]
    plan = served(load("\n".join(vehicles), "\n".join(requests)))
    is_served = np.array([str(n) in plan for n in range(300)])
    ride_km = great_circle_km(points[:300, 0], points[:300, 1])
    assert is_served[ride_km > 5].mean() > 0.9 * is_served[ride_km < 2].mean() > 0.5
    assert charges[list(map(int, plan.values()))].min() > 10
