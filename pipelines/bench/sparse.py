"""Time `matching.load` and `solve` on sparse arrays against other libraries, and on large fleets.

The costs are whole numbers, as OR-Tools needs, and every row can be matched, as the rivals need.
Each is timed from the same array to its answer, which must have our total. lapx takes only square
arrays, and OR-Tools runs if it is installed.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import lap
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from data import NoResultError, random_stream
from matching import installed_solvers
from pipelines import matching

SHAPES = ((20_000, 24_000), (10_000, 10_000))
PAIRS_PER_ROW = 30
MOST_REPEATS = 5
ENOUGH_S = 0.5  # a solver is not repeated once its calls after the first have taken this long

VEHICLES = 20_000
# name: (requests, stations, the side of the pickups' square as a share of the city's)
FLEETS = {"even": (20_000, 100, 1.0), "stations": (16_000, 5_000, 1.0), "rush": (20_000, 500, 0.4)}
CITY_CORNER = np.array([40.7, -74.0])
CITY_SIZE_DEG = np.array([0.1, 0.13])


def measure(seed: int) -> dict[str, float]:
    figures = {}
    for kind in ("uniform", "ties", "distances"):
        for rows, columns in SHAPES:
            costs = _draw(kind, rows, columns, random_stream(seed, kind))
            name = f"{kind}_{rows}x{columns}"
            ours_s, least = _timed(partial(_ours, costs))
            figures[f"{name}_ms"] = 1000 * ours_s
            for rival, solve in _rivals(rows == columns).items():
                rival_s, total = _timed(partial(solve, costs))
                if total != least:
                    raise NoResultError(f"{name}: {rival} found {total}, and heuray {least}")
                figures[f"{name}_speedup_over_{rival}"] = rival_s / ours_s
    for name, sizes in FLEETS.items():
        fleet = matching.load(**_fleet(*sizes, random_stream(seed, name)))
        figures[f"fleet_{name}_s"] = _timed(partial(matching.solve, fleet))[0]
    return figures


def _timed(call: Callable[[], object]) -> tuple[float, object]:
    """The least CPU time of two calls or more, and their result."""
    times_s: list[float] = []
    while len(times_s) < MOST_REPEATS and sum(times_s[1:]) < ENOUGH_S:
        start_s = time.process_time()
        result = call()
        times_s.append(time.process_time() - start_s)
    return min(times_s), result


def _draw(kind: str, rows: int, columns: int, stream: np.random.Generator) -> csr_array:
    starts, ends = stream.random((rows, 2)), stream.random((columns, 2))
    if kind == "distances":
        options = KDTree(ends).query(starts, PAIRS_PER_ROW)[1]
    else:
        options = stream.integers(columns, size=(rows, PAIRS_PER_ROW))
    options[:, -1] = stream.permutation(columns)[:rows]  # so that every row can be matched
    cells = np.unique(np.arange(rows)[:, None] * columns + options)
    row, column = np.divmod(cells, columns)
    if kind == "distances":
        costs = 1 + np.round(1e6 * np.linalg.norm(starts[row] - ends[column], axis=1))
    else:
        costs = 1.0 + stream.integers(10 if kind == "ties" else 100_000, size=len(row))
    return csr_array((costs, (row.astype(np.int32), column.astype(np.int32))), (rows, columns))


def _fleet(
    requests: int, stations: int, pickup_side: float, stream: np.random.Generator
) -> dict[str, Any]:
    """The arguments of `matching.load`."""

    def points(prefix: str, count: int, side: float = 1.0) -> dict[str, np.ndarray]:
        in_unit_square = 0.5 + side * (stream.random((count, 2)) - 0.5)
        lat, lon = (CITY_CORNER + CITY_SIZE_DEG * in_unit_square).T
        return {f"{prefix}lat": lat, f"{prefix}lon": lon}

    charge_pct = stream.integers(5, 101, VEHICLES)
    ends = points("pickup_", requests, pickup_side) | points("dropoff_", requests)
    return {
        "vehicles": {"vehicle": range(VEHICLES), "charge_pct": charge_pct, **points("", VEHICLES)},
        "requests": {"request": range(requests), **ends},
        "stations": {"station": range(stations), "slots": [4] * stations, **points("", stations)},
    }


def _ours(costs: csr_array) -> float:
    return matching.solve(matching.load(costs)).cost


def _rivals(is_square: bool) -> dict[str, Callable[[csr_array], float]]:
    rivals: dict[str, Callable[[csr_array], float]] = {"scipy": _scipy}
    if is_square:
        rivals["lapx"] = _lapx
    if "or-tools" in installed_solvers():
        rivals["or_tools"] = _or_tools_assignment if is_square else _or_tools_flow
    return rivals


def _scipy(costs: csr_array) -> float:
    return costs[min_weight_full_bipartite_matching(costs)].sum()


def _lapx(costs: csr_array) -> float:
    # It takes a million for infinite, so the costs are scaled down by a power of two.
    scaled = costs.data / 2**20
    size = costs.shape[0]
    columns = lap.lapmod(size, scaled, costs.indptr, costs.indices, return_cost=False)[0]
    return costs[np.arange(size), columns].sum()


def _or_tools_assignment(costs: csr_array) -> float:
    from ortools.graph.python.linear_sum_assignment import SimpleLinearSumAssignment

    pairs = costs.tocoo()
    solver = SimpleLinearSumAssignment()
    solver.add_arcs_with_cost(pairs.row, pairs.col, pairs.data.astype(np.int64))
    solver.solve()
    return solver.optimal_cost()


def _or_tools_flow(costs: csr_array) -> float:
    """Its assignment solver takes only squares. Here each row sends one unit to a common sink."""
    from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

    pairs = costs.tocoo()
    rows, columns = costs.shape
    sink = rows + columns
    tails = np.append(pairs.row, np.arange(rows, sink))
    heads = np.append(rows + pairs.col, np.full(columns, sink))
    unit_costs = np.append(pairs.data, np.zeros(columns)).astype(np.int64)
    solver = SimpleMinCostFlow()
    solver.add_arcs_with_capacity_and_unit_cost(tails, heads, np.ones_like(unit_costs), unit_costs)
    solver.set_nodes_supplies(
        np.append(np.arange(rows), sink), np.append(np.ones(rows, int), -rows)
    )
    solver.solve()
    return solver.optimal_cost()
