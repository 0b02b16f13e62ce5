"""The trips of one split, and how the trips of an instance are drawn from them.

An instance's requests are trips. Its vehicles and stations stand at the ends of other, earlier
trips.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from matching.fleet_settings import FleetSettings
from matching.instances import Floats, Integers

# In the first minutes of a file few trips have ended. Without this floor, every instance from
# then would have its vehicles at the same dozen places.
LEAST_EARLIER_TRIPS = 50


class DrawnTrips(NamedTuple):
    """Indices into a pool's `points`, with a row for each instance. No row has a trip twice."""

    requests: Integers
    earlier: Integers  # for vehicles and stations


class Windows(NamedTuple):
    """For each instance, a window of time, which holds the trips `first:end`."""

    first: Integers
    end: Integers
    width_s: Integers

    def draw(self, size: int, random: np.random.Generator) -> Integers:
        return self.first[:, None] + distinct_draws(self.end - self.first, size, random)


@dataclass(frozen=True)
class TimelessPool:
    """Trips with no times, any of which may be drawn for the same instance."""

    points: Floats

    def draw(self, count: int, fleet: FleetSettings, random: np.random.Generator) -> DrawnTrips:
        trips = distinct_draws(np.full(count, len(self.points)), fleet.trips_per_instance, random)
        return DrawnTrips(*np.split(trips, [fleet.requests[1]], axis=1))


@dataclass(frozen=True)
class TimedPool:
    """Trips with times, from which an instance is drawn as a snapshot of one moment.

    The moment is the pickup time of an opening trip. The requests are picked up in a window from
    then on, and the vehicles come from trips that ended in a window before it.
    """

    points: Floats
    pickup_s: NDArray[np.uint32]  # the trips are sorted by this
    by_dropoff: NDArray[np.int32]  # the trips in the order of their drop-offs
    dropoff_s: NDArray[np.uint32]  # in that order

    @classmethod
    def of(
        cls, points: Floats, pickup_s: NDArray[np.uint32], dropoff_s: NDArray[np.uint32]
    ) -> Self:
        """The trips must be in the order of their pickups."""
        order = dropoff_s.argsort(kind="stable").astype(np.int32)
        return cls(points, pickup_s, order, dropoff_s[order])

    def openers(self, fleet: FleetSettings) -> range:
        """The trips that can open a window: enough have ended before, and enough are to come."""
        earlier = _earlier_trips(fleet)
        if len(self.points) < earlier:
            return range(0)
        first = self.pickup_s.searchsorted(self.dropoff_s[earlier - 1], "right")
        return range(first, len(self.points) - fleet.requests[1] + 1)

    def windows(self, openers: Integers, fleet: FleetSettings) -> tuple[Windows, Windows]:
        """For each opening trip, the window of its requests and the window of its earlier trips."""
        start_s = self.pickup_s[openers].astype(np.int64)
        first = _count_before(self.pickup_s, start_s)
        ahead_s = _widened(self.pickup_s[first + fleet.requests[1] - 1] + 1 - start_s, fleet)
        ended = _count_before(self.dropoff_s, start_s)
        back_s = _widened(start_s - self.dropoff_s[ended - _earlier_trips(fleet)], fleet)
        return (
            Windows(first, _count_before(self.pickup_s, start_s + ahead_s), ahead_s),
            Windows(_count_before(self.dropoff_s, start_s - back_s), ended, back_s),
        )

    def draw(self, count: int, fleet: FleetSettings, random: np.random.Generator) -> DrawnTrips:
        openers = self.openers(fleet)
        ahead, back = self.windows(random.integers(openers.start, openers.stop, count), fleet)
        earlier = self.by_dropoff[back.draw(fleet.earlier_trips, random)]
        return DrawnTrips(ahead.draw(fleet.requests[1], random), earlier.astype(np.int64))


TripPool = TimelessPool | TimedPool


def distinct_draws(pool_sizes: Integers, size: int, random: np.random.Generator) -> Integers:
    """For each pool size n, `size` distinct numbers below n, in random order.

    This is Floyd's sampling algorithm, whose cost does not grow with n.
    """
    drawn = np.empty((len(pool_sizes), size), dtype=np.int64)
    for place in range(size):
        top = pool_sizes - size + place
        pick = random.integers(top, endpoint=True)
        seen = (drawn[:, :place] == pick[:, None]).any(axis=1)
        drawn[:, place] = np.where(seen, top, pick)
    return random.permuted(drawn, axis=1)


def _earlier_trips(fleet: FleetSettings) -> int:
    return max(fleet.earlier_trips, LEAST_EARLIER_TRIPS)


def _widened(needed_s: NDArray, fleet: FleetSettings) -> Integers:
    """The width of the fleet's window, doubled until it is at least `needed_s`.

    Widening it only just enough would be biased. After a gap in the file, the window would hold
    only the last trips to end before the gap, and those are the longest ones.
    """
    window_s = np.ceil(60 * fleet.window_min)
    doublings = np.maximum(0, np.ceil(np.log2(needed_s / window_s)))
    return (window_s * 2**doublings).astype(np.int64)


def _count_before(times_s: NDArray[np.uint32], moments_s: Integers) -> Integers:
    """How many of the sorted times come before each moment."""
    # Given moments of another type, numpy would first convert all the times to that type.
    return times_s.searchsorted(moments_s.clip(0, np.iinfo(np.uint32).max).astype(np.uint32))
