"""The pricing step of column generation, for a fleet that is too large for a cost matrix.

`ImplicitCosts` holds enough to work out the cost of any pair when it is asked for, by the same
rules as `matching.costs`. `improving_pairs` then searches for pairs that would improve the current
plan. No route is shorter than the chord, the straight line through the earth. That gives a cheap
lower bound on a cost, by which the search skips whole tiles of nearby places.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # which loads a part only once it is used

from data.compiled import inner_kernel, kernel
from data.formats.places import EARTH_RADIUS_KM, in_space_km
from data.formats.roads import Roads
from matching.costs import distance_of, spare_km
from matching.distances import Distance, nearest_km
from matching.distances.roads import Router, router
from matching.instances import Energy, Flags, Floats, Instances, Integers
from matching.rules import Rules

RIDE, CHARGE = 0, 1  # the kinds of place: a pickup, and a station
GREAT_CIRCLE, GRID, ROADS = range(3)  # the kinds of distance
TILE_SIZE = 32  # columns
BINS = 8  # the columns are dealt into bins, and a vehicle gets up to two new pairs from each
BEST, DRAWN = 0, 1  # those two pairs: the one that gains most, and one that is chosen at random
VEHICLES_PER_CALL = 512  # Python hears Ctrl-C only between calls of a kernel
# This widens every tile. Without it, rounding could hide a station from a vehicle that stands at
# that station with no range left.
ROUNDING_KM = 1e-9


class Points(NamedTuple):
    """Points on the map, in the form that each kind of distance needs."""

    space_km: Floats  # in three dimensions, from the centre of the earth
    radians: Floats  # latitude and longitude
    junction: Integers  # the nearest one, if the distance is by road
    access_km: Floats  # to the junction

    def at(self, which: Integers) -> "Points":
        space_km, radians, junction, access_km = self
        return Points(space_km[which], radians[which], junction[which], access_km[which])


class ImplicitCosts(NamedTuple):
    """What is needed to work out the cost of any pair of a vehicle and a place.

    The places are the pickups, followed by the stations. A route is the way to the place, and then
    its rest: the trip itself, and the way on to the nearest station.
    """

    vehicles: Points
    energy: Integers
    route_limit_km: Floats  # by vehicle, for a RIDE and a CHARGE; negative where it may not go
    places: Points
    kind: Integers  # by place: RIDE or CHARGE
    rest_km: Floats  # by place and energy, the route after the place; inf for the wrong energy
    pickup_limit_km: float
    # A pair costs `base[vehicle] + per_km * the way to the place + per_rest_km * the rest`.
    base: Floats
    per_km: float
    per_rest_km: float
    distance: int  # GREAT_CIRCLE, GRID or ROADS
    bearing: float  # of the street grid, in radians
    path_km: Floats  # from junction to junction, if the distance is by road


class Pairs(NamedTuple):
    """Pairs of a vehicle and a column, with one entry for each pair in every array."""

    vehicles: np.ndarray
    columns: np.ndarray
    costs: Floats


class _Tiles(NamedTuple):
    """Groups of columns of one kind whose places lie close together, each within a sphere."""

    starts: Integers  # tile t has `columns[starts[t]:starts[t + 1]]`
    centre_km: Floats
    radius_km: Floats
    least_fixed_cost: Floats  # by tile and energy
    columns: Integers
    fixed_cost: Floats  # by column and energy: the cost of the rest, plus the price


def implicit_costs(
    instance: Instances, rules: Rules, roads: Roads | None, per_km: float
) -> ImplicitCosts:
    """The costs of a batch of one instance. `per_km` turns kilometres into the cost's unit."""
    paths = router(rules.needed_roads(roads)) if rules.distance == "roads" else None
    [pickups] = instance.pickup_point
    [stations] = instance.station_point
    [range_km] = instance.range_km
    vehicles = _points(instance.vehicle_point[0], paths)
    may_charge = instance.charge_pct[0] < rules.charge_threshold_pct
    charge_limit_km = np.where(may_charge, range_km, -1)
    base = np.zeros_like(range_km)
    if rules.cost == "range-fit":  # the cost is the range that is left after the route
        base = range_km.copy()
        per_km = -per_km
    return ImplicitCosts(
        vehicles=vehicles,
        energy=instance.vehicle_type[0],
        route_limit_km=np.column_stack([spare_km(instance, rules)[0], charge_limit_km]),
        places=_points(np.concatenate([pickups, stations]), paths),
        kind=np.repeat([RIDE, CHARGE], [len(pickups), len(stations)]),
        rest_km=_rest_km(instance, distance_of(rules, roads)),
        pickup_limit_km=float(rules.pickup_limit_km or math.inf),
        base=base,
        per_km=per_km,
        per_rest_km=0.0 if rules.cost == "empty" else per_km,
        distance={"great-circle": GREAT_CIRCLE, "grid": GRID, "roads": ROADS}[rules.distance],
        bearing=math.radians(rules.grid_bearing_deg),
        path_km=paths.paths_from(vehicles.junction) if paths else np.empty((0, 0)),
    )


