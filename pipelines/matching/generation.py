"""Generate a matching data set from trips. Each of its files, or shards, is one task on Ray."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import Pool
from data import Choices, InputError, random_stream, reading, table_source
from data.formats.roads import Roads, read_roads
from data.formats.stations import Stations, read_stations
from data.formats.trips import Trips
from data.formats.zones import read_zones
from matching import Dataset, Recipe, generate_shard, split_trips
from matching.coverage import STATION_REACH_KM, stations_near, trips_on_roads
from matching.pools import TripPool
from matching.synthetic_city import CITIES
from pipelines.console import log, progress
from pipelines.matching.settings import MatchingSettings

SYNTHETIC_TRIPS = 100_000


@dataclass(frozen=True)
class Sources:
    """What a data set is generated from, read and checked."""

    recipe: Recipe
    trips: Mapping[str, TripPool]  # by split
    stations: Stations | None
    roads: Roads | None
    origin: dict[str, Any]  # facts about the input, for the data set's manifest


def read_sources(settings: MatchingSettings, seed: int) -> Sources:
    """Read and check all input. This needs no Ray and writes nothing."""
    # The small files come first, so that a fault in one costs no wait for a month of trips.
    with reading(settings.columns, settings.sheet) as choices:
        roads = _read_roads(settings, choices)
        stations_file = table_source(settings.stations, "stations", choices)
        listed = read_stations(stations_file) if stations_file else None
        source, trips = _read_trips(settings, choices, seed)
    try:
        trips = trips_on_roads(trips, roads) if roads else trips
        splits = split_trips(trips, settings.fleet, seed)
    except InputError as error:
        raise InputError(f"{settings.trips or source}: {error}") from None
    notes = [splits.note] if settings.trips else []
    origin = {"source": source, "synthetic": not settings.trips, "preset": settings.preset}
    origin |= trips.summary() | splits.summary() | {"notes": notes}
    stations = None
    if listed is not None:
        stations = _usable_stations(listed, trips, roads, settings)
        origin |= {"stations_read": len(listed), "stations_kept": len(stations)}
        notes.append(f"{len(stations):,} of {len(listed):,} stations are near the trips.")
    recipe = Recipe(seed=seed, sizes=settings.instances, fleet=settings.fleet, rules=settings.rules)
    return Sources(recipe, splits.pools, stations, roads, origin)


def _read_roads(settings: MatchingSettings, choices: Choices) -> Roads | None:
    roads = read_roads(settings.roads, choices=choices) if settings.roads else None
    if settings.rules.distance == "roads":
        return settings.rules.needed_roads(roads)
    if roads:
        raise InputError(f"the distance {settings.rules.distance} makes no use of `roads`")
    return None


def _read_trips(settings: MatchingSettings, choices: Choices, seed: int) -> tuple[str, Trips]:
    """The trips, and a name for where they come from."""
    from data.formats.trips.reader import read_trips  # imported late, as it is slow to import

    if settings.trips:
        zones = read_zones(settings.zones) if settings.zones else None
        log.info("Reading %s", settings.trips)
        file = table_source(settings.trips, "trips", choices)
        trips = read_trips(file, zones, seed, settings.day_first, timezone=settings.timezone)
        return settings.trips.name, trips
    if settings.zones:
        raise InputError("`zones` places the trips of a file; pass `trips` too")
    points = CITIES[settings.city](SYNTHETIC_TRIPS, random_stream(seed, "city"))
    source = "the synthetic square" if settings.city == "square" else "the synthetic city"
    return source, Trips(points)


def _usable_stations(
    listed: Stations, trips: Trips, roads: Roads | None, settings: MatchingSettings
) -> Stations:
    """The listed stations that are near the trips. There must be enough for any instance."""
    near = stations_near(listed, trips, roads)
    _, most = settings.fleet.stations
    if len(near) < most:
        raise InputError(
            f"{settings.stations}: {len(near)} of {len(listed):,} stations are within "
            f"{STATION_REACH_KM:g} km of where the trips go, and an instance has up to {most}; "
            "lower the key stations in [matching.fleet], or list more"
        )
    return near


def generate_dataset(sources: Sources, pool: Pool, folder: Path) -> Dataset:
    """Write the shards that the folder lacks. One that exists is whole, so a run can resume."""
    dataset = Dataset(folder.absolute(), sources.recipe, sources.origin, sources.roads)
    shards = [shard for shard in dataset.shards() if not dataset.path_of(shard).exists()]
    made = pool.stream(generate_shard, shards, sources.recipe, sources.trips, sources.stations)
    with progress("Generating matching shards", len(shards)) as update:
        for done, (shard, content) in enumerate(zip(shards, made, strict=True), 1):
            dataset.write(shard, content)
            update(done)
    dataset.write_manifest()
    return dataset


def dataset_summary(dataset: Dataset) -> dict[str, object]:
    """The data set's sizes and origin, for JSON."""
    splits = dataset.recipe.sizes.by_split()
    return {"instances": sum(splits.values()), "splits": splits, **dataset.origin}


def describe_dataset(dataset: Dataset) -> str:
    """The same, in a few sentences."""
    origin, sizes = dataset.origin, dataset.recipe.sizes
    made = (
        f"{sizes.train:,} training, {sizes.validation:,} validation and {sizes.test:,} test "
        f"instances from {origin['source']}; no trip is in two splits."
    )
    if origin["synthetic"]:
        trips = "These trips are made up: pass --trips for real ones."
    else:
        dropped = ", ".join(f"{reason}: {rows:,}" for reason, rows in origin["dropped"].items())
        kept = f"{origin['trips_kept']:,} of {origin['trips_read']:,} trips were kept"
        trips = f"{kept} ({dropped})." if dropped else f"{kept}."
    return " ".join([made, trips, *origin.get("notes", [])])
