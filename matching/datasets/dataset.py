"""A folder of instances: `dataset.json`, and Parquet shards in `train`, `validation` and `test`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from data import (
    InputError,
    Settings,
    atomic_write,
    random_stream,
    read_document,
    read_tensors,
    write_document,
    write_tensors,
)
from data.formats.roads import Roads
from data.formats.stations import Stations
from data.storage.shards import read_shard, shard_bytes
from matching.benchmark import Benchmark
from matching.costs import CostMatrices, cost_matrices
from matching.datasets.generator import generate_instances
from matching.datasets.splits import HELD_OUT_SHARE
from matching.fleet_settings import FleetSettings
from matching.instances import Instances
from matching.pools import TripPool
from matching.rules import Rules

MANIFEST = "dataset.json"
MANIFEST_FORMAT = ("matching data set", 1)
SHARD_FORMAT = ("matching shard", 1)
ROADS = "roads.safetensors"
ROADS_FORMAT = ("road network", 1)

# The most vehicles, requests and stations in one shard. It keeps a shard to about 10 MB.
MAX_SHARD_ENTRIES = 200_000


class SplitSizes(Settings):
    """Instances in each split."""

    train: int = Field(default=160_000, ge=1)
    validation: int = Field(default=2_000, ge=1)
    test: int = Field(default=1_000, ge=1)
    shard: int = Field(default=10_000, ge=1)
    """The most instances in one file, which is all that generating and training hold in memory."""

    def by_split(self) -> dict[str, int]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def with_total(self, total: int) -> Self:
        """These sizes, changed so that they add up to `total`.

        Validation and test keep their sizes, up to a tenth of the total each. Training gets the
        rest.
        """
        most = max(1, int(HELD_OUT_SHARE * total))
        validation, test = min(self.validation, most), min(self.test, most)
        return self.override(train=total - validation - test, validation=validation, test=test)


class Shard(NamedTuple):
    """One file of a data set."""

    split: str
    number: int
    instances: int


class Recipe(Settings):
    """The settings that, together with the trips, decide a data set's contents."""

    seed: int
    sizes: SplitSizes
    fleet: FleetSettings
    rules: Rules


@dataclass(frozen=True)
class Dataset:
    """A data set's folder, with what its manifest says. Instances are read only when asked for."""

    folder: Path
    recipe: Recipe
    origin: dict[str, Any]
    """The trips' `source`, whether it is `synthetic`, and the rows read, kept and dropped."""

    roads: Roads | None = None
    carried: Mapping[Shard, bytes] = field(default_factory=dict)
    """The contents of shards that are held in memory; see `portable`."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(f"{folder}: no {MANIFEST}; `heuray matching generate` makes one")
        manifest = read_document(path, *MANIFEST_FORMAT)
        origin = manifest.get("origin")
        if not isinstance(origin, dict) or not {"source", "synthetic"} <= origin.keys():
            raise InputError(f"{path}: the origin of the trips is missing")
        recipe = Recipe.checked(manifest.get("recipe", {}), path)
        roads = None
        if recipe.rules.distance == "roads":
            roads = Roads(**read_tensors(folder / ROADS, *ROADS_FORMAT)[0])
        dataset = cls(folder, recipe, origin, roads)
        for file in map(dataset.path_of, dataset.shards()):
            if not file.is_file():
                raise InputError(f"{file}: this shard is missing")
        return dataset

    @property
    def manifest(self) -> Path:
        return self.folder / MANIFEST

    def write_manifest(self) -> None:
        """Call this last, because a folder with a manifest counts as a finished data set."""
        if self.roads:
            network = {"junction_point": self.roads.junction_point, "streets": self.roads.streets}
            write_tensors(self.folder / ROADS, *ROADS_FORMAT, network, about={})
        content = {"recipe": self.recipe.model_dump(mode="json"), "origin": self.origin}
        write_document(self.manifest, *MANIFEST_FORMAT, content)

    def shards(self, only_split: str | None = None) -> list[Shard]:
        size = min(
            self.recipe.sizes.shard, MAX_SHARD_ENTRIES // self.recipe.fleet.trips_per_instance
        )
        return [
            Shard(split, number, min(size, total - start))
            for split, total in self.recipe.sizes.by_split().items()
            for number, start in enumerate(range(0, total, size))
            if only_split in (None, split)
        ]

    def path_of(self, shard: Shard) -> Path:
        return self.folder / shard.split / f"{shard.number:05d}.parquet"

    def write(self, shard: Shard, content: bytes) -> None:
        with atomic_write(self.path_of(shard)) as draft:
            draft.write_bytes(content)

    def portable(self) -> Self:
        """A copy that holds all that training reads, for workers that cannot see this disk."""
        shards = [*self.shards("train"), *self.shards("validation")]
        return replace(self, carried={shard: self.path_of(shard).read_bytes() for shard in shards})

    def _arrays(self, shard: Shard) -> dict[str, np.ndarray]:
        return read_shard(self.path_of(shard), *SHARD_FORMAT, self.carried.get(shard))

    def read(self, split: str, limit: int | None = None) -> Instances:
        """A whole split at once, or its first `limit` instances; `batches` streams instead."""
        shards = self.shards(split)
        if limit is not None:
            shards = shards[: max(1, math.ceil(limit / shards[0].instances))]
        parts = [self._arrays(shard) for shard in shards]
        arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return Instances(**arrays)[:limit]

    def benchmark(self, split: str, limit: int | None = None) -> Benchmark:
        return Benchmark(self.read(split, limit), self.recipe.rules, self.roads)

    def batches(self, size: int, seed: int) -> Iterator[CostMatrices]:
        """Shuffled training batches without end. Memory holds one shard and one batch."""
        shards = self.shards("train")
        for epoch in count():
            random = random_stream(seed, "matching batches", epoch)
            for place in random.permutation(len(shards)):
                instances = Instances(**self._arrays(shards[place]))
                order = random.permutation(len(instances))
                for start in range(0, max(1, len(order) - size + 1), size):
                    batch = instances[order[start : start + size]]
                    yield cost_matrices(batch, self.recipe.rules, self.roads)


def generate_shard(
    shard: Shard, recipe: Recipe, trips: Mapping[str, TripPool], stations: Stations | None = None
) -> bytes:
    """Generate one shard, and return its file's content.

    Each shard has its own random stream, so it is the same whichever worker makes it.
    """
    random = random_stream(recipe.seed, "matching instances", shard.split, shard.number)
    instances = generate_instances(
        trips[shard.split], shard.instances, recipe.fleet, random, stations
    )
    return shard_bytes(*SHARD_FORMAT, instances.arrays())
