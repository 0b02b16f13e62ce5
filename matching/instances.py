"""A batch of fleet snapshots: where the vehicles, requests and stations are."""

from dataclasses import dataclass, fields
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


class Energy(IntEnum):
    """The type of a vehicle, and of the stations that can serve it."""

    ELECTRIC = 0
    FUEL = 1


@dataclass(frozen=True)
class Instances:
    """Instances along the first axis, padded to one size. A point is (latitude, longitude).

    Instance `i` has `vehicle_count[i]` real vehicles and the rest is padding, which holds zeros.
    The same goes for requests and stations.
    """

    vehicle_count: Integers
    vehicle_point: Floats
    vehicle_type: Integers
    charge_pct: Floats
    range_km: Floats
    request_count: Integers
    pickup_point: Floats
    dropoff_point: Floats
    station_count: Integers
    station_point: Floats
    station_type: Integers
    slots: Integers  # by station: how many vehicles it can take now

    def __len__(self) -> int:
        return len(self.vehicle_count)

    def __getitem__(self, which: slice | Integers) -> "Instances":
        return Instances(**{name: array[which] for name, array in self.arrays().items()})

    def arrays(self) -> dict[str, NDArray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def is_real(count: Integers, padded_size: int) -> Flags:
    """By instance and position, whether an entry is one of the first `count` and not padding."""
    return np.arange(padded_size) < count[:, None]
