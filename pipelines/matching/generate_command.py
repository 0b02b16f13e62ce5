"""`heuray matching generate`. It imports what it needs late, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.console import Address, Column, Json, Resume, Seed, Sheet, Workers, emit


def generate(
    out: Annotated[str, typer.Option(help="A new folder for the data set.")],
    trips: Annotated[
        Path | None, typer.Option(help="A trip file of any city. By default, a synthetic city.")
    ] = None,
    zones: Annotated[
        Path | None, typer.Option(help="The taxi zones' shapefile or GeoJSON, for later trips.")
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/06/2015, if in doubt."),
    ] = None,
    stations: Annotated[
        Path | None, typer.Option(help="A table of real stations. By default they are drawn.")
    ] = None,
    roads: Annotated[
        Path | None, typer.Option(help="A folder with a road network's points.csv and edges.csv.")
    ] = None,
    distance: Annotated[
        str | None, typer.Option(help="great-circle (the default), grid, or roads (with --roads).")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="thesis-2, thesis-3, low-charge, batch-50 or batch-500.")
    ] = None,
    count: Annotated[int | None, typer.Option(min=3, help="Instances in all splits.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML config; its matching table is used.")
    ] = None,
    columns: Column = None,
    sheet: Sheet = None,
    resume: Resume = False,
    seed: Seed = 0,
    as_json: Json = False,
    address: Address = None,
    workers: Workers = None,
) -> None:
    """Build training, validation and test instances on Ray, as Parquet shards."""
    from cluster import RaySettings, connect
    from data import InputError, read_settings
    from pipelines.config import RunConfig
    from pipelines.matching import generation
    from pipelines.matching.settings import MatchingSettings
    from pipelines.run_folder import RunFolder, check_folder

    settings = read_settings(config, MatchingSettings, "matching")
    if preset and settings.preset not in (None, preset):
        raise InputError(f"{config} has the preset {settings.preset}, and --preset is {preset}")
    settings = settings.override(
        trips=trips,
        zones=zones,
        day_first=day_first,
        stations=stations,
        roads=roads,
        columns=columns or None,
        sheet=sheet or None,
        preset=preset,
        rules=settings.rules.override(distance=distance),
    )
    if count is not None:
        settings = settings.override(instances=settings.instances.with_total(count))
    check_folder(out, resume)
    prepared = generation.prepare(settings, seed)
    record = RunConfig(seed=seed, stages=("matching",), matching=settings)
    with (
        connect(RaySettings(address=address, workers=workers)) as pool,
        RunFolder.open(out, record, resume) as run,
    ):
        dataset = generation.generate_dataset(prepared, pool, run.path)
    summary = {"folder": run.shown(str(dataset.folder)), **generation.dataset_summary(dataset)}
    emit(summary, as_json, generation.describe_dataset(dataset), f"Data set: {summary['folder']}")
