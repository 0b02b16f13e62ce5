"""Where, when and how well charged a fleet starts its day. None of it rests on a later request."""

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
    past: np.ndarray | None = None,
    battery: Battery | None = None,
) -> Fleet:
    """Vehicles start at midnight, at random junctions, or else at random pickups of `past` trips.

    With neither, the city is known only by the day's own requests. The fleet then comes on duty
    during the first of them, and is spread over the area that they have shown so far.

    Charges are those of a fleet in steady work: between the level at which a vehicle goes to a
    station and the level at which it leaves.
    """
    if not 1 <= vehicles <= MAX_VEHICLES:
        raise InputError(f"a fleet has from 1 to {MAX_VEHICLES:,} vehicles, not {vehicles:,}")
    lowest = (battery or Battery()).reserve + CHARGE_BELOW
    charge = random_stream(seed, "charge").uniform(lowest, CHARGE_TO, vehicles)
    random = random_stream(seed, "start")
    if city.junctions:
        return Fleet(random.integers(city.junctions, size=vehicles), np.zeros(vehicles), charge)
    if past is not None:
        return Fleet(random.choice(past["origin"], vehicles), np.zeros(vehicles), charge)

    place, start_s = np.full(vehicles, city.zone_place[0]), np.full(vehicles, np.inf)
    ends_m = city.metres(np.stack([requests["origin"], requests["destination"]], 1)[:vehicles])
    for number, first in enumerate(range(0, vehicles, VEHICLES_PER_REQUEST)[: len(requests)]):
        group = slice(first, first + VEHICLES_PER_REQUEST)
        drawn_m = _spread_like(ends_m[: number + 1].reshape(-1, 2), random)
        place[group] = pack(drawn_m)[: vehicles - first]
        start_s[group] = requests["requested_s"][number]
    if len(requests):  # so that a lone vehicle's day does not hang on one draw
        place[0] = pack(ends_m[0].mean(axis=0))
    return Fleet(place, start_s, charge)


def _spread_like(points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A smoothed bootstrap, with the points' mean and covariance and with Scott's bandwidth.

    The smoothing keeps vehicles off the very spots where riders are waiting.
    """
    centre, bandwidth = points.mean(axis=0), len(points) ** (-1 / 6)
    picked = random.choice(points, VEHICLES_PER_REQUEST) - centre
    covariance = np.cov(points.T, bias=True) + np.eye(2)  # a square metre keeps it definite
    noise = random.multivariate_normal([0, 0], covariance, len(picked), method="cholesky")
    return centre + np.sqrt(1 - bandwidth**2) * picked + bandwidth * noise
