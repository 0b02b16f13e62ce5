"""The part of the `[matching]` table that decides a data set."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import model_validator

from data import Settings
from data.errors import one_of
from data.formats.roads import ROAD_FILES
from data.settings import Option
from data.tables.settings import ColumnsSetting, SheetSetting
from matching import PRESETS, FleetSettings, Rules, SplitSizes


class DatasetSettings(Settings):
    trips: Annotated[
        Path | None, Option("A trip file of any city. By default, a synthetic city.")
    ] = None
    city: Literal["districts", "square"] = "districts"
    """The synthetic city that the trips come from, if there is no trip file."""

    zones: Annotated[
        Path | None, Option("The taxi zones' shapefile or GeoJSON, for trips with no coordinates.")
    ] = None
    day_first: Annotated[
        bool | None,
        Option("How to read 01/06/2015, if the trips do not show it.", "--day-first/--month-first"),
    ] = None
    timezone: Annotated[
        str | None, Option("The city's, such as Europe/London, for Unix times or times in UTC.")
    ] = None
    stations: Annotated[
        Path | None, Option("A table of real stations. By default they are drawn.")
    ] = None
    roads: Annotated[
        Path | None,
        Option("A folder with a road network's points.csv and edges.csv, to measure distances on."),
    ] = None
    preset: Annotated[
        str | None, Option(f"Fills in the settings that are not given: {', '.join(PRESETS)}.")
    ] = None

    columns: ColumnsSetting = None
    sheet: SheetSetting = None

    instances: SplitSizes = SplitSizes()
    fleet: FleetSettings = FleetSettings()
    rules: Rules = Rules()

    @property
    def inputs(self) -> list[Path]:
        """The files that are read."""
        roads = [self.roads / name for name in ROAD_FILES] if self.roads else []
        return [file for file in (self.trips, self.zones, self.stations, *roads) if file]

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, values: object) -> object:
        """A road network makes `roads` the default distance, and a preset gives other defaults."""
        if not isinstance(values, dict):
            return values
        preset = values.get("preset")
        if values.get("roads"):
            values = _with_defaults(values, {"rules": {"distance": "roads"}})
        if isinstance(preset, str):
            values = _with_defaults(values, PRESETS[one_of("preset", PRESETS)(preset)])
        return values


def _with_defaults(given: object, defaults: object) -> object:
    """Merge two nested tables of settings. Where both have a value, the given one wins."""
    if isinstance(given, Settings):
        given = given.model_dump(exclude_unset=True)
    if not (isinstance(given, dict) and isinstance(defaults, dict)):
        return given
    merged = dict(defaults)
    for key, value in given.items():
        merged[key] = _with_defaults(value, defaults[key]) if key in defaults else value
    return merged
