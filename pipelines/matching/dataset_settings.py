"""The part of the `[matching]` table that decides a data set."""

from pathlib import Path
from typing import Any, Literal

from pydantic import model_validator

from data import Settings
from data.errors import one_of
from data.formats.roads import ROAD_FILES
from matching import PRESETS, FleetSettings, Rules, SplitSizes


class DatasetSettings(Settings):
    preset: str | None = None
    """A name in `matching.PRESETS`. It fills in the settings that are not given."""

    trips: Path | None = None
    """A trip file. Without one, trips come from the synthetic `city`."""

    city: Literal["districts", "square"] = "districts"
    zones: Path | None = None
    """The map of taxi zones, for trips that have no coordinates."""

    day_first: bool | None = None
    """Whether 01/06/2015 is in June, in a trip file that does not show it."""

    timezone: str | None = None
    """The city's, such as Europe/London, for trips with Unix times or times in UTC."""

    stations: Path | None = None
    roads: Path | None = None
    """A folder with a road network. It makes `roads` the default distance."""

    columns: dict[str, str] | tuple[str, ...] | None = None
    """The titles that the files have for our columns: {ours = "theirs"}, or ["ours=theirs"]."""

    sheet: str | tuple[str, ...] | None = None
    """The sheet to read, of each workbook that has several."""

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
    def _fill_in(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        if values.get("roads"):
            values = _under(values, {"rules": {"distance": "roads"}})
        if isinstance(name := values.get("preset"), str):
            values = _under(values, PRESETS[one_of("preset", PRESETS)(name)])
        return values


def _under(given: Any, defaults: Any) -> Any:
    """`given`, with `defaults` wherever it says nothing."""
    if isinstance(given, Settings):
        given = given.model_dump(exclude_unset=True)
    if not (isinstance(given, dict) and isinstance(defaults, dict)):
        return given
    return defaults | {
        key: _under(value, defaults[key]) if key in defaults else value
        for key, value in given.items()
    }
