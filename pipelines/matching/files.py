"""Load a user's own matrix or fleet, under a config's settings, and save its plan."""

import math
from inspect import signature
from pathlib import Path

from data import (
    ColumnChoice,
    InputError,
    SheetChoice,
    Source,
    read_settings,
    reading,
    table_source,
    write_table,
)
from data.errors import suggestion
from data.formats.roads import read_roads
from matching.files import load_matrix, read_fleet
from matching.problem import FleetProblem, Problem
from matching.rules import Rules
from matching.solving.solution import Solution
from pipelines.matching.settings import MatchingSettings

OptionalPath = Path | str | None

LEAST_RUNNING_COST = 1e-6


def load(
    matrix: Source | None = None,
    *,
    vehicles: Source | None = None,
    requests: Source | None = None,
    stations: Source | None = None,
    times: Source | None = None,
    running_cost: float | None = None,
    roads: OptionalPath = None,
    config: OptionalPath = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    labels: str | None = None,
    pairs: bool = False,
    maximize: bool = False,
    optional_pairs: bool = False,
    **rules: object,
) -> Problem:
    """Read a cost matrix, or else a fleet. Each table may be a file or a DataFrame.

    Args:
        matrix: Costs as CSV, Excel, .npy or OR-Library text, or as a DataFrame, an array or a
            SciPy sparse array, whose stored entries are the allowed pairs.
        vehicles: A table of vehicle, lat and lon.
        requests: A table of request, and where each is picked up and dropped off.
        stations: A table of station, lat and lon.
        times: A table of vehicle, request and minutes to the pickup. No other pair is made.
        running_cost: The money for a kilometre or minute of the cost. With it, the goal is the
            most profit from the requests' column `fare`.
        roads: A folder with a road network's points.csv and edges.csv.
        config: A TOML config, for its matching rules, ranges and roads.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
        labels: Which sides of a matrix are labelled: none, rows, columns or both.
        pairs: The matrix is a list of row, column and cost.
        maximize: The matrix holds profits.
        optional_pairs: Make only the pairs that improve the total.
        rules: Fields of `matching.Rules`, which win over `config`.
    """
    unknown = [name for name in rules if name not in Rules.model_fields]
    if unknown:
        known = [*signature(load).parameters, *Rules.model_fields]
        raise InputError(f"there is no argument {unknown[0]!r}; {suggestion(unknown[0], known)}")
    if matrix is not None:
        _refuse_fleet_arguments(
            vehicles=vehicles,
            requests=requests,
            stations=stations,
            roads=roads,
            times=times,
            running_cost=running_cost,
            config=config,
            **rules,
        )
        with reading(columns, sheet, labels) as choices:
            return load_matrix(matrix, pairs, maximize, optional_pairs, choices)

    if pairs or maximize or optional_pairs:
        raise InputError("`pairs`, `maximize` and `optional_pairs` are for a MATRIX")
    if vehicles is None or requests is None:
        raise InputError("give a MATRIX, or both `vehicles` and `requests`")
    settings = fleet_settings(config, roads)
    fleet_rules = settings.rules.override(**rules).for_own_fleet(has_times=times is not None)
    if running_cost is not None:
        _check_running_cost(running_cost, fleet_rules)
    with reading(columns, sheet, labels) as choices:
        network = None
        if fleet_rules.distance == "roads":
            if not settings.roads:
                raise InputError(
                    f"{config}: the distance 'roads' needs `roads = FOLDER` under [matching]"
                )
            network = read_roads(settings.roads, choices=choices)
        fleet = read_fleet(
            table_source(vehicles, "vehicles", choices),
            table_source(requests, "requests", choices),
            table_source(stations, "stations", choices),
            settings.fleet,
            network,
            table_source(times, "times", choices),
            running_cost,
        )
    return FleetProblem(fleet, fleet_rules, network)


def fleet_settings(config: OptionalPath, roads: OptionalPath) -> MatchingSettings:
    """The config's `[matching]` table. With `roads`, distances are measured on that network."""
    settings = read_settings(Path(config) if config else None, MatchingSettings, "matching")
    if not roads:
        return settings
    return settings.override(roads=roads, rules=settings.rules.override(distance="roads"))


def _refuse_fleet_arguments(**arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputError(f"`{name}` is for a fleet, not for a MATRIX")


def _check_running_cost(running_cost: float, rules: Rules) -> None:
    if not LEAST_RUNNING_COST <= running_cost < math.inf:
        raise InputError(f"`running_cost` must be a number of at least {LEAST_RUNNING_COST:g}")
    if rules.cost == "range-fit":
        raise InputError("`running_cost` is for kilometres or minutes, not for the cost range-fit")


def save(path: Path | str, solution: Solution) -> None:
    """Write the plan to a .csv, .xlsx or .parquet file."""
    write_table(Path(path), solution.table())
