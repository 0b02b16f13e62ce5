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
from matching.solving.solution import Line, Method, Solution, pairs_of

MATRIX_CELLS = 500_000  # a larger fleet is solved sooner without its matrix
COLUMNS = ["vehicle", "action", "request", "station", "cost", "reason", "pickup_km", "pickup_min"]


def solve_fleet(
    fleet: OwnFleet, rules: Rules, method: Method, roads: Roads | None = None
) -> Solution:
    """In `pairs`, a column is a request's index, or else the requests' count plus a station's."""
    assignment, requests = _assign(fleet, rules, method, roads), len(fleet.requests)
    outcomes = check_fleet(fleet, rules, roads, assignment.goes_to)
    method.refuse(outcomes.faults[0])
    served, charging, total = outcomes.served.item(), outcomes.charging.item(), outcomes.cost.item()
    if fleet.times:
        total = math.fsum(assignment.cost)
    unit, km = "min" if fleet.counts_minutes(rules) else "km", distance_of(rules, roads)
    jobs = list(_vehicle_lines(fleet, rules, km, assignment))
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
        f"Requests served: {served:,} of {requests:,}. Vehicles sent to a station: {charging:,}. "
        f"Cost ({rules.cost}): {total:,.2f} {unit}."
    )
    columns = COLUMNS
    if fleet.fares is not None:
        rides = [line for line in jobs if line["action"] == "serve"]
        fares = math.fsum(line["fare"] for line in rides)
        profit = fares - fleet.running_cost * math.fsum(line["cost"] for line in rides)
        figures, columns = figures | {"fares": fares, "profit": profit}, [*COLUMNS, "fare"]
        sentence += f" Fares: {fares:,.2f}. Profit on the rides: {profit:,.2f}."
    if waits_min := [line["pickup_min"] for line in jobs if line["action"] == "serve"]:
        sentence += f" A pickup takes {np.mean(waits_min):.1f} min, at most {max(waits_min):.1f}."
    return Solution(
        pairs=pairs_of(assignment.goes_to),
        cost=total,
        figures=figures,
        columns=columns,
        lines=[*jobs, *unserved],
        sentence="\n".join([sentence, *assumptions]),
    )


def _assign(fleet: OwnFleet, rules: Rules, method: Method, roads: Roads | None) -> Assignment:
    instance, vehicles, requests = fleet.instance, len(fleet.vehicles), len(fleet.requests)
    has_own_costs = fleet.times is not None or fleet.fares is not None
    if has_own_costs and not method.takes_lists:
        raise InputError(f"{method.name} takes no --times or --running-cost; leave --method out")
    cells = vehicles * (requests + np.clip(instance.slots, 1, vehicles).sum())
    onward_cells = requests * len(fleet.stations)
    if method.takes_lists and (has_own_costs or cells + onward_cells > MATRIX_CELLS):
        return assign(fleet, rules, roads)
    # The matrix is built for every station before the useless ones are dropped.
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
        f"A pickup may be {limit} away (--pickup-limit-km), and a ride must leave "
        f"{rules.reserve_pct:g}% of charge (--reserve-pct). The distance is `{rules.distance}`, "
        f"driven at {rules.speed_kmh:g} km/h."
    )


def check_fleet(
    fleet: OwnFleet, rules: Rules, roads: Roads | None, goes_to: np.ndarray
) -> Outcomes:
    """Given each vehicle's column."""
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
    """Of n vehicles that can charge, each finds a free slot among its n cheapest."""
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
    instance, requests, goes_to = fleet.instance, len(fleet.requests), assignment.goes_to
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
    unserved = np.setdiff1d(np.arange(len(fleet.requests)), assignment.goes_to)
    busy = "every vehicle that could serve it has another job"
    reasons = dict.fromkeys(unserved, busy if fleet.fares is None else f"{busy} or would not gain")
    if len(lost := unserved[~assignment.could_be_served[unserved]]):
        pickups, starts = fleet.instance.pickup_point[0, lost], fleet.instance.vehicle_point[0]
        vehicle_km = nearest_km(pickups, starts, lambda pickup, start: km(start, pickup))
        for request, away_km in zip(lost, vehicle_km, strict=True):
            reasons[request] = _why_no_vehicle(away_km, rules)
        if fleet.times:
            reasons |= dict.fromkeys(lost, "no vehicle with a time to it has the range and may go")
            reasons |= dict.fromkeys(
                np.setdiff1d(lost, fleet.times.columns), "it has no time listed"
            )
    for request, reason in reasons.items():
        yield {"action": "unserved", "request": fleet.requests[request], "reason": reason}


def _why_no_vehicle(away_km: float, rules: Rules) -> str:
    if rules.pickup_limit_km and away_km > rules.pickup_limit_km:
        return f"the nearest vehicle is {away_km:.2f} km away, over the pickup limit"
    within = " within the pickup limit" if rules.pickup_limit_km else ""
    reserve = " and the reserve" if rules.reserve_pct else ""
    return f"no vehicle{within} has the range for its route{reserve}"
