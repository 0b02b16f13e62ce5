"""What a vehicle may do, and what it costs."""

from typing import Literal

from pydantic import Field

from data import InputError, Settings
from data.roads import Roads


class Rules(Settings):
    cost: Literal["distance", "time", "range-fit"] = "distance"
    """Kilometres driven, minutes driven, or how far a route's length is from the range."""

    distance: Literal["great-circle", "grid", "roads"] = "great-circle"
    """As the crow flies, along a street grid, or by the shortest path on a road network."""

    grid_bearing_deg: float = Field(default=29.0, ge=-90, le=90)
    """How far east of north the grid's avenues run. The default is Manhattan's."""

    speed_kmh: float = Field(default=18.0, gt=0)
    """Turns kilometres into minutes for the `time` cost."""

    charge_threshold_pct: float = Field(default=30.0, ge=0, le=100)
    """Only a vehicle with less charge than this is sent to a station."""

    pickup_limit_km: float | None = Field(default=None, gt=0)
    """The farthest a vehicle may drive to a pickup."""

    @staticmethod
    def needed_roads(roads: Roads | None) -> Roads:
        """The network for the distance `roads`, which cannot do without one."""
        if roads is None:
            raise InputError("the distance `roads` needs a road network; pass --roads")
        return roads
