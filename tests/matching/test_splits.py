from itertools import pairwise

import numpy as np
import pytest

from data import random_stream
from data.formats.trips import Trips
from data.formats.trips.reader import read_trips
from matching import FleetSettings, generate_instances, split_trips

FLEET = FleetSettings(vehicles=(6, 6), requests=(6, 6))


def timed_trips(count, span_s):
    """Trips whose points are (time, trip number), so that an instance shows where it came from."""
    random = random_stream(0, "times")
    pickup_s = random.integers(span_s, size=count)
    times_s = np.stack([pickup_s, pickup_s + random.integers(1_200, size=count)], axis=1)
    numbers = np.arange(count).repeat(2).reshape(-1, 2)
    return Trips(np.stack([times_s, numbers], axis=2).astype(float), *times_s.astype(np.uint32).T)


def times_in(pool):
    instances = generate_instances(pool, 500, FLEET, random_stream(0))
    return instances.pickup_point[..., 0], instances.vehicle_point[..., 0]


def test_splits_follow_each_other_in_time_and_share_out_every_trip():
    splits = split_trips(timed_trips(5_000, 36_000), FLEET, 0)
    pickups = [splits.pools[name].points[:, 0] for name in ("train", "validation", "test")]
    assert all(before[:, 0].max() < after[:, 0].min() for before, after in pairwise(pickups))
    assert sorted(np.concatenate(pickups)[:, 1]) == list(range(5_000))


def test_a_dense_file_keeps_the_window():
    splits = split_trips(timed_trips(60_000, 72_000), FLEET, 0)
    requested_s, freed_s = times_in(splits.pools["train"])
    assert np.ptp(requested_s, axis=1).max() < 300
    assert (freed_s.max(axis=1) < requested_s.min(axis=1)).all()
    assert np.median(np.ptp(freed_s, axis=1)) < 300 and "widened" not in splits.note


def test_a_sparse_file_widens_the_window_and_keeps_the_order():
    splits = split_trips(timed_trips(2_000, 30 * 86_400), FLEET, 0)
    requested_s, freed_s = times_in(splits.pools["test"])
    assert 300 < np.median(np.ptp(requested_s, axis=1)) < 6 * 3_600
    assert (freed_s.max(axis=1) < requested_s.min(axis=1)).all()
    assert splits.by == "time" and "widened" in splits.note


def test_a_huge_split_is_thinned_over_its_whole_span(monkeypatch):
    monkeypatch.setattr("matching.datasets.splits.MAX_POOL_TRIPS", 1_500)
    splits = split_trips(timed_trips(5_000, 36_000), FLEET, 0)
    pickup_s = splits.pools["train"].pickup_s
    assert 1_000 < len(pickup_s) <= 1_500 and "thinned" in splits.note
    assert np.ptp(pickup_s) == pytest.approx(0.8 * 36_000, rel=0.03)


def test_no_trip_is_in_an_instance_twice():
    pool = split_trips(timed_trips(2_000, 86_400), FLEET, 0).pools["test"]
    drawn = np.hstack(pool.draw(500, FLEET, random_stream(0)))
    assert all(len(set(row)) == FLEET.trips_per_instance for row in drawn.tolist())


@pytest.mark.parametrize(("count", "span_s"), [(100, 86_400), (5_000, 1)])
def test_a_short_file_is_split_by_trip_and_says_so(count, span_s):
    splits = split_trips(timed_trips(count, span_s), FLEET, 0)
    numbers = np.concatenate([pool.points[:, 0, 1] for pool in splits.pools.values()])
    assert sorted(numbers) == list(range(count))
    assert splits.by == "trip" and "no time window" in splits.note


def test_a_file_of_a_few_short_bursts_still_has_varied_vehicles(public_data):
    splits = split_trips(read_trips(public_data / "nyc_taxi/lonlat/yellow_2015-06.csv"), FLEET, 0)
    assert splits.by == "time"
    for pool in splits.pools.values():
        assert len(np.unique(pool.draw(1_000, FLEET, random_stream(0)).earlier)) > 300


def test_trips_with_no_drop_off_time_are_still_split_by_time(trips):
    pickup_s = np.arange(0, 7 * len(trips), 7, dtype=np.uint32)
    splits = split_trips(Trips(trips, pickup_s), FLEET, 0)
    assert splits.by == "time" and "straight at 18 km/h" in splits.note
    assert splits.pools["train"].pickup_s.max() < splits.pools["test"].pickup_s.min()
