"""How many vehicles, requests and stations an instance has, and what they are like."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from data import Settings

# A cost matrix grows with the square of this.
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
    """Of vehicles, and of stations that are not from a file."""

    # Equations 5.1 and 5.2: capacity over use per kilometre, in kWh and in litres.
    electric_range_km: PositiveFloat = 50 / 0.17
    fuel_range_km: PositiveFloat = 97 / 0.14

    window_min: float = Field(default=5.0, gt=0, le=24 * 60)
    """The time in which an instance's requests are made, unless trips are too sparse for that."""

    @property
    def earlier_trips(self) -> int:
        """The trips at whose ends the vehicles and stations stand."""
        return self.vehicles[1] + self.stations[1]

    @property
    def trips_per_instance(self) -> int:
        return self.requests[1] + self.earlier_trips
