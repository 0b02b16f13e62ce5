import shutil

import numpy as np
import pytest

from cluster import Pool
from data import InputError
from matching import PRESETS, Dataset
from pipelines.matching.generation import describe_dataset, generate_dataset, read_sources
from pipelines.matching.settings import MatchingSettings

JUNE = "nyc_taxi/lonlat/yellow_2015-06.csv"


def generate(folder, test=200, pool=None, **table):
    sizes = {"instances": {"train": 2, "validation": 2, "test": test}}
    generate_dataset(
        read_sources(MatchingSettings.checked(table | sizes), 0), pool or Pool(), folder
    )
    return Dataset.open(folder)


@pytest.mark.parametrize(
    ("preset", "vehicles"),
    [("thesis-2", 6), ("thesis-3", 6), ("low-charge", 6), ("batch-50", 50), ("batch-500", 500)],
)
def test_each_preset_gives_instances_that_can_be_solved(tmp_path, preset, vehicles):
    benchmark = generate(tmp_path, test=3, preset=preset).benchmark("test")
    assert benchmark.matrices.cost.shape[:2] == (3, vehicles)
    assert benchmark.optimum.feasible.all() and benchmark.optimum.served.all()


@pytest.mark.parametrize("city", ["synthetic", "real"])
def test_low_charge_puts_a_fifth_of_pairs_out_of_range(tmp_path, city, request):
    trips = request.getfixturevalue("public_data") / JUNE if city == "real" else None
    benchmark = generate(tmp_path, preset="low-charge", trips=trips).benchmark("test")
    matrices, instances = benchmark.matrices, benchmark.instances
    in_range = np.isfinite(matrices.cost[:, :, : matrices.request_columns]).sum()
    assert 0.5 < in_range / (instances.vehicle_count * instances.request_count).sum() <= 0.8


def test_shards_of_large_instances_hold_fewer(tmp_path):
    for preset in PRESETS:
        recipe = read_sources(MatchingSettings(preset=preset), 0).recipe
        most = max(shard.instances for shard in Dataset(tmp_path, recipe, {}).shards())
        assert 100_000 < most * recipe.fleet.trips_per_instance <= 200_000


def test_given_settings_win_over_a_preset():
    settings = MatchingSettings.checked({"fleet": {"requests": [9, 9]}}).override(preset="batch-50")
    assert (settings.fleet.vehicles, settings.fleet.requests) == ((50, 50), (9, 9))
    assert MatchingSettings.checked(settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"preset": "batch50"}, "did you mean 'batch-50'"),
        ({"rules": {"distance": "roads"}}, "pass `roads`"),
        ({"zones": "taxi_zones.shp"}, "pass `trips`"),
        ({"fleet": {"vehicles": [3, 50_000]}}, "2000"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        generate(tmp_path, **table)


def test_stations_far_from_the_trips_are_left_out(tmp_path):
    path = tmp_path / "stations.csv"
    path.write_text("station,lat,lon,slots\nMidtown,40.75,-73.98,2\nAlbany,42.65,-73.75,9")
    with pytest.raises(InputError, match="1 of 2 stations are within 1 km"):
        generate(tmp_path / "set", stations=path)
    dataset = generate(tmp_path / "set", stations=path, fleet={"stations": [1, 1], "slots": [1, 5]})
    instances = dataset.read("test")
    assert (instances.station_point == [40.75, -73.98]).all()
    assert set(instances.slots.flat) == {1, 2}


def test_a_data_set_on_roads_opens_from_its_own_folder(public_data, tmp_path, pool):
    roads = shutil.copytree(public_data / "nyc_taxi/manhattan_graph", tmp_path / "roads")
    roads.chmod(0o700)
    [stations] = (public_data / "nyc_taxi/stations").iterdir()
    table = {"test": 20, "trips": public_data / JUNE, "roads": roads, "stations": stations}
    here, on_ray = generate(tmp_path / "a", **table), generate(tmp_path / "b", pool=pool, **table)
    for shard in here.shards():
        assert here.path_of(shard).read_bytes() == on_ray.path_of(shard).read_bytes()
    shutil.rmtree(roads)
    dataset = Dataset.open(here.folder.rename(tmp_path / "moved"))
    assert dataset.recipe.rules.distance == "roads"
    assert dataset.benchmark("test").optimum.served.all()
    assert np.isfinite(next(dataset.batches(2, seed=0)).cost).any()
    assert "off the road network" in describe_dataset(dataset)


@pytest.mark.slow
def test_a_hundred_trips_with_zones_from_the_command_line(public_data, tmp_path, heuray):
    folder = public_data / "nyc_taxi"
    command = ["matching", "generate", "--trips", f"{folder}/zone_id/fhv_2021-06_head.csv"]
    command += ["--preset=low-charge", "--distance=grid", "--count=30", f"--out={tmp_path}/set"]
    assert "pass --zones" in heuray(*command, expect=2).stderr
    assert not (tmp_path / "set").exists()
    made = heuray(*command, f"--zones={folder}/zones/taxi_zones.shp", "--json").json
    assert (made["instances"], made["trips_read"], made["split_by"]) == (30, 100, "trip")
    recipe = Dataset.open(tmp_path / "set").recipe
    assert (recipe.rules.distance, recipe.fleet.charge_pct) == ("grid", (0, 8))
