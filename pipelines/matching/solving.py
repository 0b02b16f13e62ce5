"""Solve a user's own matrix or fleet, check the plan, and say who goes where."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from data import InputError
from data.matrices import MAX_CELLS, Matrix
from data.roads import Roads
from matching import UNASSIGNED, CostMatrices, Plans, Rules, Solver, cost_matrices, validate
from matching.costs import distance_of
from matching.distances import pairwise_km
from matching.instances import Floats, Instances, Integers
from matching.own_files import OwnFleet

Line = dict[str, Any]


class Method(NamedTuple):
    name: str
    solver: Solver
    max_cells: int = MAX_CELLS

    def check_size(self, rows: int, columns: int) -> None:
        if rows * columns > self.max_cells:
            raise InputError(
                f"{rows:,} x {columns:,} costs are over {self.name}'s limit of {self.max_cells:,}"
            )


class InfeasiblePlanError(Exception):
    """A method's plan failed the independent check."""


@dataclass(frozen=True)
class Solution:
    pairs: list[tuple[int, int]]
    cost: float
    figures: dict[str, Any]
    columns: list[str]  # of `lines`, which say who goes where and why others do not
    lines: list[Line]
    sentence: str

    def summary(self) -> dict[str, Any]:
        return {"pairs": self.pairs, "cost": self.cost, **self.figures, "plan": self.lines}

    def table(self) -> dict[str, list[Any]]:
        return {column: [line.get(column) for line in self.lines] for column in self.columns}


def solve_matrix(matrix: Matrix, method: Method) -> Solution:
    cost = matrix.values
    method.check_size(*cost.shape)
    pairs = _pairs(method.solver(CostMatrices.bare(cost[None]))[0]) if cost.size else []
    _refuse(list(matrix_faults(cost, pairs)))
    try:
        total = math.fsum(cost[pair] for pair in pairs)
    except OverflowError:
        raise InputError("the costs add up to more than a float holds; forbid with inf") from None
    labels = {"row_label": matrix.row_labels, "column_label": matrix.column_labels}
    columns = ["row", "column", *(name for name in labels if labels[name]), "cost", "reason"]
    rows, width = cost.shape
    sentence = f"Pairs: {len(pairs):,} in {rows:,} rows and {width:,} columns. Cost: {total:.12g}."
    return Solution(pairs, total, {}, columns, list(_matrix_lines(matrix, dict(pairs))), sentence)


def matrix_faults(cost: Floats, pairs: list[tuple[int, int]]) -> Iterator[str]:
    """The check of a bare matrix's plan, which shares no code with any solver."""
    taken = set()
    for row, column in pairs:
        if not (0 <= row < cost.shape[0] and 0 <= column < cost.shape[1]):
            yield f"there is no row {row}, column {column}"
        elif cost[row, column] == math.inf:
            yield f"row {row}, column {column} is forbidden"
        elif column in taken:
            yield f"column {column} is taken twice"
        taken.add(column)


def _matrix_lines(matrix: Matrix, column_of: dict[int, int]) -> Iterator[Line]:
    for row, costs in enumerate(matrix.values):
        line: Line = {"row": row}
        if matrix.row_labels:
            line["row_label"] = matrix.row_labels[row]
        if row not in column_of:
            some = np.isfinite(costs).any()
            yield line | {
                "reason": "its columns went to other rows" if some else "no allowed column"
            }
            continue
        line |= {"column": column_of[row], "cost": float(costs[column_of[row]])}
        if matrix.column_labels:
            line["column_label"] = matrix.column_labels[column_of[row]]
        yield line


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
    _refuse(outcomes.faults[0])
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
        pairs=_pairs(goes_to),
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


def _pairs(column_of: Integers) -> list[tuple[int, int]]:
    return [(row, column) for row, column in enumerate(column_of.tolist()) if column != UNASSIGNED]


def _refuse(faults: list[str]) -> None:
    if faults:
        raise InfeasiblePlanError("; ".join(faults[:5]))
