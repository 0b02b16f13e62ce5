"""A day of ride-hailing as records: what is given, and what a played day leaves behind.

Times are seconds since the day's midnight. A place is a whole number that `City.places` gives.
"""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from data import InputError
from data.settings import Settings, Share
from sim.rides.city import City

DAY_S = 86_400
FORECAST_STEP_S = 900
MAX_VEHICLES = 100_000
MAX_REQUESTS = 5_000_000  # in one day
BASE_FARE, FARE_PER_KM, FARE_PER_MINUTE = 2.02, 1.14, 0.37  # fits New York in 2016
LONG_SHARE = 0.1
NOBODY = -1
CHARGE_BELOW = 0.15  # of the range, over the reserve: by default, a vehicle then goes to charge
CHARGE_TO = 0.8
CATCH_UP_SHARE = 0.1  # of what its plugs can add by midnight; a fleet that owes more charges early
ROUNDING_KM = 1e-6  # charges that differ by less count as equal

REQUEST = np.dtype(
    [
        ("requested_s", "f8"),
        ("origin", "i8"),
        ("destination", "i8"),
        ("origin_zone", "i4"),
        ("destination_zone", "i4"),
        ("km", "f8"),
        ("fare", "f8"),
        ("row", "i8"),  # in the trip file
    ]
)

# The vehicle sets off at `departed_s` and reaches the rider at `pickup_s`. After boarding it drives
# until `dropoff_s`, and is free once the rider has left. A lost request has NOBODY and NaNs.
RIDE = np.dtype(
    [
        ("vehicle", "i8"),
        ("assigned_s", "f8"),
        ("departed_s", "f8"),
        ("pickup_s", "f8"),
        ("dropoff_s", "f8"),
        ("empty_km", "f8"),
    ]
)

# A drive with no rider in view. A repositioning has NOBODY for its station, and ends where the
# vehicle arrived or was called away. At a station, it is plugged in from `plugged_s` to `free_s`.
MOVE = np.dtype(
    [
        ("vehicle", "i8"),
        ("origin", "i8"),
        ("destination", "i8"),
        ("station", "i8"),
        ("departed_s", "f8"),
        ("arrived_s", "f8"),
        ("plugged_s", "f8"),
        ("free_s", "f8"),
        ("km", "f8"),
        ("charged_km", "f8"),
    ]
)


class Rules(Settings):
    batch_s: Annotated[float, Field(ge=1, le=3600)] = 30.0
    patience_s: Annotated[float, Field(gt=0, le=3600)] = 300.0
    boarding_s: NonNegativeFloat = 30.0
    leaving_s: NonNegativeFloat = 30.0
    cost_per_km: NonNegativeFloat = 0.3


class Battery(Settings):
    """Charge is counted in kilometres of range."""

    range_km: PositiveFloat = 200.0
    reserve: Share = 0.1  # of the range: left on reaching the nearest station, after any job
    charge_km_per_h: PositiveFloat = 250.0  # at a plug whose power is not known
    kwh_per_km: PositiveFloat = 0.2  # drawn from a plug, for a kilometre of range

    @model_validator(mode="after")
    def _leave_some_range(self) -> Self:
        if self.reserve > 0.5:
            raise ValueError("the reserve may be at most half of the range")
        return self


class Chargers(NamedTuple):
    """By station. A site with plugs of several powers is one station for each power."""

    place: np.ndarray
    plugs: np.ndarray
    km_per_h: np.ndarray  # the range that one of its plugs adds

    def fleet_km_per_h(self, vehicles: int) -> float:
        """The most that a fleet can take in: each vehicle at one plug, and the fastest in use."""
        return float(np.sort(np.repeat(self.km_per_h, self.plugs))[::-1][:vehicles].sum())


class Fleet(NamedTuple):
    """Where, when and how well charged each vehicle comes on duty. No batch knows of it earlier."""

    place: np.ndarray
    start_s: np.ndarray
    charge: np.ndarray  # share of the range

    @property
    def size(self) -> int:
        return len(self.place)


@dataclass(frozen=True, eq=False)
class Day:
    """All that a day needs to be played. Policies see the requests only once they are made."""

    city: City
    requests: np.ndarray  # of REQUEST, in order of time
    fleet: Fleet
    rules: Rules = field(default_factory=Rules)
    expected: np.ndarray | None = None  # requests by (FORECAST_STEP_S, zone), from other days
    chargers: Chargers | None = None  # without them, vehicles have no battery
    battery: Battery = field(default_factory=Battery)


class Log(NamedTuple):
    rides: np.ndarray  # of RIDE, one for each request
    moves: np.ndarray  # of MOVE, in the order that they were ordered


class Outcome(NamedTuple):
    requests: int
    served_pct: float
    profit: float
    mean_wait_s: float
    empty_km: float
    long_served_pct: float  # of the tenth of the requests that go farthest

    @classmethod
    def of(cls, day: Day, log: Log) -> Self:
        requests, served = day.requests, log.rides["vehicle"] != NOBODY
        fare, km = requests["fare"][served].sum(), requests["km"][served].sum()
        empty_km = log.rides["empty_km"][served].sum() + log.moves["km"].sum()
        wait_s = (log.rides["pickup_s"] - requests["requested_s"])[served]
        longest = np.argsort(-requests["km"], kind="stable")
        return cls(
            requests=len(requests),
            served_pct=100 * _mean(served),
            profit=float(fare - day.rules.cost_per_km * (km + empty_km)),
            mean_wait_s=_mean(wait_s),
            empty_km=float(empty_km),
            long_served_pct=100 * _mean(served[longest[: int(np.ceil(LONG_SHARE * len(served)))]]),
        )


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else 0.0


def make_requests(
    city: City,
    requested_s: np.ndarray,
    origin: np.ndarray,
    destination: np.ndarray,
    fare: np.ndarray | None = None,
    row: np.ndarray | None = None,
) -> np.ndarray:
    """REQUEST records in order of time, from places. A fare that is NaN or absent is estimated."""
    count = len(requested_s)
    if count > MAX_REQUESTS:
        raise InputError(f"{count:,} requests in one day; the limit is {MAX_REQUESTS:,}")
    order = np.argsort(requested_s, kind="stable")
    requests = np.empty(count, REQUEST)
    requests["requested_s"] = requested_s[order]
    requests["row"] = order if row is None else row[order]
    for end, place in (("origin", origin[order]), ("destination", destination[order])):
        requests[end], requests[f"{end}_zone"] = place, city.zones_of(place)
    ends = requests["origin"], requests["destination"]
    requests["km"] = city.km(*ends)
    minutes = city.drive_s(*ends, requests["requested_s"]) / 60
    estimate = BASE_FARE + FARE_PER_KM * requests["km"] + FARE_PER_MINUTE * minutes
    given = estimate if fare is None else fare[order]
    requests["fare"] = np.where(np.isnan(given), estimate, given)
    return requests


def count_requests(city: City, requests: np.ndarray) -> np.ndarray:
    """By FORECAST_STEP_S and zone of origin. A mean of these over other days is `Day.expected`."""
    steps = DAY_S // FORECAST_STEP_S
    step = (requests["requested_s"] // FORECAST_STEP_S).astype(np.int64) % steps
    counts = np.bincount(step * city.zones + requests["origin_zone"], minlength=steps * city.zones)
    return counts.reshape(steps, city.zones).astype(float)
