"""A folder of instances: `dataset.json`, and Parquet shards in `train`, `validation` and `test`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from data import InputError, Settings, random_stream, read_document, write_document
from data.shards import read_shard, write_shard
from matching.benchmark import Benchmark
from matching.costs import CostMatrices, cost_matrices
from matching.generator import FleetSettings, generate_instances
from matching.instances import Floats, Instances
from matching.rules import Rules

MANIFEST = "dataset.json"
MANIFEST_FORMAT = ("matching data set", 1)
SHARD_FORMAT = ("matching shard", 1)
HELD_OUT_SHARE = 0.1


class SplitSizes(Settings):
    """Instances in each split."""

    train: int = Field(default=160_000, ge=1)
    validation: int = Field(default=2_000, ge=1)
    test: int = Field(default=1_000, ge=1)
    shard: int = Field(default=10_000, ge=1)
    """Instances in one file, which is all that generating and training hold in memory."""

    def by_split(self) -> dict[str, int]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def with_total(self, total: int) -> Self:
        """Validation and test keep their sizes, up to a tenth of the total each."""
        most = max(1, int(HELD_OUT_SHARE * total))
        validation, test = min(self.validation, most), min(self.test, most)
        return self.override(train=total - validation - test, validation=validation, test=test)


class Shard(NamedTuple):
    split: str
    number: int
    instances: int


class Recipe(Settings):
    """With the trips, all that decides a data set's contents."""

    seed: int
    sizes: SplitSizes
    fleet: FleetSettings
    rules: Rules


@dataclass(frozen=True)
class Dataset:
    folder: Path
    recipe: Recipe
    origin: dict[str, Any]
    """The trips' `source`, whether it is `synthetic`, and the rows read, kept and dropped."""

    @classmethod
    def open(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if not path.is_file():
            raise InputError(f"{folder}: no {MANIFEST}; `heuray matching generate` makes one")
        manifest = read_document(path, *MANIFEST_FORMAT)
        origin = manifest.get("origin")
        if not isinstance(origin, dict) or not {"source", "synthetic"} <= origin.keys():
            raise InputError(f"{path}: the origin of the trips is missing")
        dataset = cls(folder, Recipe.checked(manifest.get("recipe", {}), path), origin)
        for file in map(dataset.path_of, dataset.shards()):
            if not file.is_file():
                raise InputError(f"{file}: this shard is missing")
        return dataset

    @property
    def manifest(self) -> Path:
        return self.folder / MANIFEST

    def write_manifest(self) -> None:
        """Call this last: a folder with no manifest is never taken for a finished data set."""
        content = {"recipe": self.recipe.model_dump(mode="json"), "origin": self.origin}
        write_document(self.manifest, *MANIFEST_FORMAT, content)

    def shards(self, only_split: str | None = None) -> list[Shard]:
        size = self.recipe.sizes.shard
        return [
            Shard(split, number, min(size, total - start))
            for split, total in self.recipe.sizes.by_split().items()
            for number, start in enumerate(range(0, total, size))
            if only_split in (None, split)
        ]

    def path_of(self, shard: Shard) -> Path:
        return self.folder / shard.split / f"{shard.number:05d}.parquet"

    def read(self, split: str) -> Instances:
        """A whole split at once; `batches` streams the training split."""
        parts = [read_shard(self.path_of(shard), *SHARD_FORMAT) for shard in self.shards(split)]
        return Instances(**{name: np.concatenate([p[name] for p in parts]) for name in parts[0]})

    def benchmark(self, split: str) -> Benchmark:
        return Benchmark(self.read(split), self.recipe.rules)

    def batches(self, size: int, seed: int) -> Iterator[CostMatrices]:
        """Shuffled training batches without end, with one shard in memory at a time."""
        shards = self.shards("train")
        for epoch in count():
            random = random_stream(seed, "matching batches", epoch)
            for place in random.permutation(len(shards)):
                instances = Instances(**read_shard(self.path_of(shards[place]), *SHARD_FORMAT))
                matrices = cost_matrices(instances, self.recipe.rules)
                order = random.permutation(len(matrices))
                for start in range(0, max(1, len(order) - size + 1), size):
                    yield matrices[order[start : start + size]]


def split_trips(trips: Floats, fleet: FleetSettings, seed: int) -> dict[str, Floats]:
    """Deal the trips out at random, so that none is in two splits."""
    least = fleet.trips_per_instance
    if len(trips) < 3 * least:
        raise InputError(
            f"{len(trips)} usable trips are too few: training, validation and test need "
            f"{least} each, one for every vehicle, request and station of an instance"
        )
    held_out = max(least, int(HELD_OUT_SHARE * len(trips)))
    shuffled = trips[random_stream(seed, "matching splits").permutation(len(trips))]
    test, validation, train = np.split(shuffled, [held_out, 2 * held_out])
    return {"train": train, "validation": validation, "test": test}


def generate_shard(shard: Shard, dataset: Dataset, trips: Mapping[str, Floats]) -> None:
    """Each shard has its own random stream, so it is the same whichever worker makes it."""
    recipe = dataset.recipe
    random = random_stream(recipe.seed, "matching instances", shard.split, shard.number)
    instances = generate_instances(trips[shard.split], shard.instances, recipe.fleet, random)
    write_shard(dataset.path_of(shard), *SHARD_FORMAT, instances.arrays())
