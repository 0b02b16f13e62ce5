"""What a pair of a request and a vehicle is worth to a policy."""

from typing import Any, NamedTuple

import numpy as np

from data.compiled import inner_kernel

MOST_RIDERS = 1e7  # a bonus that outweighs all the seconds of pickup that one more rider can add
LARGEST_TIE_BREAK = 1e-4


class Weights(NamedTuple):
    """A pair's weight is the sum of these terms, plus what the ride adds to its vehicle's value.

    The defaults serve the most riders, and then in the least time.
    """

    bonus: float = MOST_RIDERS  # for any match
    fare: float = 0.0  # times the fare
    cost: float = 0.0  # less this times the cost of the kilometres, empty or not
    wait_s: float = 1.0  # less this times the seconds from now to the pickup
    drive_s: float = 0.0  # ... of the empty drive
    trip_s: float = 0.0  # ... of the ride, were it to start now
    waited_s: float = 0.0  # ... since the request
    long: float = 0.0  # times the kilometres by which the ride is longer than `long_km`
    long_km: float = 0.0
    soon_s: float = np.inf  # a vehicle that is not free within this has no pair yet
    defers: bool = False  # a pair only holds if its vehicle is free before the next batch


@inner_kernel
def tie_break(request: int, vehicle: int) -> float:
    """Taken off each weight, so that a batch has one best matching whatever finds it."""
    mixed = (request * 1_000_003 + vehicle * 7919 + 1) & 0x7FFFFFFF
    mixed = ((mixed ^ mixed >> 15) * 0x2C1B3C6D) & 0x7FFFFFFF
    mixed = ((mixed ^ mixed >> 13) * 0x297A2D39) & 0x7FFFFFFF
    return mixed * (LARGEST_TIE_BREAK / 2**31)


@inner_kernel
def value(values: np.ndarray, status: Any, zone: int, time_s: float, charge_km: float) -> float:
    """Linear between the table's time steps and charge levels, and flat outside them."""
    step, later, ahead = _between(
        (time_s - status.values_from_s) / status.value_step_s, values.shape[1]
    )
    if values.shape[2] == 1:
        return (1 - ahead) * values[zone, step, 0] + ahead * values[zone, later, 0]
    levels = values.shape[2]
    level, fuller, over = _between(charge_km / status.range_km * (levels - 1), levels)
    low = (1 - ahead) * values[zone, step, level] + ahead * values[zone, later, level]
    high = (1 - ahead) * values[zone, step, fuller] + ahead * values[zone, later, fuller]
    return (1 - over) * low + over * high


@inner_kernel
def highest_value(values: np.ndarray, status: Any, zone: int, from_s: float, to_s: float) -> float:
    """At any charge and any time between the two."""
    step, later, ahead = _between(
        (from_s - status.values_from_s) / status.value_step_s, values.shape[1]
    )
    last = _between((to_s - status.values_from_s) / status.value_step_s, values.shape[1])[1]
    highest = -np.inf
    for level in range(values.shape[2]):
        first = (1 - ahead) * values[zone, step, level] + ahead * values[zone, later, level]
        highest = max(highest, first)
        for knot in range(later, last + 1):
            highest = max(highest, values[zone, knot, level])
    return highest


@inner_kernel
def _between(position: float, knots: int) -> tuple[int, int, float]:
    """The knots on both sides, and the share of the way from one to the other."""
    position = min(max(position, 0.0), knots - 1.0)
    before = int(position)
    return before, min(before + 1, knots - 1), position - before