def _points(degrees: Floats, paths: Router | None) -> Points:
    if paths:
        junction, access_km = paths.nearest_junction(degrees)
    else:
        junction, access_km = np.zeros(len(degrees), np.int64), np.zeros(len(degrees))
    return Points(in_space_km(degrees), np.radians(degrees), junction, access_km)


def _rest_km(instance: Instances, km: Distance) -> Floats:
    [pickups], [dropoffs] = instance.pickup_point, instance.dropoff_point
    [stations] = instance.station_point
    trip_km = km(pickups, dropoffs)
    rest_km = np.empty((len(pickups) + len(stations), len(Energy)))
    for energy in Energy:
        fits = instance.station_type[0] == energy
        onward_km = nearest_km(dropoffs, stations[fits], km) if fits.any() else 0
        rest_km[:, energy] = np.append(trip_km + onward_km, np.where(fits, 0, np.inf))
    return rest_km


def improving_pairs(
    model: ImplicitCosts,
    place_of: Integers,
    price: Floats,
    to_beat: Floats,
    rng: np.random.Generator,
) -> Pairs:
    """Some of the pairs whose cost plus price is below their vehicle's `to_beat`.

    `place_of` and `price` are by column, and a column of infinite price is never returned. Each
    vehicle's best pair is included. Others are chosen at random, because neighbouring vehicles
    would otherwise all get the same few columns.
    """
    tiles = _tiles_of(model, place_of, price)
    # With one place for each column, in the order of the tiles, the kernel reads memory in order.
    at = place_of[tiles.columns]
    tiled = model._replace(
        places=model.places.at(at), kind=model.kind[at], rest_km=model.rest_km[at]
    )
    found = np.full((len(to_beat), 2, BINS), -1)
    draws = rng.random(len(to_beat) + len(at))
    for first in range(0, len(to_beat), VEHICLES_PER_CALL):
        part = found[first : first + VEHICLES_PER_CALL]
        _find_improving(tiled, tiles, to_beat, draws, first, part)
    is_repeated = found[:, DRAWN] == found[:, BEST]
    found[:, DRAWN][is_repeated] = -1
    vehicles = np.nonzero(found >= 0)[0]
    columns = tiles.columns[found[found >= 0]]
    return Pairs(vehicles, columns, pair_costs(model, vehicles, place_of[columns]))


def _tiles_of(model: ImplicitCosts, place_of: Integers, price: Floats) -> _Tiles:
    space_km = model.places.space_km[place_of]
    runs = []
    for kind in (RIDE, CHARGE):
        columns = np.flatnonzero((model.kind[place_of] == kind) & (price < np.inf))
        # In the order of a k-d tree's leaves, neighbours in the list are neighbours on the map.
        columns = columns[scipy.spatial.KDTree(space_km[columns]).indices]
        runs += [columns[first : first + TILE_SIZE] for first in range(0, len(columns), TILE_SIZE)]
    starts = np.cumsum([0, *map(len, runs)])
    columns = np.concatenate([np.empty(0, int), *runs])
    low = np.minimum.reduceat(space_km[columns], starts[:-1])
    high = np.maximum.reduceat(space_km[columns], starts[:-1])
    rest_km = model.rest_km[place_of[columns]]
    fixed_cost = model.per_rest_km * np.nan_to_num(rest_km, posinf=0) + price[columns, None]
    fixed_cost[rest_km == np.inf] = np.inf
    radius_km = np.linalg.norm(high - low, axis=1) / 2 + ROUNDING_KM
    least = np.minimum.reduceat(fixed_cost, starts[:-1])
    return _Tiles(starts, (low + high) / 2, radius_km, least, columns, fixed_cost)


