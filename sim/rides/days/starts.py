"""Where, when and how well charged a fleet starts its day. No later request influences this."""

from math import ceil

import numpy as np

from data import InputError
from data.seeding import random_stream
from sim.rides.city import City
from sim.rides.city.travel import pack
from sim.rides.model import CHARGE_BELOW, CHARGE_TO, MAX_VEHICLES, Battery, Fleet

VEHICLES_PER_REQUEST = 5  # that come on duty, on a day with no trips before it


def make_fleet(
    city: City,
    requests: np.ndarray,
    vehicles: int,
    seed: int = 0,
    past_trips: np.ndarray | None = None,
    battery: Battery | None = None,
) -> Fleet:
    """Vehicles start at midnight, at random junctions or else at random pickups of `past_trips`.

    With neither roads nor past trips, they come on duty during the day's first requests.

    Their charges are those of a fleet in steady work: between the level at which a vehicle goes to
    a station and the level at which it leaves.
    """
    if not 1 <= vehicles <= MAX_VEHICLES:
        raise InputError(f"a fleet has from 1 to {MAX_VEHICLES:,} vehicles, not {vehicles:,}")
    lowest = (battery or Battery()).reserve + CHARGE_BELOW
    charge = random_stream(seed, "charge").uniform(lowest, CHARGE_TO, vehicles)
    random = random_stream(seed, "start")
    if city.junctions:
        return Fleet(random.integers(city.junctions, size=vehicles), np.zeros(vehicles), charge)
    if past_trips is not None:
        return Fleet(random.choice(past_trips["origin"], vehicles), np.zeros(vehicles), charge)
    place, start_s = _starts_with_first_requests(city, requests, vehicles, random)
    return Fleet(place, start_s, charge)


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
