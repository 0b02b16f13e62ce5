"""Solve a user's own fleet, check the plan, and say who goes where and why others do not."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from data import InputError
from data.formats.roads import Roads
from data.tables.cells import MAX_CELLS
from matching.checker import Outcomes, list_faults, validate
from matching.costs import UNASSIGNED, CostMatrices, Plans, cost_matrices, distance_of
from matching.distances import Distance, nearest_km
from matching.instances import Floats, Integers
from matching.problem import OwnFleet
from matching.rules import Rules
from matching.solving.large_fleet import Assignment, assign
from matching.solving.solution import Line, NamedSolver, Solution, pairs_of

MAX_MATRIX_CELLS = 500_000  # a larger fleet is solved sooner without its matrix
COLUMNS = ["vehicle", "action", "request", "station", "cost", "reason", "pickup_km", "pickup_min"]


def solve_fleet(
    fleet: OwnFleet, rules: Rules, method: NamedSolver, roads: Roads | None = None
) -> Solution:
    """Solve a fleet, check the plan, and describe it.

    In the solution's `pairs`, a row is a vehicle. A column is a request's index, or else the
    number of requests plus a station's index.
    """
    assignment = _assign(fleet, rules, method, roads)
    outcomes = check_fleet(fleet, rules, roads, assignment.goes_to)
    method.raise_if_faulty(outcomes.faults[0])
    served, charging = outcomes.served.item(), outcomes.charging.item()
    # The checker measures on the map, so it cannot total the user's own travel times.
    total = math.fsum(assignment.cost) if fleet.times else outcomes.cost.item()
    unit = "min" if fleet.counts_minutes(rules) else "km"
    km = distance_of(rules, roads)
    jobs = list(_vehicle_lines(fleet, rules, km, assignment))
    rides = [line for line in jobs if line["action"] == "serve"]
    unserved = list(_unserved_lines(fleet, rules, km, assignment))
    assumptions = [_describe_rules(rules), *fleet.assumptions]
    figures = {
        "cost_unit": unit,
        "served": served,
        "charging": charging,
        "empty_km": outcomes.empty_km.item(),
        "unserved": {line["request"]: line["reason"] for line in unserved},
        "assumptions": assumptions,
    }
    sentence = (
        f"Requests served: {served:,} of {len(fleet.requests):,}. "
        f"Vehicles sent to a station: {charging:,}. Cost ({rules.cost}): {total:,.2f} {unit}."
    )
    columns = COLUMNS
    if fleet.fares is not None:
        fares = math.fsum(line["fare"] for line in rides)
        profit = fares - fleet.running_cost * math.fsum(line["cost"] for line in rides)
        figures |= {"fares": fares, "profit": profit}
        columns = [*COLUMNS, "fare"]
        sentence += f" Fares: {fares:,.2f}. Profit on the rides: {profit:,.2f}."
    if rides:
        waits_min = [line["pickup_min"] for line in rides]
        sentence += f" A pickup takes {np.mean(waits_min):.1f} min, at most {max(waits_min):.1f}."
    return Solution(
        pairs=pairs_of(assignment.goes_to),
        cost=total,
        figures=figures,
        columns=columns,
        lines=[*jobs, *unserved],
        sentence="\n".join([sentence, *assumptions]),
    )


def _assign(fleet: OwnFleet, rules: Rules, method: NamedSolver, roads: Roads | None) -> Assignment:
    """Solve by column generation if the fleet needs it and the method allows it, or by a matrix."""
    vehicles, requests = len(fleet.vehicles), len(fleet.requests)
    has_own_costs = fleet.times is not None or fleet.fares is not None
    if has_own_costs and not method.has_sparse_form:
        raise InputError(f"{method.name} takes no `times` or `running_cost`; leave `method` out")
    cells = vehicles * (requests + np.clip(fleet.instance.slots, 1, vehicles).sum())
    onward_cells = requests * len(fleet.stations)
    if method.has_sparse_form and (has_own_costs or cells + onward_cells > MAX_MATRIX_CELLS):
        return assign(fleet, rules, roads)
    return _assign_by_matrix(fleet, rules, method, roads)


def _assign_by_matrix(
    fleet: OwnFleet, rules: Rules, method: NamedSolver, roads: Roads | None
) -> Assignment:
    """Build one column for each station, repeat it for each slot that can be of use, and solve."""
    instance = fleet.instance
    vehicles, requests = len(fleet.vehicles), len(fleet.requests)
    # The first matrix has every station, and only memory limits it, whatever the method.
    unpruned = method._replace(max_cells=MAX_CELLS)
    unpruned.check_size(vehicles, requests + len(fleet.stations))
    unpruned.check_size(requests, len(fleet.stations))
    one_slot_each = replace(instance, slots=np.minimum(instance.slots, 1))
    [cost] = cost_matrices(one_slot_each, rules, roads).cost
    copies = np.append(np.ones(requests, int), _useful_slots(cost[:, requests:], instance.slots[0]))
    method.check_size(len(cost), copies.sum())
    place = np.repeat(np.arange(len(copies)), copies)
    [chosen] = method.solver(CostMatrices(np.ascontiguousarray(cost[None, :, place]), requests))
    goes_to = np.where(chosen == UNASSIGNED, UNASSIGNED, place[chosen])
    could_be_served = np.isfinite(cost[:, :requests]).any(axis=0)
    return Assignment(goes_to, cost[np.arange(vehicles), goes_to], could_be_served)


def _describe_rules(rules: Rules) -> str:
    limit = f"up to {rules.pickup_limit_km:g} km" if rules.pickup_limit_km else "any distance"
    return (
        f"A pickup may be {limit} away (`pickup_limit_km`), and a ride must leave "
        f"{rules.reserve_pct:g}% of charge (`reserve_pct`). The distance is {rules.distance}, "
        f"driven at {rules.speed_kmh:g} km/h."
    )


def check_fleet(
    fleet: OwnFleet, rules: Rules, roads: Roads | None, goes_to: np.ndarray
) -> Outcomes:
    """Check a plan that is given as each vehicle's column, numbered as in `solve_fleet`."""
    requests = len(fleet.requests)
    to_station = goes_to[None] >= requests
    plans = Plans(
        request=np.where(to_station, UNASSIGNED, goes_to),
        station=np.where(to_station, goes_to - requests, UNASSIGNED),
    )
    outcomes = validate(fleet.instance, rules, plans, roads)
    if fleet.times:
        outcomes.faults[0].extend(list_faults(fleet.times, pairs_of(plans.request[0])))
    return outcomes


