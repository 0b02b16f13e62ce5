"""What a vehicle may do, and what it costs."""

from typing import Literal

from pydantic import Field

from data import Settings


class Rules(Settings):
    cost: Literal["distance", "time", "range-fit"] = "distance"
    """Kilometres driven, minutes driven, or how far a route's length is from the range."""

    speed_kmh: float = Field(default=18.0, gt=0)
    """Turns kilometres into minutes for the `time` cost."""

    charge_threshold_pct: float = Field(default=30.0, ge=0, le=100)
    """Only a vehicle with less charge than this is sent to a station."""

    pickup_limit_km: float | None = Field(default=None, gt=0)
    """The farthest a vehicle may drive to a pickup."""
