"""Kernels for the time and the length of a drive. Its time depends on the hour of its start.

On roads, a place is the number of a junction, and drives are read from tables. In a city without
roads, which is called open, a place is its metres east and north of the centre, packed into one
integer. A drive is then the straight line times DETOUR.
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
    """What kernels need to work out a drive. In an open city, the tables and streets are empty.

    The tables are indexed by destination first. A search for vehicles asks for many drives to one
    rider, and these then lie together in memory.
    """

    seconds: np.ndarray  # (hour, to, from), by the quickest route; one hour may stand for all
    distance: np.ndarray  # (to, from), by the shortest route
    first_street: np.ndarray  # streets first_street[j] up to first_street[j + 1] leave junction j
    street_end: np.ndarray  # the junction that each street leads to
    street_s: np.ndarray  # (hour, street)
    speed_km_per_s: float
    pace: np.ndarray  # by hour, for all 24: the factor on every drive's time


def pack(east_north_m: np.ndarray) -> np.ndarray:
    """The places of an open city that are so many metres east and north of its centre."""
    east, north = (np.rint(east_north_m).astype(np.int64) + _MIDDLE).T
    return east << _HALF_BITS | north


def unpack(place: np.ndarray) -> np.ndarray:
    """The inverse of `pack`, for arrays. `east_north` does the same for one place in a kernel."""
    return np.stack(east_north.py_func(place), axis=-1)  # type: ignore[attr-defined]


@inner_kernel
def east_north(place: int) -> tuple[int, int]:
    return (place >> _HALF_BITS) - _MIDDLE, (place & (2 * _MIDDLE - 1)) - _MIDDLE


@inner_kernel
def hour_of(time_s: float) -> int:
    return int(time_s / HOUR_S) % 24


@inner_kernel
def table_of(travel: Travel, hour: int) -> int:
    """The index of an hour's table. Roads whose times never change have only one."""
    return hour if len(travel.seconds) > 1 else 0


@inner_kernel
def drive_km(travel: Travel, origin: int, destination: int) -> float:
    if len(travel.distance):
        return travel.distance[destination, origin] * (METRES_PER_UNIT / 1000)
    (east, north), (to_east, to_north) = east_north(origin), east_north(destination)
    return np.sqrt((to_east - east) ** 2 + (to_north - north) ** 2) * (DETOUR / 1000)


@inner_kernel
def drive_s(travel: Travel, origin: int, destination: int, hour: int) -> float:
    """The whole seconds of a drive that starts in this hour."""
    if len(travel.distance):
        usual_s = float(travel.seconds[table_of(travel, hour), destination, origin])
    else:
        usual_s = drive_km(travel, origin, destination) / travel.speed_km_per_s
    return np.ceil(usual_s * travel.pace[hour])


@inner_kernel
def straight_m_per_s(travel: Travel, hour: int) -> float:
    """The speed along the straight line in an open city, rounded up so that it is a bound."""
    return travel.speed_km_per_s * (1000 / DETOUR) / travel.pace[hour] * (1 + 1e-9)


@inner_kernel
def is_beyond(place: int, other: int, metres: float) -> bool:
    """Whether two places of an open city are farther apart than this. It needs no square root."""
    (east, north), (to_east, to_north) = east_north(place), east_north(other)
    return (to_east - east) ** 2 + (to_north - north) ** 2 > metres * metres


@kernel(allocates=False)
def waypoint(
    travel: Travel, origin: int, target: int, hour: int, passed: int, after_s: float
) -> int:
    """The first place where a drive can be broken off, `after_s` or more from its start.

    In an open city, that is on the straight line. On roads it is a junction of the quickest route,
    and the search for it goes on from `passed`, a junction that the vehicle has already reached.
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
        # The tables hold no routes. A street is on the quickest one if it loses no time.
        street = travel.first_street[passed]
        while travel.street_s[table, street] + left_s[travel.street_end[street]] > left_s[passed]:
            street += 1
        passed = travel.street_end[street]
    return passed


@kernel
def each_drive_s(
    travel: Travel, origin: np.ndarray, destination: np.ndarray, start_s: np.ndarray
) -> np.ndarray:
    seconds = np.empty(len(origin))
    for each in range(len(origin)):
        seconds[each] = drive_s(travel, origin[each], destination[each], hour_of(start_s[each]))
    return seconds


@kernel
def each_drive_km(travel: Travel, origin: np.ndarray, destination: np.ndarray) -> np.ndarray:
    km = np.empty(len(origin))
    for each in range(len(origin)):
        km[each] = drive_km(travel, origin[each], destination[each])
    return km