@kernel
def _find_improving(
    model: ImplicitCosts, tiles: _Tiles, to_beat: Floats, draws: Floats, first: int, found: Integers
) -> None:
    """Fill `found`, by (vehicle, BEST or DRAWN, bin), for the vehicles from `first` on.

    A pair's gain is how far its cost plus price is below `to_beat`. The DRAWN pair is the one with
    the greatest product of its gain and a uniform draw.
    """
    best = np.empty((2, BINS))
    for vehicle in range(first, first + len(found)):
        for bin_number in range(BINS):
            best[BEST, bin_number] = best[DRAWN, bin_number] = 0.0
        energy = model.energy[vehicle]
        budget = to_beat[vehicle] - model.base[vehicle]
        for tile in range(len(tiles.radius_km)):
            limit_km = _limit_km(model, vehicle, tiles.starts[tile])
            near_km = _chord_km(model, vehicle, tiles.centre_km, tile) - tiles.radius_km[tile]
            # `per_km` is negative for the cost `range-fit`, where the longest way is cheapest.
            least = min(model.per_km * near_km, model.per_km * limit_km)
            if near_km > limit_km or least + tiles.least_fixed_cost[tile, energy] >= budget:
                continue
            for place in range(tiles.starts[tile], tiles.starts[tile + 1]):
                near_km = _chord_km(model, vehicle, model.places.space_km, place)
                gain = budget - tiles.fixed_cost[place, energy]
                draw = draws[vehicle + place]
                most_gain = gain - min(model.per_km * near_km, model.per_km * limit_km)
                bin_number = place % BINS
                if near_km > limit_km or (
                    most_gain <= best[BEST, bin_number]
                    and most_gain * draw <= best[DRAWN, bin_number]
                ):
                    continue
                km = _allowed_km(model, vehicle, place)
                if km < np.inf:
                    gain -= model.per_km * km
                    if gain > best[BEST, bin_number]:
                        best[BEST, bin_number] = gain
                        found[vehicle - first, BEST, bin_number] = place
                    if gain * draw > best[DRAWN, bin_number]:
                        best[DRAWN, bin_number] = gain * draw
                        found[vehicle - first, DRAWN, bin_number] = place


@kernel
def pair_costs(model: ImplicitCosts, vehicles: Integers, places: Integers) -> Floats:
    """The cost of each pair of a vehicle and a place, or inf where the rules forbid it."""
    costs = np.empty(len(places))
    for pair in range(len(places)):
        vehicle, place = vehicles[pair], places[pair]
        costs[pair] = km = _allowed_km(model, vehicle, place)
        if km < np.inf:
            rest = model.per_rest_km * model.rest_km[place, model.energy[vehicle]]
            costs[pair] = model.base[vehicle] + model.per_km * km + rest
    return costs


def can_be_reached(model: ImplicitCosts, places: Integers) -> Flags:
    """Whether the rules let any vehicle go to each of these places."""
    return np.array([_has_vehicle(model, place) for place in places], bool)


@kernel(allocates=False)
def _has_vehicle(model: ImplicitCosts, place: int) -> bool:
    for vehicle in range(len(model.energy)):
        near_km = _chord_km(model, vehicle, model.places.space_km, place)
        if near_km <= model.pickup_limit_km and _allowed_km(model, vehicle, place) < np.inf:
            return True
    return False


@inner_kernel
def _limit_km(model: ImplicitCosts, vehicle: int, place: int) -> float:
    """An upper bound on how far the vehicle may drive to a place of this one's kind."""
    limit_km = model.route_limit_km[vehicle, model.kind[place]]
    return min(limit_km, model.pickup_limit_km) if model.kind[place] == RIDE else limit_km


@inner_kernel
def _chord_km(model: ImplicitCosts, vehicle: int, space_km: Floats, index: int) -> float:
    square = 0.0
    for axis in range(3):
        square += (model.vehicles.space_km[vehicle, axis] - space_km[index, axis]) ** 2
    return math.sqrt(square)


@inner_kernel
def _allowed_km(model: ImplicitCosts, vehicle: int, place: int) -> float:
    """The way to the place, or inf if the vehicle may not go."""
    origins, ends = model.vehicles, model.places
    if model.distance == ROADS:
        km = model.path_km[origins.junction[vehicle], ends.junction[place]]
        km = origins.access_km[vehicle] + km + ends.access_km[place]
    elif model.distance == GRID:
        north = ends.radians[place, 0] - origins.radians[vehicle, 0]
        east = ends.radians[place, 1] - origins.radians[vehicle, 1]
        east -= math.tau * np.rint(east / math.tau)
        east *= math.cos(origins.radians[vehicle, 0] + north / 2)
        sin, cos = math.sin(model.bearing), math.cos(model.bearing)
        km = EARTH_RADIUS_KM * (abs(north * cos + east * sin) + abs(east * cos - north * sin))
    else:
        chord = _chord_km(model, vehicle, ends.space_km, place) / EARTH_RADIUS_KM
        km = 2 * EARTH_RADIUS_KM * math.asin(min(chord / 2, 1.0))
    route_km = km + model.rest_km[place, model.energy[vehicle]]
    in_range = route_km <= model.route_limit_km[vehicle, model.kind[place]]
    return km if in_range and km <= _limit_km(model, vehicle, place) else np.inf
