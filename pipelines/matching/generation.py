"""From trips to a data set, one shard per Ray task."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cluster import Pool
from data import InputError, random_stream
from data.trips import Trips, read_trips
from matching import Dataset, Recipe, generate_shard, split_trips, synthetic_trips
from pipelines.console import progress
from pipelines.matching.settings import MatchingSettings

SYNTHETIC_TRIPS = 100_000


@dataclass(frozen=True)
class Prepared:
    """Input that has been read and checked."""

    settings: MatchingSettings
    recipe: Recipe
    trips: dict[str, np.ndarray]  # by split
    origin: dict[str, Any]


def prepare(settings: MatchingSettings, seed: int) -> Prepared:
    """Read and check all input. This needs no Ray and writes nothing."""
    if settings.trips is None:
        source = "the synthetic city"
        trips = Trips(synthetic_trips(SYNTHETIC_TRIPS, random_stream(seed, "city")), dropped={})
    else:
        source, trips = settings.trips.name, read_trips(settings.trips)
    try:
        by_split = split_trips(trips.points, settings.fleet, seed)
    except InputError as error:
        raise InputError(f"{settings.trips or source}: {error}") from None
    recipe = Recipe(seed=seed, sizes=settings.instances, fleet=settings.fleet, rules=settings.rules)
    origin = {"source": source, "synthetic": settings.trips is None, **trips.summary()}
    return Prepared(settings, recipe, by_split, origin)


def generate_dataset(prepared: Prepared, pool: Pool, folder: Path) -> Dataset:
    dataset = Dataset(folder.absolute(), prepared.recipe, prepared.origin)
    shards = dataset.shards()
    with progress("Generating matching shards", len(shards)) as update:
        for done, _ in enumerate(pool.stream(generate_shard, shards, dataset, prepared.trips), 1):
            update(done)
    dataset.write_manifest()
    return dataset


def dataset_summary(dataset: Dataset) -> dict[str, Any]:
    splits = dataset.recipe.sizes.by_split()
    return {"instances": sum(splits.values()), "splits": splits, **dataset.origin}


def describe_dataset(dataset: Dataset) -> str:
    origin, sizes = dataset.origin, dataset.recipe.sizes
    text = (
        f"{sizes.train:,} training, {sizes.validation:,} validation and {sizes.test:,} test "
        f"instances from {origin['source']}; no trip is in two splits."
    )
    if origin["synthetic"]:
        return f"{text} These trips are made up: pass --trips for real ones."
    dropped = ", ".join(f"{reason}: {rows:,}" for reason, rows in origin["dropped"].items())
    kept = f"{origin['trips_kept']:,} of {origin['trips_read']:,} trips were kept"
    return f"{text} {kept}{f' ({dropped})' if dropped else ''}."