def _useful_slots(station_cost: Floats, slots: Integers) -> Integers:
    """How many of each station's slots an optimal plan may need.

    If n vehicles can charge, each of them finds a free slot among its n cheapest. So a slot that is
    not among the n cheapest of any vehicle can be left out.
    """
    costs = station_cost[np.isfinite(station_cost).any(axis=1)]
    useful = np.zeros_like(slots)
    for cost in costs:
        order = np.argsort(cost)[: np.isfinite(cost).sum()]
        cheaper = np.cumsum(slots[order]) - slots[order]
        useful[order] = np.maximum(useful[order], np.minimum(slots[order], len(costs) - cheaper))
    return useful


def _vehicle_lines(
    fleet: OwnFleet, rules: Rules, km: Distance, assignment: Assignment
) -> Iterator[Line]:
    """One line for each vehicle, which says whether it serves, charges or stays."""
    instance = fleet.instance
    requests = len(fleet.requests)
    goes_to = assignment.goes_to
    pickups = instance.pickup_point[0, goes_to.clip(0, requests - 1)]
    pickup_km = km(instance.vehicle_point[0], pickups).tolist()
    for row, column in enumerate(goes_to.tolist()):
        line: Line = {"vehicle": fleet.vehicles[row], "action": "stay"}
        cost = float(assignment.cost[row])
        if column >= requests:
            line |= {"action": "charge", "station": fleet.stations[column - requests], "cost": cost}
        elif column != UNASSIGNED:
            minutes = cost if fleet.times else pickup_km[row] * 60 / rules.speed_kmh
            line |= {"action": "serve", "request": fleet.requests[column], "cost": cost}
            line |= {"pickup_km": round(pickup_km[row], 3), "pickup_min": round(minutes, 1)}
            if fleet.fares is not None:
                line["fare"] = float(fleet.fares[column])
        elif instance.charge_pct[0, row] < rules.charge_threshold_pct:
            line["reason"] = "low charge, but no free slot of its type in range"
        yield line


def _unserved_lines(
    fleet: OwnFleet, rules: Rules, km: Distance, assignment: Assignment
) -> Iterator[Line]:
    """One line for each request that gets no vehicle, with the reason."""
    unserved = np.setdiff1d(np.arange(len(fleet.requests)), assignment.goes_to)
    busy = "every vehicle that could serve it has another job"
    if fleet.fares is not None:
        busy += " or would not gain"
    reasons = dict.fromkeys(unserved, busy)
    unreachable = unserved[~assignment.could_be_served[unserved]]
    if fleet.times:
        for request in unreachable:
            reasons[request] = "no vehicle with a time to it has the range and may go"
        for request in np.setdiff1d(unreachable, fleet.times.columns):
            reasons[request] = "it has no time listed"
    elif len(unreachable):
        pickups = fleet.instance.pickup_point[0, unreachable]
        starts = fleet.instance.vehicle_point[0]
        # Streets may be one-way, and the drive is from the vehicle to the pickup.
        vehicle_km = nearest_km(pickups, starts, lambda pickup, start: km(start, pickup))
        for request, away_km in zip(unreachable, vehicle_km, strict=True):
            reasons[request] = _why_no_vehicle(away_km, rules)
    for request, reason in reasons.items():
        yield {"action": "unserved", "request": fleet.requests[request], "reason": reason}


def _why_no_vehicle(away_km: float, rules: Rules) -> str:
    if rules.pickup_limit_km and away_km > rules.pickup_limit_km:
        return f"the nearest vehicle is {away_km:.2f} km away, over the pickup limit"
    within = " within the pickup limit" if rules.pickup_limit_km else ""
    reserve = " and the reserve" if rules.reserve_pct else ""
    return f"no vehicle{within} has the range for its route{reserve}"
