"""Turn fleet snapshots into the cost matrices that solvers read, and their answers into plans."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from data import InputError
from data.formats.roads import Roads
from matching.distances import Distance, great_circle_km, grid_km, pairwise_km
from matching.distances.roads import router
from matching.instances import Floats, Instances, Integers, is_real
from matching.rules import Rules

UNASSIGNED = -1  # in place of an index, for a row or a column that has no partner

# Building a cell takes about ten times its own memory, so large batches are built in parts.
CELLS_AT_ONCE = 1_000_000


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
        """Plain matrices with no slot columns. The goal is most pairs, then least cost."""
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


def cost_matrices(instances: Instances, rules: Rules, roads: Roads | None = None) -> CostMatrices:
    """Each instance's matrix. Every station has as many columns as the largest has slots."""
    km = distance_of(rules, roads)
    per_station = _columns_per_station(instances)
    rows = instances.vehicle_point.shape[1]
    requests = instances.pickup_point.shape[1]
    columns = requests + per_station * instances.slots.shape[1]
    cost = np.empty((len(instances), rows, columns))
    step = max(1, CELLS_AT_ONCE // max(1, rows * columns))
    for start in range(0, len(instances), step):
        cost[start : start + step] = _costs(instances[start : start + step], rules, km, per_station)
    return CostMatrices(cost, request_columns=requests)


def distance_of(rules: Rules, roads: Roads | None = None) -> Distance:
    if rules.distance == "roads":
        return router(rules.needed_roads(roads)).km
    if rules.distance == "grid":
        return partial(grid_km, bearing_deg=rules.grid_bearing_deg)
    return great_circle_km


def plans_from_columns(instances: Instances, columns: Integers) -> Plans:
    """Say what a solver's choice of columns in `cost_matrices(instances, ...)` means."""
    slot = columns - instances.pickup_point.shape[1]
    return Plans(
        request=np.where(slot < 0, columns, UNASSIGNED),
        station=np.where(slot >= 0, slot // _columns_per_station(instances), UNASSIGNED),
    )


def _costs(instances: Instances, rules: Rules, km: Distance, columns_per_station: int) -> Floats:
    pickup_km = pairwise_km(instances.vehicle_point, instances.pickup_point, km)
    to_slots = _slot_routes_km(instances, rules, km, columns_per_station)
    rides = _request_routes_km(instances, rules, km, pickup_km)
    route_km = np.concatenate([rides, to_slots], axis=2)
    range_km = instances.range_km[:, :, None]
    real_vehicle = is_real(instances.vehicle_count, route_km.shape[1])[:, :, None]
    if rules.cost == "empty":
        cost = np.concatenate([pickup_km, to_slots], axis=2)
    elif rules.cost == "range-fit":
        cost = np.abs(route_km - range_km)  # the thesis's equation 5.18
    elif rules.cost == "time":
        cost = route_km * 60 / rules.speed_kmh
    else:
        cost = route_km
    return np.where(real_vehicle & (route_km <= range_km), cost, np.inf)


def _request_routes_km(
    instances: Instances, rules: Rules, km: Distance, pickup_km: Floats
) -> Floats:
    """The route of each vehicle for each request, or inf where the rules forbid it.

    It goes to the pickup, to the drop-off, and on to the nearest station of the vehicle's type.
    """
    trip_km = km(instances.pickup_point, instances.dropoff_point)
    route_km = pickup_km + trip_km[:, None, :] + _onward_km(instances, km)
    allowed = is_real(instances.request_count, trip_km.shape[1])[:, None, :]
    if rules.pickup_limit_km is not None:
        allowed = allowed & (pickup_km <= rules.pickup_limit_km)
    allowed = allowed & (route_km <= spare_km(instances, rules)[:, :, None])
    return np.where(allowed, route_km, np.inf)


def spare_km(instances: Instances, rules: Rules) -> Floats:
    """The longest route that each vehicle may drive for a request; negative if it may take none."""
    if not rules.reserve_pct:
        return instances.range_km
    spare_share = 1 - rules.reserve_pct / np.maximum(instances.charge_pct, rules.reserve_pct)
    spare = spare_share * instances.range_km
    return np.where(spare > 0, spare, -1)


def _onward_km(instances: Instances, km: Distance) -> Floats:
    """From each drop-off to each vehicle's nearest station, or 0 where none is of its type."""
    station_km = pairwise_km(instances.dropoff_point, instances.station_point, km)
    real_station = is_real(instances.station_count, station_km.shape[2])
    onward_km = np.zeros((*instances.vehicle_type.shape, station_km.shape[1]))
    for energy in np.unique(instances.vehicle_type):
        usable = (real_station & (instances.station_type == energy))[:, None, :]
        nearest_km = station_km.min(axis=2, where=usable, initial=np.inf)[:, None, :]
        applies = (instances.vehicle_type == energy)[:, :, None] & np.isfinite(nearest_km)
        onward_km = np.where(applies, nearest_km, onward_km)
    return onward_km


def _slot_routes_km(
    instances: Instances, rules: Rules, km: Distance, columns_per_station: int
) -> Floats:
    """The drive of each vehicle to each station slot, or inf where the rules forbid it."""
    station_km = pairwise_km(instances.vehicle_point, instances.station_point, km)
    allowed = (
        (instances.charge_pct < rules.charge_threshold_pct)[:, :, None]
        & (instances.vehicle_type[:, :, None] == instances.station_type[:, None, :])
        & is_real(instances.station_count, station_km.shape[2])[:, None, :]
    )
    slot_exists = np.arange(columns_per_station) < instances.slots[:, None, :, None]
    route_km = np.where(allowed[..., None] & slot_exists, station_km[..., None], np.inf)
    return route_km.reshape(*station_km.shape[:2], station_km.shape[2] * columns_per_station)


def _columns_per_station(instances: Instances) -> int:
    return int(instances.slots.max(initial=1))
