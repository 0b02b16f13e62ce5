"""One day of ride-hailing: its inputs, and the log that playing it leaves.

Times are seconds since the day's midnight. A place is a whole number, which `City.places` gives.
"""

from dataclasses import dataclass, field
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from data import InputError
from data.settings import Option, Settings, Share
from sim.rides.city import City

DAY_S = 86_400
FORECAST_STEP_S = 900  # demand is forecast for each quarter of an hour
MAX_VEHICLES = 100_000
MAX_REQUESTS = 5_000_000  # in one day
MAX_PATIENCE_S = 3600
LONG_SHARE = 0.1  # the requests that go farthest count as long trips
OUTER_SHARE = 0.2  # the requests in the quietest zones count as those of outer areas
NOBODY = -1  # stands for no vehicle, no station, no zone or no move

# The estimate of a fare that the trips do not give. It fits New York in 2016.
BASE_FARE = 2.02
FARE_PER_KM = 1.14
FARE_PER_MINUTE = 0.37

# By default, a parked vehicle goes to a station once it is within CHARGE_BELOW of its reserve, and
# stays until it has CHARGE_TO. Both are shares of the range.
CHARGE_BELOW = 0.15
CHARGE_TO = 0.8

# A fleet charges early if it owes over this share of what its plugs can still add by midnight.
# `engine.energy` explains what a fleet owes.
CATCH_UP_SHARE = 0.1
ROUNDING_KM = 1e-6  # charges that differ by less count as equal
UNRATED_PLUG_KM_PER_H = 250.0  # the range that a plug of unknown power adds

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
        ("number", "i8"),  # its id: its row, or on a drawn day its place in order of time
    ]
)

# What became of a request. The vehicle sets off at `departed_s` and reaches the rider at
# `pickup_s`. After boarding it drives until `dropoff_s`, and is free once the rider has left.
# A lost request has NOBODY for its vehicle, and NaN in the other fields.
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

# A drive that serves no request: a repositioning, or a visit to a station. A repositioning has
# NOBODY for its station, and ends where the vehicle arrived or was called away to a rider. At a
# station, the vehicle is plugged in from `plugged_s` to `free_s`.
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

# One vehicle's spell of duty. A shift that runs past midnight gives each of its vehicles two spells
# in a day, which the engine plays as two vehicles. A depot is a place, or NOBODY.
DUTY = np.dtype(
    [
        ("vehicle", "i8"),  # the number that the user sees
        ("from_s", "f8"),
        ("until_s", "f8"),  # infinite if the duty goes on after midnight
        ("start_depot", "i8"),
        ("end_depot", "i8"),
    ]
)


class RuleSettings(Settings):
    """The rules that a user may set."""

    batch_s: Annotated[
        float, Field(ge=1, le=3600), Option("The time between two matchings.", panel="Rules")
    ] = 30.0
    patience_s: Annotated[
        float,
        Field(gt=0, le=MAX_PATIENCE_S),
        Option("A rider who cannot be picked up this soon is lost.", panel="Rules"),
    ] = 300.0
    cost_per_km: Annotated[
        NonNegativeFloat, Option("The cost of all driving, in the fares' currency.", panel="Rules")
    ] = 0.3
    cost_per_vehicle_hour: Annotated[
        NonNegativeFloat, Option("The cost of a vehicle's hour on duty.", panel="Rules")
    ] = 0.0


class Rules(RuleSettings):
    """All the rules of a day, with the time that a rider takes to get in and to get out."""

    boarding_s: NonNegativeFloat = 30.0
    leaving_s: NonNegativeFloat = 30.0


