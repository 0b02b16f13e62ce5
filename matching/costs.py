"""From fleet snapshots to the cost matrices that every solver reads, and back to plans."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from matching.distances import great_circle_km, pairwise_km
from matching.instances import Floats, Instances, Integers, is_real
from matching.rules import Rules

UNASSIGNED = -1


@dataclass(frozen=True)
class CostMatrices:
    """Rows are vehicles. Columns are the requests, then the station slots. `inf` forbids a pair.

    The best assignment fills the most request columns, then the most slot columns, and then has
    the least cost.
    """

    cost: Floats
    request_columns: int

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, which: slice | Integers) -> "CostMatrices":
        return replace(self, cost=self.cost[which])

    @classmethod
    def bare(cls, costs: ArrayLike) -> "CostMatrices":
        """Matrices with no fleet behind them, for which the goal is most pairs, then least cost."""
        cost = np.ascontiguousarray(costs, dtype=np.float64)
        if cost.ndim != 3:
            raise InputError(f"costs need the shape (batch, rows, columns), not {cost.shape}")
        unusable = ~(cost > -np.inf)
        if unusable.any():
            matrix, row, column = np.argwhere(unusable)[0]
            raise InputError(
                f"matrix {matrix}, row {row}, column {column}: {cost[matrix, row, column]} is not "
                "a cost; give a number, or inf to forbid the pair"
            )
        return cls(cost, request_columns=cost.shape[2])


@dataclass(frozen=True)
class Plans:
    """For each instance and vehicle, its request and its station; UNASSIGNED where it has none."""

    request: Integers
    station: Integers


def cost_matrices(instances: Instances, rules: Rules) -> CostMatrices:
    to_requests = _request_routes_km(instances, rules)
    route_km = np.concatenate([to_requests, _slot_routes_km(instances, rules)], axis=2)
    range_km = instances.range_km[:, :, None]
    real_vehicle = is_real(instances.vehicle_count, route_km.shape[1])[:, :, None]
    allowed = real_vehicle & (route_km <= range_km)
    cost = np.where(allowed, _route_cost(route_km, range_km, rules), np.inf)
    return CostMatrices(cost, request_columns=to_requests.shape[2])


def plans_from_columns(instances: Instances, columns: Integers) -> Plans:
    """Say what a solver's choice of columns in `cost_matrices(instances, ...)` means."""
    slot = columns - instances.pickup_point.shape[1]
    return Plans(
        request=np.where(slot < 0, columns, UNASSIGNED),
        station=np.where(slot >= 0, slot // _columns_per_station(instances), UNASSIGNED),
    )


def _route_cost(route_km: Floats, range_km: Floats, rules: Rules) -> Floats:
    if rules.cost == "range-fit":
        return np.abs(route_km - range_km)  # Equation 5.18.
    if rules.cost == "time":
        return route_km * 60 / rules.speed_kmh
    return route_km


def _request_routes_km(instances: Instances, rules: Rules) -> Floats:
    """To the pickup, to the drop-off, and on to the nearest station of the vehicle's type."""
    pickup_km = pairwise_km(instances.vehicle_point, instances.pickup_point)
    trip_km = great_circle_km(instances.pickup_point, instances.dropoff_point)
    allowed = is_real(instances.request_count, trip_km.shape[1])[:, None, :]
    if rules.pickup_limit_km is not None:
        allowed = allowed & (pickup_km <= rules.pickup_limit_km)
    return np.where(allowed, pickup_km + trip_km[:, None, :] + _onward_km(instances), np.inf)


def _onward_km(instances: Instances) -> Floats:
    """From each drop-off to each vehicle's nearest station, or 0 where none is of its type."""
    station_km = pairwise_km(instances.dropoff_point, instances.station_point)
    real_station = is_real(instances.station_count, station_km.shape[2])
    onward_km = np.zeros((*instances.vehicle_type.shape, station_km.shape[1]))
    for energy in np.unique(instances.vehicle_type):
        usable = (real_station & (instances.station_type == energy))[:, None, :]
        nearest_km = station_km.min(axis=2, where=usable, initial=np.inf)[:, None, :]
        applies = (instances.vehicle_type == energy)[:, :, None] & np.isfinite(nearest_km)
        onward_km = np.where(applies, nearest_km, onward_km)
    return onward_km


def _slot_routes_km(instances: Instances, rules: Rules) -> Floats:
    station_km = pairwise_km(instances.vehicle_point, instances.station_point)
    allowed = (
        (instances.charge_pct < rules.charge_threshold_pct)[:, :, None]
        & (instances.vehicle_type[:, :, None] == instances.station_type[:, None, :])
        & is_real(instances.station_count, station_km.shape[2])[:, None, :]
    )
    slot_exists = np.arange(_columns_per_station(instances)) < instances.slots[:, None, :, None]
    route_km = np.where(allowed[..., None] & slot_exists, station_km[..., None], np.inf)
    return route_km.reshape(*station_km.shape[:2], -1)


def _columns_per_station(instances: Instances) -> int:
    return int(instances.slots.max(initial=1))
