"""The pairs of a fleet that is too large for a matrix: each is worked out when it is asked for.

The rules are those of `costs`. No distance is shorter than the chord through the earth, so whole
tiles of places are passed over by that bound.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # which loads a part only once it is used

from data.compiled import inner_kernel, kernel
from data.formats.places import EARTH_RADIUS_KM, in_space_km
from data.formats.roads import Roads
from matching.costs import distance_of, spare_km
from matching.distances import nearest_km
from matching.distances.roads import router
from matching.instances import Energy, Flags, Floats, Instances, Integers
from matching.rules import Rules

RIDE, CHARGE = 0, 1
GREAT_CIRCLE, GRID, ROADS = range(3)
TILE = 32
BINS = 8  # the columns are dealt into bins, and a vehicle is offered up to two from each
VEHICLES_A_CALL = 512
ROUNDING_KM = 1e-9  # must not put a tile out of reach of a flat car that stands at its station


class Points(NamedTuple):
    space_km: Floats
    radians: Floats
    junction: Integers
    access_km: Floats  # to the junction

    def at(self, which: Integers) -> "Points":
        space_km, radians, junction, access_km = self
        return Points(space_km[which], radians[which], junction[which], access_km[which])


class Reach(NamedTuple):
    """Places are the pickups, then the stations."""

    vehicles: Points
    energy: Integers
    route_limit_km: Floats  # by vehicle, for a RIDE and a CHARGE; negative where it may not go
    places: Points
    kind: Integers
    rest_km: Floats  # by place and energy, the route after the place; inf for the wrong energy
    pickup_limit_km: float
    # A pair costs `base[vehicle] + per_km * the way to the place + per_rest_km * the rest`.
    base: Floats
    per_km: float
    per_rest_km: float
    distance: int
    bearing: float
    path_km: Floats


class _Tiles(NamedTuple):
    """Runs of columns of one kind that lie close together."""

    starts: Integers
    centre_km: Floats
    radius_km: Floats
    least_extra: Floats  # by tile and energy
    columns: Integers
    extra: Floats  # by column and energy: the cost of the rest, plus the price


def reach_of(instance: Instances, rules: Rules, roads: Roads | None, per_km: float) -> Reach:
    """For a batch of one. `per_km` turns kilometres into the cost's unit."""
    km = distance_of(rules, roads)
    paths = router(rules.needed_roads(roads)) if rules.distance == "roads" else None

    def points(degrees: Floats) -> Points:
        nowhere = np.zeros(len(degrees), np.int64), np.zeros(len(degrees))
        access = paths.nearest_junction(degrees) if paths else nowhere
        return Points(in_space_km(degrees), np.radians(degrees), *access)

    [pickups], [dropoffs] = instance.pickup_point, instance.dropoff_point
    [stations], [range_km] = instance.station_point, instance.range_km
    vehicles, trip_km = points(instance.vehicle_point[0]), km(pickups, dropoffs)
    rest_km = np.empty((len(pickups) + len(stations), len(Energy)))
    for energy in Energy:
        fits = instance.station_type[0] == energy
        onward_km = nearest_km(dropoffs, stations[fits], km) if fits.any() else 0
        rest_km[:, energy] = np.append(trip_km + onward_km, np.where(fits, 0, np.inf))
    may_charge = instance.charge_pct[0] < rules.charge_threshold_pct
    per_km = -per_km if rules.cost == "range-fit" else per_km
    return Reach(
        vehicles,
        instance.vehicle_type[0],
        np.column_stack([spare_km(instance, rules)[0], np.where(may_charge, range_km, -1)]),
        points(np.concatenate([pickups, stations])),
        np.repeat([RIDE, CHARGE], [len(pickups), len(stations)]),
        rest_km,
        float(rules.pickup_limit_km or math.inf),
        range_km * (rules.cost == "range-fit"),
        per_km,
        0.0 if rules.cost == "empty" else per_km,
        {"great-circle": GREAT_CIRCLE, "grid": GRID, "roads": ROADS}[rules.distance],
        math.radians(rules.grid_bearing_deg),
        paths.paths_from(vehicles.junction) if paths else np.empty((0, 0)),
    )


def offers(
    reach: Reach, place_of: Integers, price: Floats, to_beat: Floats, rng: np.random.Generator
) -> tuple[Integers, Integers, Floats]:
    """The vehicle, column and cost of some pairs whose cost plus price is below `to_beat`.

    They include each vehicle's best. Others are drawn by lot, or neighbours would all be offered
    the same few. A column of infinite price is never offered.
    """
    tiles = _tiles(reach, place_of, price)
    at = place_of[tiles.columns]
    tiled = reach._replace(
        places=reach.places.at(at), kind=reach.kind[at], rest_km=reach.rest_km[at]
    )
    found, luck = np.full((len(to_beat), 2, BINS), -1), rng.random(len(to_beat) + len(at))
    for first in range(0, len(to_beat), VEHICLES_A_CALL):
        _offer(tiled, tiles, to_beat, luck, first, found[first : first + VEHICLES_A_CALL])
    found[:, 1][found[:, 1] == found[:, 0]] = -1
    vehicles, columns = np.nonzero(found >= 0)[0], tiles.columns[found[found >= 0]]
    return vehicles, columns, pair_costs(reach, vehicles, place_of[columns])


