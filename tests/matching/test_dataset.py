import shutil
from itertools import islice

import numpy as np
import pytest

from data import InputError, random_stream
from data.formats.trips import Trips
from matching import Dataset, Energy, FleetSettings, SplitSizes, generate_instances, split_trips
from matching.datasets.generator import range_km


def points(array):
    """The distinct points of an array, without the zeros that pad it."""
    return set(map(tuple, array.reshape(-1, 2).tolist())) - {(0, 0)}


def test_ranges_follow_capacity_and_consumption():
    ranges = range_km(
        np.array([Energy.ELECTRIC, Energy.FUEL]), np.array([34.0, 14.0]), FleetSettings()
    )
    assert ranges == pytest.approx([100, 97])


def test_every_size_from_three_to_six_occurs(dataset):
    train = dataset.read("train")
    sizes = set(zip(train.vehicle_count, train.request_count, train.station_count, strict=True))
    assert len(train) == 6_000
    assert len(sizes) == 64 and np.min(list(sizes)) == 3 and np.max(list(sizes)) == 6


def test_no_place_is_in_two_splits(dataset):
    places = []
    for split in ("train", "validation", "test"):
        arrays = dataset.read(split).arrays()
        places.append(set().union(*(points(a) for k, a in arrays.items() if k.endswith("point"))))
    assert len(set().union(*places)) == sum(map(len, places)) > 5_000


def test_an_instance_uses_no_trip_twice_even_in_the_smallest_pool(trips):
    fleet = FleetSettings(vehicles=(6, 6), requests=(6, 6), stations=(6, 6))
    instances = generate_instances(trips[:18], 50, fleet, random_stream(0))
    for index in range(50):
        pickups = points(instances.pickup_point[index]) | points(instances.station_point[index])
        dropoffs = points(instances.dropoff_point[index]) | points(instances.vehicle_point[index])
        assert len(pickups) == 12
        assert len(dropoffs) == 12


def test_an_epoch_of_batches_covers_every_shard_once(dataset):
    batches = list(islice(dataset.batches(500, seed=0), 12))
    assert len({matrix.tobytes() for batch in batches for matrix in batch.cost}) == 6_000


@pytest.mark.parametrize("total", [3, 50, 1_000_000])
def test_a_count_is_shared_out_in_full(total):
    assert sum(SplitSizes().with_total(total).by_split().values()) == total


def test_too_few_trips_are_refused(trips):
    with pytest.raises(InputError, match="53 usable trips are too few"):
        split_trips(Trips(trips[:53]), FleetSettings(), 0)


def test_reading_a_few_instances_touches_only_their_shards(dataset, tmp_path):
    copy = Dataset.open(shutil.copytree(dataset.folder, tmp_path / "copy"))
    (copy.folder / "train" / "00002.parquet").unlink()
    assert np.array_equal(
        copy.read("train", 2_600).range_km, dataset.read("train").range_km[:2_600]
    )
    assert len(copy.benchmark("train", 7).matrices) == 7


def test_a_missing_shard_is_named(dataset, tmp_path):
    copy = shutil.copytree(dataset.folder, tmp_path / "copy")
    (copy / "train" / "00001.parquet").unlink()
    with pytest.raises(InputError, match=r"00001\.parquet: this shard is missing"):
        Dataset.open(copy)
