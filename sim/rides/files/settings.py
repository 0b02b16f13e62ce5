"""The settings with which a problem is loaded.

Each is declared once, here or in `model`. Its field is the keyword argument of `load`, the key in a
config's `[rides]` table, and the option of the commands.
"""

from pathlib import Path
from typing import Annotated, Self

from pydantic import model_validator

from data.settings import Option
from sim.rides.city import SPEED_KMH
from sim.rides.model import MAX_REQUESTS, MAX_VEHICLES, Battery, Rules, RuleSettings


class LoadSettings(Battery, RuleSettings):
    """All but the tables of trips, stations and shifts, which Python may pass as DataFrames."""

    vehicles: Annotated[int | None, Option("The size of a fleet that is on duty all day.")] = None
    roads: Annotated[
        Path | None, Option("A folder with a road network's points.csv and edges.csv.")
    ] = None
    requests: Annotated[
        int | None, Option("Play days of this many requests, drawn from the trips.")
    ] = None
    speed_kmh: Annotated[
        float | None,
        Option(
            "The speed wherever the roads give no times. By default it is fitted to the trips' "
            f"drop-off times, and is {SPEED_KMH:g} without them.",
            panel="Rules",
        ),
    ] = None
    zones: Annotated[
        Path | None, Option("The map of taxi zones, for trips that have no coordinates.")
    ] = None
    day_first: Annotated[
        bool | None,
        Option(
            "Whether 01/06/2015 is in June, where the trips do not show it.",
            "--day-first/--month-first",
        ),
    ] = None
    timezone: Annotated[
        str | None,
        Option("The city's time zone, such as Europe/London, for Unix times or times in UTC."),
    ] = None

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        vehicles, requests = self.vehicles, self.requests
        if vehicles is not None and not 1 <= vehicles <= MAX_VEHICLES:
            raise ValueError(f"`vehicles` must be from 1 to {MAX_VEHICLES:,}, not {vehicles:,}")
        if requests is not None and not 1 <= requests <= MAX_REQUESTS:
            raise ValueError(
                f"`requests` must be from 1 to {MAX_REQUESTS:,} a day, not {requests:,}"
            )
        return self

    @property
    def rules(self) -> Rules:
        return Rules(**self.model_dump(include=set(RuleSettings.model_fields)))

    @property
    def battery(self) -> Battery:
        return Battery(**self.model_dump(include=set(Battery.model_fields)))
