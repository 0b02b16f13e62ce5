"""Where, when and how well charged a fleet starts its day. No later request influences this."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from data import InputError
from data.seeding import random_stream
from sim.rides.city import City
from sim.rides.city.travel import pack
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, MAX_VEHICLES, NOBODY, Battery, Fleet
from sim.rides.shifts import Shift, duties

VEHICLES_PER_REQUEST = 5  # that come on duty, on a day with no trips before it


def make_fleet(
    city: City,
    requests: np.ndarray,
    shifts: Sequence[Shift],
    seed: int = 0,
    past_trips: np.ndarray | None = None,
    battery: Battery | None = None,
) -> Fleet:
    """Vehicles start at their depot, at random junctions, or at random pickups of `past_trips`.

    With none of these, they can come on duty only once the day's first requests have been made.

    Their charges are those of a fleet in steady work: between the level at which a vehicle goes to
    a station and the level at which it leaves.
    """
    duty = duties(shifts)
    vehicles = len(np.unique(duty["vehicle"]))
    if not 1 <= vehicles <= MAX_VEHICLES:
        raise InputError(f"a fleet has from 1 to {MAX_VEHICLES:,} vehicles, not {vehicles:,}")
    lowest = (battery or Battery()).reserve + CHARGE_BELOW
    charge = random_stream(seed, "charge").uniform(lowest, CHARGE_TO, len(duty))
    random = random_stream(seed, "start")
    place, start_s = duty["start_depot"].copy(), duty["from_s"].copy()
    earliest_first = np.argsort(start_s, kind="stable")
    drawn = earliest_first[place[earliest_first] == NOBODY]
    if city.junctions:
        place[drawn] = random.integers(city.junctions, size=len(drawn))
    elif past_trips is not None:
        place[drawn] = random.choice(past_trips["origin"], len(drawn))
    elif len(drawn):
        place[drawn], known_s = _starts_with_first_requests(city, requests, len(drawn), random)
        start_s[drawn] = np.maximum(start_s[drawn], known_s)
    return Fleet(place, start_s, charge, duty)


def _starts_with_first_requests(
    city: City, requests: np.ndarray, vehicles: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each vehicle's place and time, where only the day's own requests show where the city is.

    A few vehicles come on duty with each request, spread over the area that the requests have
    covered so far. If the requests run out first, the other vehicles never start.
    """
    place = np.full(vehicles, city.zone_place[0])
    start_s = np.full(vehicles, np.inf)
    ends_m = city.metres(np.stack([requests["origin"], requests["destination"]], 1)[:vehicles])
    for request in range(min(len(requests), ceil(vehicles / VEHICLES_PER_REQUEST))):
        first = request * VEHICLES_PER_REQUEST
        group = slice(first, first + VEHICLES_PER_REQUEST)
        drawn_m = _spread_like(ends_m[: request + 1].reshape(-1, 2), random)
        place[group] = pack(drawn_m)[: vehicles - first]
        start_s[group] = requests["requested_s"][request]
    if len(requests):
        # Halfway along the first trip, so that a lone vehicle's day does not hang on one draw.
        place[0] = pack(ends_m[0].mean(axis=0))
    return place, start_s


def _spread_like(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Draw one group's positions by a smoothed bootstrap that keeps the mean and the covariance.

    The smoothing keeps vehicles off the very spots where riders are waiting.
    """
    centre = points.mean(axis=0)
    bandwidth = len(points) ** (-1 / 6)  # Scott's rule, in two dimensions
    picked = random.choice(points, VEHICLES_PER_REQUEST) - centre
    covariance = np.cov(points.T, bias=True) + np.eye(2)  # a square metre keeps it definite
    noise = random.multivariate_normal([0, 0], covariance, len(picked), method="cholesky")
    return centre + np.sqrt(1 - bandwidth**2) * picked + bandwidth * noise