def _tiles(reach: Reach, place_of: Integers, price: Floats) -> _Tiles:
    space_km, runs = reach.places.space_km[place_of], []
    for kind in (RIDE, CHARGE):
        columns = np.flatnonzero((reach.kind[place_of] == kind) & (price < np.inf))
        columns = columns[scipy.spatial.KDTree(space_km[columns]).indices]
        runs += [columns[first : first + TILE] for first in range(0, len(columns), TILE)]
    starts, columns = np.cumsum([0, *map(len, runs)]), np.concatenate([np.empty(0, int), *runs])
    low, high = (edge.reduceat(space_km[columns], starts[:-1]) for edge in (np.minimum, np.maximum))
    rest_km = reach.rest_km[place_of[columns]]
    extra = reach.per_rest_km * np.nan_to_num(rest_km, posinf=0) + price[columns, None]
    extra[rest_km == np.inf] = np.inf
    radius_km = np.linalg.norm(high - low, axis=1) / 2 + ROUNDING_KM
    least = np.minimum.reduceat(extra, starts[:-1])
    return _Tiles(starts, (low + high) / 2, radius_km, least, columns, extra)


@kernel
def _offer(
    reach: Reach, tiles: _Tiles, to_beat: Floats, luck: Floats, first: int, found: Integers
) -> None:
    best = np.empty((2, BINS))
    for vehicle in range(first, first + len(found)):
        for each in range(BINS):
            best[0, each] = best[1, each] = 0.0
        energy, room = reach.energy[vehicle], to_beat[vehicle] - reach.base[vehicle]
        for tile in range(len(tiles.radius_km)):
            limit_km = _limit_km(reach, vehicle, tiles.starts[tile])
            near_km = _chord_km(reach, vehicle, tiles.centre_km, tile) - tiles.radius_km[tile]
            least = min(reach.per_km * near_km, reach.per_km * limit_km)
            if near_km > limit_km or least + tiles.least_extra[tile, energy] >= room:
                continue
            for place in range(tiles.starts[tile], tiles.starts[tile + 1]):
                near_km = _chord_km(reach, vehicle, reach.places.space_km, place)
                gain, lot = room - tiles.extra[place, energy], luck[vehicle + place]
                most, each = (
                    gain - min(reach.per_km * near_km, reach.per_km * limit_km),
                    place % BINS,
                )
                if near_km > limit_km or (most <= best[0, each] and most * lot <= best[1, each]):
                    continue
                km = _allowed_km(reach, vehicle, place)
                if km < np.inf:
                    gain -= reach.per_km * km
                    if gain > best[0, each]:
                        best[0, each], found[vehicle - first, 0, each] = gain, place
                    if gain * lot > best[1, each]:
                        best[1, each], found[vehicle - first, 1, each] = gain * lot, place


@kernel
def pair_costs(reach: Reach, vehicles: Integers, places: Integers) -> Floats:
    """Infinite where the rules forbid the pair."""
    costs = np.empty(len(places))
    for pair in range(len(places)):
        vehicle, place = vehicles[pair], places[pair]
        costs[pair] = km = _allowed_km(reach, vehicle, place)
        if km < np.inf:
            rest = reach.per_rest_km * reach.rest_km[place, reach.energy[vehicle]]
            costs[pair] = reach.base[vehicle] + reach.per_km * km + rest
    return costs


def can_be_reached(reach: Reach, places: Integers) -> Flags:
    return np.array([_has_vehicle(reach, place) for place in places], bool)


@kernel(allocates=False)
def _has_vehicle(reach: Reach, place: int) -> bool:
    for vehicle in range(len(reach.energy)):
        near_km = _chord_km(reach, vehicle, reach.places.space_km, place)
        if near_km <= reach.pickup_limit_km and _allowed_km(reach, vehicle, place) < np.inf:
            return True
    return False


@inner_kernel
def _limit_km(reach: Reach, vehicle: int, place: int) -> float:
    limit_km = reach.route_limit_km[vehicle, reach.kind[place]]
    return min(limit_km, reach.pickup_limit_km) if reach.kind[place] == RIDE else limit_km


@inner_kernel
def _chord_km(reach: Reach, vehicle: int, space_km: Floats, index: int) -> float:
    square = 0.0
    for axis in range(3):
        square += (reach.vehicles.space_km[vehicle, axis] - space_km[index, axis]) ** 2
    return math.sqrt(square)


@inner_kernel
def _allowed_km(reach: Reach, vehicle: int, place: int) -> float:
    """The way to the place, or inf if the vehicle may not go."""
    origins, ends = reach.vehicles, reach.places
    if reach.distance == ROADS:
        km = reach.path_km[origins.junction[vehicle], ends.junction[place]]
        km = origins.access_km[vehicle] + km + ends.access_km[place]
    elif reach.distance == GRID:
        north = ends.radians[place, 0] - origins.radians[vehicle, 0]
        east = ends.radians[place, 1] - origins.radians[vehicle, 1]
        east -= math.tau * np.rint(east / math.tau)
        east *= math.cos(origins.radians[vehicle, 0] + north / 2)
        sin, cos = math.sin(reach.bearing), math.cos(reach.bearing)
        km = EARTH_RADIUS_KM * (abs(north * cos + east * sin) + abs(east * cos - north * sin))
    else:
        chord = _chord_km(reach, vehicle, ends.space_km, place) / EARTH_RADIUS_KM
        km = 2 * EARTH_RADIUS_KM * math.asin(min(chord / 2, 1.0))
    route_km = km + reach.rest_km[place, reach.energy[vehicle]]
    in_range = route_km <= reach.route_limit_km[vehicle, reach.kind[place]]
    return km if in_range and km <= _limit_km(reach, vehicle, place) else np.inf