class Battery(Settings):
    """Every vehicle's battery. Charge is counted in kilometres of range.

    After any job, a vehicle must be able to reach the nearest station with its reserve left.
    """

    range_km: Annotated[
        PositiveFloat, Option("The range of a full battery.", panel="Batteries")
    ] = 200.0
    reserve: Annotated[
        Share, Option("The share of the range that is never used.", panel="Batteries")
    ] = 0.1
    charge_km_per_h: Annotated[
        PositiveFloat | None,
        Option(
            "The range that every plug adds in an hour. By default it follows from the plug's "
            f"power, and is {UNRATED_PLUG_KM_PER_H:g} where that is not known.",
            panel="Batteries",
        ),
    ] = None
    kwh_per_km: Annotated[
        PositiveFloat,
        Option("What a vehicle draws from a plug for a kilometre of range.", panel="Batteries"),
    ] = 0.2

    @model_validator(mode="after")
    def _leave_some_range(self) -> Self:
        if self.reserve > 0.5:
            raise ValueError("the reserve may be at most half of the range")
        return self


class Chargers(NamedTuple):
    """Arrays with an entry for each station.

    A site with plugs of several powers counts as one station for each power.
    """

    place: np.ndarray
    plugs: np.ndarray
    km_per_h: np.ndarray  # the range that one of its plugs adds
    name: np.ndarray

    def fleet_km_per_h(self, vehicles: int) -> float:
        """The most range that a fleet can gain in an hour, with each vehicle at one plug."""
        fastest_first = np.sort(np.repeat(self.km_per_h, self.plugs))[::-1]
        return float(fastest_first[:vehicles].sum())


class Fleet(NamedTuple):
    """Where, when and how well charged each vehicle comes on duty. Until then no batch sees it."""

    place: np.ndarray
    start_s: np.ndarray
    charge: np.ndarray  # share of the range
    duty: np.ndarray  # of DUTY

    @property
    def size(self) -> int:
        return len(self.place)


@dataclass(frozen=True, eq=False)
class Day:
    """All the inputs of one day. A policy sees each request only once it has been made."""

    city: City
    requests: np.ndarray  # of REQUEST, in order of time
    fleet: Fleet
    rules: Rules = field(default_factory=Rules)
    expected: np.ndarray | None = None  # the forecast: requests by (forecast step, zone)
    chargers: Chargers | None = None  # without them, vehicles have no battery
    battery: Battery = field(default_factory=Battery)
    balances_energy: bool = True  # whether the rule of `engine.energy` holds


class Log(NamedTuple):
    """Everything that the vehicles did on a played day."""

    rides: np.ndarray  # of RIDE, one for each request
    moves: np.ndarray  # of MOVE, in the order in which they began


def make_requests(
    city: City,
    requested_s: np.ndarray,
    origin: np.ndarray,
    destination: np.ndarray,
    fare: np.ndarray | None = None,
    row: np.ndarray | None = None,
) -> np.ndarray:
    """Build REQUEST records, in order of time. A fare that is NaN or not given is estimated."""
    count = len(requested_s)
    if count > MAX_REQUESTS:
        raise InputError(f"{count:,} requests in one day; the limit is {MAX_REQUESTS:,}")
    order = np.argsort(requested_s, kind="stable")
    requests = np.empty(count, REQUEST)
    requests["requested_s"] = requested_s[order]
    requests["number"] = requests["row"] = order if row is None else row[order]
    for end, place in (("origin", origin[order]), ("destination", destination[order])):
        requests[end] = place
        requests[f"{end}_zone"] = city.zones_of(place)
    ends = requests["origin"], requests["destination"]
    requests["km"] = city.km(*ends)
    minutes = city.drive_s(*ends, requests["requested_s"]) / 60
    estimate = BASE_FARE + FARE_PER_KM * requests["km"] + FARE_PER_MINUTE * minutes
    given = estimate if fare is None else fare[order]
    requests["fare"] = np.where(np.isnan(given), estimate, given)
    return requests


def count_requests(city: City, requests: np.ndarray) -> np.ndarray:
    """Count requests by (forecast step, zone of origin), which is the shape of `Day.expected`."""
    steps = DAY_S // FORECAST_STEP_S
    step = (requests["requested_s"] // FORECAST_STEP_S).astype(np.int64) % steps
    counts = np.bincount(step * city.zones + requests["origin_zone"], minlength=steps * city.zones)
    return counts.reshape(steps, city.zones).astype(float)
