"""The weight of a pair of a request and a vehicle. Each batch maximises the sum of its weights."""

from typing import NamedTuple

import numpy as np

from data.compiled import inner_kernel

MOST_RIDERS = 1e7  # a bonus that outweighs all the seconds of pickup that one more rider can add
LARGEST_TIE_BREAK = 1e-4


class Weights(NamedTuple):
    """The coefficients of a pair's weight, through which a policy says what it wants.

    The weight is the sum of the gains, less the prices. If the policy has given vehicles values,
    the change that the ride makes to its vehicle's value is added. The defaults serve the most
    riders, and among such matchings take the one with the least time to the pickups.
    """

    bonus: float = MOST_RIDERS  # a gain for any match
    fare: float = 0.0  # a gain for each unit of the fare
    cost: float = 0.0  # a price on each unit of the driving cost, with the rider or without
    wait_s: float = 1.0  # a price on each second from now until the pickup
    drive_s: float = 0.0  # a further price on each second of the drive to the rider
    trip_s: float = 0.0  # a price on each second of the ride, were it to start now
    waited_s: float = 0.0  # a price on each second since the request was made
    long: float = 0.0  # a gain for each kilometre by which the ride is longer than `long_km`
    long_km: float = 0.0
    soon_s: float = np.inf  # a vehicle that is not free within this time has no pair yet
    defers: bool = False  # whether a pair holds only if its vehicle is free before the next batch


@inner_kernel
def tie_break(request: int, vehicle: int) -> float:
    """A tiny amount, hashed from the pair, which is taken off its weight.

    A batch then has a single best matching, so that different solvers give the same log.
    """
    mixed = (request * 1_000_003 + vehicle * 7919 + 1) & 0x7FFFFFFF
    mixed = ((mixed ^ mixed >> 15) * 0x2C1B3C6D) & 0x7FFFFFFF
    mixed = ((mixed ^ mixed >> 13) * 0x297A2D39) & 0x7FFFFFFF
    return mixed * (LARGEST_TIE_BREAK / 2**31)


@inner_kernel
def vehicle_value(
    values: np.ndarray, status: np.void, zone: int, time_s: float, charge_km: float
) -> float:
    """Read the policy's table of values, by bilinear interpolation over time and charge."""
    step, later, ahead = _time_steps(values, status, time_s)
    levels = values.shape[2]
    if levels == 1:
        return (1 - ahead) * values[zone, step, 0] + ahead * values[zone, later, 0]
    level, fuller, over = _between(charge_km / status["range_km"] * (levels - 1), levels)
    low = (1 - ahead) * values[zone, step, level] + ahead * values[zone, later, level]
    high = (1 - ahead) * values[zone, step, fuller] + ahead * values[zone, later, fuller]
    return (1 - over) * low + over * high


@inner_kernel
def highest_value(
    values: np.ndarray, status: np.void, zone: int, from_s: float, to_s: float
) -> float:
    """An upper bound on `vehicle_value` in a zone, at any charge and any time between the two."""
    step, later, ahead = _time_steps(values, status, from_s)
    _, last, _ = _time_steps(values, status, to_s)
    highest = -np.inf
    for level in range(values.shape[2]):
        first = (1 - ahead) * values[zone, step, level] + ahead * values[zone, later, level]
        highest = max(highest, first)
        for each in range(later, last + 1):
            highest = max(highest, values[zone, each, level])
    return highest


@inner_kernel
def _time_steps(values: np.ndarray, status: np.void, time_s: float) -> tuple[int, int, float]:
    return _between((time_s - status["values_from_s"]) / status["value_step_s"], values.shape[1])


@inner_kernel
def _between(position: float, length: int) -> tuple[int, int, float]:
    """The indices on both sides of a position, and its share of the way from one to the other.

    A position beyond either end of the axis counts as that end.
    """
    position = min(max(position, 0.0), length - 1.0)
    before = int(position)
    return before, min(before + 1, length - 1), position - before
