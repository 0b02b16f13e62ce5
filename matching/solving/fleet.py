"""Solve a user's own fleet, check the plan, and say who goes where and why others do not."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from data.roads import Roads
from matching.checker import Outcomes, validate
from matching.costs import UNASSIGNED, CostMatrices, Plans, cost_matrices, distance_of
from matching.distances import pairwise_km
from matching.instances import Floats, Integers
from matching.problem import OwnFleet
from matching.rules import Rules
from matching.solving.solution import Line, Method, Solution, pairs_of

COLUMNS = ["vehicle", "action", "request", "station", "cost", "reason", "pickup_km", "pickup_min"]


def solve_fleet(
    fleet: OwnFleet, rules: Rules, method: Method, roads: Roads | None = None
) -> Solution:
    """In `pairs`, a column is a request's index, or else the requests' count plus a station's."""
    instance, requests = fleet.instance, len(fleet.requests)
    one_slot_each = replace(instance, slots=np.minimum(instance.slots, 1))
    [cost] = cost_matrices(one_slot_each, rules, roads).cost
    copies = np.append(np.ones(requests, int), _useful_slots(cost[:, requests:], instance.slots[0]))
    method.check_size(len(cost), copies.sum())
    place = np.repeat(np.arange(len(copies)), copies)
    [chosen] = method.solver(CostMatrices(np.ascontiguousarray(cost[None, :, place]), requests))
    goes_to = np.where(chosen == UNASSIGNED, UNASSIGNED, place[chosen])
    outcomes = check_fleet(fleet, rules, roads, goes_to)
    method.refuse(outcomes.faults[0])
    served, charging, total = outcomes.served.item(), outcomes.charging.item(), outcomes.cost.item()
    unit = "min" if rules.cost == "time" else "km"
    [pickup_km] = pairwise_km(
        instance.vehicle_point, instance.pickup_point, distance_of(rules, roads)
    )
    jobs = list(_vehicle_lines(fleet, rules, cost, pickup_km, goes_to))
    unserved = list(_unserved_lines(fleet, rules, cost, pickup_km, goes_to))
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
    if waits_min := [line["pickup_min"] for line in jobs if line["action"] == "serve"]:
        sentence += f" A pickup takes {np.mean(waits_min):.1f} min, at most {max(waits_min):.1f}."
    return Solution(
        pairs=pairs_of(goes_to),
        cost=total,
        figures=figures,
        columns=COLUMNS,
        lines=[*jobs, *unserved],
        sentence="\n".join([sentence, *assumptions]),
    )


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
    return validate(fleet.instance, rules, plans, roads)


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
    fleet: OwnFleet, rules: Rules, cost: Floats, pickup_km: Floats, goes_to: Integers
) -> Iterator[Line]:
    requests = len(fleet.requests)
    for row, (vehicle, column) in enumerate(zip(fleet.vehicles, goes_to, strict=True)):
        line: Line = {"vehicle": vehicle, "action": "stay"}
        if column >= requests:
            station = fleet.stations[column - requests]
            line |= {"action": "charge", "station": station, "cost": float(cost[row, column])}
        elif column != UNASSIGNED:
            km = float(pickup_km[row, column])
            line |= {"action": "serve", "request": fleet.requests[column]}
            line |= {"cost": float(cost[row, column]), "pickup_km": round(km, 3)}
            line["pickup_min"] = round(km * 60 / rules.speed_kmh, 1)
        elif fleet.instance.charge_pct[0, row] < rules.charge_threshold_pct:
            line["reason"] = "low charge, but no free slot of its type in range"
        yield line


def _unserved_lines(
    fleet: OwnFleet, rules: Rules, cost: Floats, pickup_km: Floats, goes_to: Integers
) -> Iterator[Line]:
    for request in np.setdiff1d(np.arange(len(fleet.requests)), goes_to):
        if able := np.isfinite(cost[:, request]).sum():
            reason = f"every vehicle that could serve it ({able}) has another job"
        else:
            reason = _why_no_vehicle(pickup_km[:, request].min(), rules)
        yield {"action": "unserved", "request": fleet.requests[request], "reason": reason}


def _why_no_vehicle(nearest_km: float, rules: Rules) -> str:
    if rules.pickup_limit_km and nearest_km > rules.pickup_limit_km:
        return f"the nearest vehicle is {nearest_km:.2f} km away, over the pickup limit"
    within = " within the pickup limit" if rules.pickup_limit_km else ""
    reserve = " and the reserve" if rules.reserve_pct else ""
    return f"no vehicle{within} has the range for its route{reserve}"
