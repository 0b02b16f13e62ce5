"""Options that the rides commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pipelines.options import Reading, Roads


def _in(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel)


Vehicles = Annotated[int | None, typer.Option(help="The size of the fleet.")]
PolicyName = Annotated[
    str, typer.Option(help="nearest, rebalance, greedy, priced, pgn, or a trained file.")
]
TestDays = Annotated[
    int | None,
    typer.Option("--count", min=2, help="Test days, where days are drawn; 6 by default."),
]


class City(Reading):
    trips: Annotated[
        Path | None, typer.Argument(help="A trip file of any city. By default, a synthetic city.")
    ] = None
    roads: Roads = None
    requests: Annotated[
        int | None, typer.Option(help="Play days of this many requests, drawn from the trips.")
    ] = None
    zones: Annotated[
        Path | None, typer.Option(help="The taxi zones' map, for trips with no coordinates.")
    ] = None
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/06/2015, if in doubt."),
    ] = None
    timezone: Annotated[
        str | None, typer.Option(help="Such as Europe/London, for Unix times or times in UTC.")
    ] = None
    batch_s: Annotated[float | None, _in("Rules", "Between two matchings; 30 by default.")] = None
    patience_s: Annotated[float | None, _in("Rules", "The longest wait; 300 by default.")] = None
    cost_per_km: Annotated[float | None, _in("Rules", "Of all driving; 0.3 by default.")] = None
    speed_kmh: Annotated[
        float | None,
        _in("Rules", "Where roads give no times; by default from drop-off times, or 18."),
    ] = None
    stations: Annotated[
        Path | None, _in("Batteries", "Chargers: lat, lon, slots, power_kw. Else no batteries.")
    ] = None
    range_km: Annotated[float | None, _in("Batteries", "When full; 200 by default.")] = None
    reserve: Annotated[
        float | None, _in("Batteries", "The share that is never used; 0.1 by default.")
    ] = None
    charge_km_per_h: Annotated[
        float | None, _in("Batteries", "What every plug adds; by default by its power, or 250.")
    ] = None
    kwh_per_km: Annotated[
        float | None, _in("Batteries", "Turns a plug's power into range; 0.2 by default.")
    ] = None
