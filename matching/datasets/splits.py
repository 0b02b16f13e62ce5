"""Divide the trips among training, validation and test, so that no trip is in two of them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from data import InputError, random_stream
from data.formats.trips import DROPOFF, PICKUP, Trips
from matching.distances import great_circle_km
from matching.fleet_settings import FleetSettings
from matching.instances import Floats
from matching.pools import TimedPool, TimelessPool, TripPool
from matching.rules import Rules

HELD_OUT_SHARE = 0.1  # of the trips, for each of validation and test
HELD_OUT_SHARES = (HELD_OUT_SHARE, 0.2, 0.3)  # tried in turn, until a split is large enough
# A split is large enough if more than this share of its trips can open an instance's window.
LEAST_OPENER_SHARE = 0.25

# A larger split is thinned to save memory, since Ray holds a second copy of it. A month that is
# thinned to this size still has 500 trips in five minutes.
MAX_POOL_TRIPS = 5_000_000
ASSUMED_SPEED_KMH = Rules().speed_kmh


class Splits(NamedTuple):
    pools: Mapping[str, TripPool]
    by: str  # "time" or "trip"
    note: str  # how the trips were split and drawn, for the user

    def summary(self) -> dict[str, object]:
        trips = {split: len(pool.points) for split, pool in self.pools.items()}
        return {"split_by": self.by, "trips_by_split": trips}


def split_trips(trips: Trips, fleet: FleetSettings, seed: int) -> Splits:
    """Split by time where the trips allow it, with training first and test last; or at random."""
    if trips.pickup_s is None:
        cause = "The trips have no times"
    else:
        pools = _by_time(trips, trips.pickup_s, fleet)
        if pools:
            return Splits(pools, "time", _describe_split_by_time(trips, pools, fleet))
        cause = "Too few trips end before others begin for instances of this size"
    note = f"{cause}, so they are split by trip, and instances have no time window."
    return Splits(_by_trip(trips.points, fleet, seed), "trip", note)


def _by_time(trips: Trips, times_s: np.ndarray, fleet: FleetSettings) -> dict[str, TimedPool]:
    """The three pools, or an empty dict if one of them would be too small.

    Test is cut from the end of the trips, then validation, and training gets all that is left.
    """
    order = times_s.argsort(kind="stable").astype(np.int32)
    pickup_s = times_s[order]
    pools = {}
    end = len(order)
    for split in ("test", "validation", "train"):
        shares = (1,) if split == "train" else HELD_OUT_SHARES
        for share in shares:
            first_s = pickup_s[max(0, end - 1 - int(share * len(order)))]
            start = int(pickup_s.searchsorted(first_s))  # trips of the same second stay together
            stride = max(1, math.ceil((end - start) / MAX_POOL_TRIPS))
            pool = _timed_pool(trips, times_s, order[start:end:stride])
            if len(pool.openers(fleet)) > LEAST_OPENER_SHARE * len(pool.points):
                break
        else:
            return {}
        pools[split] = pool
        end = start
    return dict(reversed(pools.items()))


def _timed_pool(trips: Trips, times_s: np.ndarray, kept: np.ndarray) -> TimedPool:
    points, pickup_s = trips.points[kept], times_s[kept]
    if trips.dropoff_s is None:
        return TimedPool.of(points, pickup_s, pickup_s + _driving_s(points))
    return TimedPool.of(points, pickup_s, trips.dropoff_s[kept])


def _driving_s(points: Floats) -> np.ndarray:
    km = great_circle_km(points[:, PICKUP], points[:, DROPOFF])
    return np.ceil(3600 * km / ASSUMED_SPEED_KMH).astype(np.uint32)


def _by_trip(points: Floats, fleet: FleetSettings, seed: int) -> dict[str, TimelessPool]:
    least = fleet.trips_per_instance
    if len(points) < 3 * least:
        raise InputError(
            f"{len(points)} usable trips are too few: training, validation and test need "
            f"{least} each, one for every vehicle, request and station of an instance"
        )
    held_out = max(least, int(HELD_OUT_SHARE * len(points)))
    shuffled = points[random_stream(seed, "matching splits").permutation(len(points))]
    test, validation, train = map(TimelessPool, np.split(shuffled, [held_out, 2 * held_out]))
    return {"train": train, "validation": validation, "test": test}


def _describe_split_by_time(trips: Trips, pools: dict[str, TimedPool], fleet: FleetSettings) -> str:
    note = _describe_windows(pools["test"], fleet)
    if sum(len(pool.points) for pool in pools.values()) < len(trips):
        note += f" A split of over {MAX_POOL_TRIPS:,} trips is thinned evenly to save memory."
    if trips.dropoff_s is None:
        note += (
            " With no drop-off times, each trip is taken to go straight at "
            f"{ASSUMED_SPEED_KMH:g} km/h."
        )
    return note


def _describe_windows(test: TimedPool, fleet: FleetSettings) -> str:
    openers = test.openers(fleet)
    windows = test.windows(np.arange(openers.start, openers.stop), fleet)
    ahead_s, back_s = (np.quantile(each.width_s, 0.5, method="lower") for each in windows)
    is_widened = max(ahead_s, back_s) > np.ceil(60 * fleet.window_min)
    return (
        f"The trips are split by time. A typical test instance has requests from a window of "
        f"{_duration(ahead_s)}, and vehicles from drop-offs in the {_duration(back_s)} before"
        f"{', widened because the file is sparse' if is_widened else ''}."
    )


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"
