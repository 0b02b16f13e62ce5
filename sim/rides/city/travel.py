"""How long and how far a drive is: on roads or in the open, by the hour in which it starts.

On roads a place is a junction. In the open it is metres east and north, packed into one number.
"""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel, kernel

HOUR_S = 3600
METRES_PER_UNIT = 10  # of `Travel.distance`
DETOUR = 1.3  # a drive in the open, over the straight line
_HALF_BITS = 30
_MIDDLE = 1 << (_HALF_BITS - 1)


class Travel(NamedTuple):
    """The destination comes first, since a search asks for many drives to one rider.

    In the open, the tables are empty.
    """

    seconds: np.ndarray  # (hour, to, from), by the quickest route; one hour may stand for all
    distance: np.ndarray  # (to, from), by the shortest route
    first_street: np.ndarray  # junction j has the streets from first_street[j] to [j + 1]
    street_end: np.ndarray
    street_s: np.ndarray  # (hour, street)
    speed_km_per_s: float
    pace: np.ndarray  # by hour, for all 24: the factor on every drive's time


def pack(east_north_m: np.ndarray) -> np.ndarray:
    east, north = (np.rint(east_north_m).astype(np.int64) + _MIDDLE).T
    return east << _HALF_BITS | north


def unpack(place: np.ndarray) -> np.ndarray:
    return np.stack(east_north.py_func(place), axis=-1)  # type: ignore[attr-defined]


@inner_kernel
def east_north(place: int) -> tuple[int, int]:
    return (place >> _HALF_BITS) - _MIDDLE, (place & (2 * _MIDDLE - 1)) - _MIDDLE


@inner_kernel
def hour_of(time_s: float) -> int:
    return int(time_s / HOUR_S) % 24


@inner_kernel
def table_of(travel: Travel, hour: int) -> int:
    return hour if len(travel.seconds) > 1 else 0


@inner_kernel
def drive_km(travel: Travel, origin: int, destination: int) -> float:
    if len(travel.distance):
        return travel.distance[destination, origin] * (METRES_PER_UNIT / 1000)
    (east, north), (to_east, to_north) = east_north(origin), east_north(destination)
    return np.sqrt((to_east - east) ** 2 + (to_north - north) ** 2) * (DETOUR / 1000)


@inner_kernel
def drive_s(travel: Travel, origin: int, destination: int, hour: int) -> float:
    """In whole seconds."""
    if len(travel.distance):
        usual_s = float(travel.seconds[table_of(travel, hour), destination, origin])
    else:
        usual_s = drive_km(travel, origin, destination) / travel.speed_km_per_s
    return np.ceil(usual_s * travel.pace[hour])


@kernel(allocates=False)
def waypoint(
    travel: Travel, origin: int, target: int, hour: int, passed: int, after_s: float
) -> int:
    """Where a drive can first be broken off, `after_s` or more from its start.

    On roads that is a junction of the quickest route, on which it has already `passed` one.
    """
    whole_s = drive_s(travel, origin, target, hour)
    if after_s >= whole_s:
        return target
    if not len(travel.distance):
        (east, north), (to_east, to_north) = east_north(origin), east_north(target)
        east += int(np.rint((to_east - east) * after_s / whole_s))
        north += int(np.rint((to_north - north) * after_s / whole_s))
        return (east + _MIDDLE) << _HALF_BITS | (north + _MIDDLE)
    table = table_of(travel, hour)
    left_s = travel.seconds[table, target]
    while drive_s(travel, origin, passed, hour) < after_s:
        street = travel.first_street[passed]
        while travel.street_s[table, street] + left_s[travel.street_end[street]] > left_s[passed]:
            street += 1
        passed = travel.street_end[street]
    return passed


@kernel
def drives(
    travel: Travel, origin: np.ndarray, destination: np.ndarray, start_s: np.ndarray
) -> np.ndarray:
    """The seconds of each drive; or its kilometres, if no starts are given."""
    result = np.empty(len(origin))
    for each in range(len(origin)):
        if len(start_s):
            hour = hour_of(start_s[each])
            result[each] = drive_s(travel, origin[each], destination[each], hour)
        else:
            result[each] = drive_km(travel, origin[each], destination[each])
    return result
