"""Solve a user's own fleet, check the plan, and say who goes where and why others do not."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from data.roads import Roads
from matching import UNASSIGNED, CostMatrices, Plans, Rules, cost_matrices, validate
from matching.costs import distance_of
from matching.distances import pairwise_km
from matching.instances import Floats, Instances, Integers
from matching.own_files import OwnFleet
from pipelines.matching.solution import Line, Method, Solution, pairs_of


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
    to_station = goes_to[None] >= requests
    plans = Plans(
        request=np.where(to_station, UNASSIGNED, goes_to),
        station=np.where(to_station, goes_to - requests, UNASSIGNED),
    )
    outcomes = validate(instance, rules, plans, roads)
    method.refuse(outcomes.faults[0])
    served, charging, total = outcomes.served.item(), outcomes.charging.item(), outcomes.cost.item()
    unit = "min" if rules.cost == "time" else "km"
    unserved = list(_unserved_lines(fleet, rules, roads, cost[:, :requests], goes_to))
    figures = {
        "cost_unit": unit,
        "served": served,
        "charging": charging,
        "empty_km": outcomes.empty_km.item(),
        "unserved": {line["request"]: line["reason"] for line in unserved},
        "assumptions": fleet.assumptions,
    }
    sentence = (
        f"Requests served: {served:,} of {requests:,}. Vehicles sent to a station: {charging:,}. "
        f"Cost ({rules.cost}): {total:,.2f} {unit}."
    )
    return Solution(
        pairs=pairs_of(goes_to),
        cost=total,
        figures=figures,
        columns=["vehicle", "action", "request", "station", "cost", "reason"],
        lines=[*_vehicle_lines(fleet, rules, cost, goes_to), *unserved],
        sentence="\n".join([sentence, *fleet.assumptions]),
    )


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
    fleet: OwnFleet, rules: Rules, cost: Floats, goes_to: Integers
) -> Iterator[Line]:
    requests, names = len(fleet.requests), [*fleet.requests, *fleet.stations]
    for row, (vehicle, column) in enumerate(zip(fleet.vehicles, goes_to, strict=True)):
        if column != UNASSIGNED:
            action, kind = ("serve", "request") if column < requests else ("charge", "station")
            details = {kind: names[column], "cost": float(cost[row, column])}
        elif fleet.instance.charge_pct[0, row] < rules.charge_threshold_pct:
            action, details = (
                "stay",
                {"reason": "low charge, but no free slot of its type in range"},
            )
        else:
            action, details = "stay", {}
        yield {"vehicle": vehicle, "action": action, **details}


def _unserved_lines(
    fleet: OwnFleet, rules: Rules, roads: Roads | None, cost: Floats, goes_to: Integers
) -> Iterator[Line]:
    for request in np.setdiff1d(np.arange(len(fleet.requests)), goes_to):
        if able := np.isfinite(cost[:, request]).sum():
            reason = f"every vehicle that could serve it ({able}) has another job"
        else:
            reason = _why_no_vehicle(fleet.instance, request, rules, roads)
        yield {"action": "unserved", "request": fleet.requests[request], "reason": reason}


def _why_no_vehicle(instance: Instances, request: int, rules: Rules, roads: Roads | None) -> str:
    pickup = instance.pickup_point[:, [request]]
    nearest_km = pairwise_km(instance.vehicle_point, pickup, distance_of(rules, roads)).min()
    if (limit_km := rules.pickup_limit_km) is None:
        return "no vehicle has the range for its route"
    if nearest_km > limit_km:
        return f"the nearest vehicle is {nearest_km:.2f} km away, over the pickup limit"
    return "no vehicle within the pickup limit has the range for its route"
