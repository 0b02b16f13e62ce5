"""How many vehicles, requests and stations an instance has, and what they are like."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from data import Settings

# The most vehicles, requests or stations in an instance. A cost matrix grows with its square.
MAX_COUNT = 2_000


def _in_order(bounds: tuple[int, int]) -> tuple[int, int]:
    if bounds[0] > bounds[1]:
        raise ValueError("give the least value first, then the greatest")
    return bounds


_Count = Annotated[int, Field(ge=1, le=MAX_COUNT)]
_Percent = Annotated[int, Field(ge=0, le=100)]
Counts = Annotated[tuple[_Count, _Count], AfterValidator(_in_order)]
Percents = Annotated[tuple[_Percent, _Percent], AfterValidator(_in_order)]


class FleetSettings(Settings):
    """Each pair is the least and the greatest value of a uniform draw of whole numbers."""

    vehicles: Counts = (3, 6)
    requests: Counts = (3, 6)
    stations: Counts = (3, 6)
    slots: Counts = (1, 1)
    """Free slots at a station. A real station never has more than its file gives it."""

    charge_pct: Percents = (0, 100)
    electric_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the vehicles, and of the stations that are not from a file, that is electric."""

    # A full range is the capacity over the use per kilometre, in kWh or in litres (the thesis's
    # equations 5.1 and 5.2).
    electric_range_km: PositiveFloat = 50 / 0.17
    fuel_range_km: PositiveFloat = 97 / 0.14

    window_min: float = Field(default=5.0, gt=0, le=24 * 60)
    """The time in which an instance's requests are made, unless trips are too sparse for that."""

    @property
    def earlier_trips(self) -> int:
        """How many trips an instance needs to place its vehicles and stations, at one trip each."""
        return self.vehicles[1] + self.stations[1]

    @property
    def trips_per_instance(self) -> int:
        return self.requests[1] + self.earlier_trips
