"""What a vehicle may do, and what it costs."""

import math
from typing import Literal, Self

from pydantic import Field, field_validator

from data import InputError, Settings
from data.formats.roads import Roads

# A user's fleet pays only for driving empty. A cost that included the rider's own trip would leave
# the long rides unserved whenever vehicles are few.
OWN_FLEET_DEFAULTS = {"cost": "empty", "reserve_pct": 10.0, "pickup_limit_km": 3.0}


class Rules(Settings):
    """The constraints and the cost of a fleet's plan.

    The defaults are those of generated data sets. `for_own_fleet` gives those for a user's fleet.
    """

    cost: Literal["empty", "distance", "time", "range-fit"] = "distance"
    """What a pair costs. `empty` is the kilometres to the pickup or station. `distance` and `time`
    are the kilometres and minutes of the whole route, and `range-fit` is the range left after it.
    """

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
        """Users write inf for no limit, because neither TOML nor an option can say None."""
        return None if limit_km == math.inf else limit_km

    def for_own_fleet(self, has_times: bool = False) -> Self:
        """These rules, with `OWN_FLEET_DEFAULTS` for those that the user did not set."""
        defaults = dict(OWN_FLEET_DEFAULTS)
        if has_times:  # the list of travel times says which pickups are near enough
            defaults["pickup_limit_km"] = None
        rules = self.checked(defaults | self.model_dump(exclude_unset=True))
        if has_times and rules.cost != "empty":
            raise InputError(
                f"with `times` the cost is the minutes to the pickup, not {rules.cost}"
            )
        return rules

    @staticmethod
    def needed_roads(roads: Roads | None) -> Roads:
        """Return the road network, or raise an error that asks for one if there is none."""
        if roads is None:
            raise InputError("the distance 'roads' needs a road network; pass `roads`")
        return roads
