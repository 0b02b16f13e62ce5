"""Group a city's zones into a few areas, by which a report shows where service is poor."""

from typing import NamedTuple

import numpy as np

from sim.rides.problem import Problem

MOST_AREAS = 8
ROUNDS = 20  # of Lloyd's algorithm
COMPASS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


class Areas(NamedTuple):
    of_zone: np.ndarray  # each zone's area; the busiest area is 0
    middle_m: np.ndarray  # of each area's requests, east and north of the city's centre
    names: list[str]


def areas_of(problem: Problem) -> Areas:
    """Cluster the zones by k-means, weighted by their requests. No policy or seed changes this."""
    zone_m = problem.city.zone_m
    origins = np.concatenate([each["origin_zone"] for each in problem.demand.days.values()])
    requests = np.bincount(origins, minlength=len(zone_m)).astype(float)

    def squared_m(middles_m: np.ndarray) -> np.ndarray:
        return np.square(zone_m[:, None] - middles_m).sum(axis=2)

    # Each further area starts at the zone whose requests are worst represented so far.
    middle_m = zone_m[[requests.argmax()]]
    for _ in range(min(MOST_AREAS, int(np.count_nonzero(requests))) - 1):
        farthest = (requests * squared_m(middle_m).min(axis=1)).argmax()
        middle_m = np.vstack([middle_m, zone_m[farthest]])
    for _ in range(ROUNDS):
        weights = requests[:, None] * np.eye(len(middle_m))[squared_m(middle_m).argmin(axis=1)]
        totals = weights.sum(axis=0)
        busiest_first = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
        middle_m = (weights.T @ zone_m)[busiest_first] / totals[busiest_first, None]
    names = [_name(number, each - middle_m[0]) for number, each in enumerate(middle_m)]
    return Areas(squared_m(middle_m).argmin(axis=1), middle_m, names)


def _name(number: int, offset_m: np.ndarray) -> str:
    if number == 0:
        return "area 1 (the busiest)"
    east, north = offset_m
    direction = COMPASS[round(np.arctan2(north, east) / (np.pi / 4)) % len(COMPASS)]
    return f"area {number + 1} ({np.hypot(east, north) / 1000:.1f} km {direction} of the busiest)"
