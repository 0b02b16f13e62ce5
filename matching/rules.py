"""What a vehicle may do, and what it costs."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator

from data import InputError, Settings
from data.formats.roads import Roads

# A cost that counts the rider's own trip leaves the long rides unserved when vehicles are few.
OWN_FLEET_DEFAULTS = {"cost": "empty", "reserve_pct": 10.0, "pickup_limit_km": 3.0}


class Rules(Settings):
    """The defaults are those of generated data sets; see `for_own_fleet`."""

    cost: Literal["empty", "distance", "time", "range-fit"] = "distance"
    """Kilometres to the pickup or station; or a route's kilometres, minutes or gap to the range."""

    distance: Literal["great-circle", "grid", "roads"] = "great-circle"
    """As the crow flies, along a street grid, or by the shortest path on a road network."""

    grid_bearing_deg: float = Field(default=29.0, ge=-90, le=90)
    """How far east of north the grid's avenues run. The default is Manhattan's."""

    speed_kmh: float = Field(default=18.0, gt=0)
    """Turns kilometres into minutes for the `time` cost and for pickups."""

    charge_threshold_pct: float = Field(default=30.0, ge=0, le=100)
    """Only a vehicle with less charge than this is sent to a station."""

    pickup_limit_km: float | None = Field(default=None, gt=0)
    """The farthest a vehicle may drive to a pickup."""

    reserve_pct: float = Field(default=0.0, ge=0, lt=100)
    """The charge that a request's route must leave. Only a drive to a station may use it."""

    @field_validator("pickup_limit_km", mode="before")
    @classmethod
    def _inf_is_no_limit(cls, limit_km: object) -> object:
        """Neither TOML nor an option can say None."""
        return None if limit_km == math.inf else limit_km

    def for_own_fleet(self, has_times: bool = False) -> Self:
        """These rules, with what an operator would expect in place of those that were not set."""
        # A list of travel times says which pickups are near enough.
        defaults = OWN_FLEET_DEFAULTS | ({"pickup_limit_km": None} if has_times else {})
        rules = self.checked(defaults | self.model_dump(exclude_unset=True))
        if has_times and rules.cost != "empty":
            raise InputError(
                f"with --times the cost is the minutes to the pickup, not {rules.cost}"
            )
        return rules

    @staticmethod
    def needed_roads(roads: Roads | None) -> Roads:
        """The network for the distance `roads`, which cannot do without one."""
        if roads is None:
            raise InputError("the distance `roads` needs a road network; pass --roads")
        return roads
