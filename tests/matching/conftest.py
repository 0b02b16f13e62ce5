import pytest

from data import random_stream
from data.formats.trips import Trips
from matching import (
    Dataset,
    FleetSettings,
    Recipe,
    Rules,
    SplitSizes,
    generate_instances,
    generate_shard,
    split_trips,
    synthetic_trips,
)


@pytest.fixture(scope="session")
def trips():
    return synthetic_trips(5_000, random_stream(0, "trips"))


@pytest.fixture(scope="session")
def tight_instances(trips):
    """Little charge and stations of several slots, so that every constraint binds somewhere."""
    fleet = FleetSettings(charge_pct=(0, 6), slots=(1, 2), stations=(1, 3))
    return generate_instances(trips, 300, fleet, random_stream(0, "tight"))


@pytest.fixture(scope="session")
def dataset(trips, tmp_path_factory):
    sizes = SplitSizes(train=6_000, validation=300, test=500, shard=2_500)
    recipe = Recipe(seed=0, sizes=sizes, fleet=FleetSettings(), rules=Rules())
    made = Dataset(tmp_path_factory.mktemp("set"), recipe, {"source": "test", "synthetic": True})
    for shard in made.shards():
        made.write(
            shard, generate_shard(shard, recipe, split_trips(Trips(trips), recipe.fleet, 0).pools)
        )
    made.write_manifest()
    return made
