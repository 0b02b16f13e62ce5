"""`heuray matching solve`. It imports what it needs late, so that `--help` stays quick."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from data import InputError, NoResultError, check_table_path, write_table
from pipelines.console import Json, Seed, emit
from pipelines.report import Table

if TYPE_CHECKING:
    from pipelines.matching.solving import Method, Solution

PRINTED_LINES = 200

# Heuristics and networks look at every open pair for each one they take.
MAX_HEURISTIC_CELLS = 4_000_000
MAX_NETWORK_CELLS = 1_000_000


def solve(
    matrix: Annotated[
        Path | None,
        typer.Argument(metavar="[MATRIX]", help="Costs as CSV, Excel, .npy or OR-Library text."),
    ] = None,
    vehicles: Annotated[
        Path | None, typer.Option(help="vehicle,lat,lon; optional type,charge_pct,range_km.")
    ] = None,
    requests: Annotated[
        Path | None, typer.Option(help="request,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon.")
    ] = None,
    stations: Annotated[
        Path | None, typer.Option(help="station,lat,lon; optional type,slots.")
    ] = None,
    method: Annotated[str, typer.Option(help="A solver or network. The default is exact.")] = "jvc",
    model: Annotated[Path | None, typer.Option(help="A trained network for the method.")] = None,
    cost: Annotated[
        str | None, typer.Option(help="distance (the default), time or range-fit.")
    ] = None,
    charge_threshold_pct: Annotated[
        float | None, typer.Option(help="Vehicles with less may go to a station. By default 30.")
    ] = None,
    pickup_limit_km: Annotated[
        float | None, typer.Option(help="The farthest a vehicle may drive to a pickup.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML config, for its matching rules, ranges and roads.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the plan to a .csv, .xlsx or .parquet file.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say who goes where, for a cost matrix or for your own vehicles, requests and stations."""
    rules = {
        "cost": cost,
        "charge_threshold_pct": charge_threshold_pct,
        "pickup_limit_km": pickup_limit_km,
    }
    if out:
        check_table_path(out, matrix, vehicles, requests, stations)
    from data.matrices import read_matrix
    from pipelines.matching.solving import InfeasiblePlanError, solve_matrix

    method = method.strip().lower()
    try:
        if matrix:
            _refuse_for_matrix(
                vehicles=vehicles, requests=requests, stations=stations, config=config, **rules
            )
            solution = solve_matrix(read_matrix(matrix), _method(method, model, seed))
        elif vehicles and requests:
            chosen = _method(method, model, seed)
            solution = _solve_files(vehicles, requests, stations, config, rules, chosen)
        else:
            raise InputError("give a MATRIX, or both --vehicles and --requests")
    except InfeasiblePlanError as error:
        raise NoResultError(f"{method} found no feasible plan: {error}") from None
    if out:
        write_table(out, solution.table())
    written = [f"Plan: {out}"] if out else []
    summary = {"method": method, **solution.summary()}
    emit(summary, as_json, _plan_table(solution, method), solution.sentence, *written)


def _refuse_for_matrix(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} is for a fleet, not for a MATRIX")


def _method(name: str, model: Path | None, seed: int) -> "Method":
    from matching import EXACT_SOLVERS, HEURISTICS
    from matching.solvers.search import tabu
    from pipelines.matching.methods import solver
    from pipelines.matching.solving import Method

    if model and name in (*EXACT_SOLVERS, *HEURISTICS):
        raise InputError(f"{name} takes no --model; name a network, as in --method pgn")
    chosen = partial(tabu, seed=seed) if name == "tabu" else solver(name, model)
    if name in EXACT_SOLVERS:
        return Method(name, chosen)
    return Method(name, chosen, MAX_HEURISTIC_CELLS if name in HEURISTICS else MAX_NETWORK_CELLS)


def _solve_files(
    vehicles: Path,
    requests: Path,
    stations: Path | None,
    config: Path | None,
    rule_options: dict[str, Any],
    method: "Method",
) -> "Solution":
    from data import read_settings
    from data.roads import read_roads
    from matching.own_files import read_fleet
    from pipelines.matching.settings import MatchingSettings
    from pipelines.matching.solving import solve_fleet

    settings = read_settings(config, MatchingSettings, "matching")
    rules = settings.rules.override(**rule_options)
    if rules.distance == "roads" and not settings.roads:
        raise InputError(f"{config}: the distance `roads` needs `roads = FOLDER` under [matching]")
    fleet = read_fleet(vehicles, requests, stations, settings.fleet)
    return solve_fleet(fleet, rules, method, read_roads(settings.roads) if settings.roads else None)


def _plan_table(solution: "Solution", method: str) -> Table:
    def shown(value: object) -> str:
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    lines, more = solution.lines[:PRINTED_LINES], len(solution.lines) - PRINTED_LINES
    columns = [column for column in solution.columns if any(column in line for line in lines)]
    rows = [[shown(line.get(column, "")) for column in columns] for line in lines]
    note = f"and {more:,} more, in --out or --json" if more > 0 else ""
    return Table(f"Plan by {method}", columns, rows, note)
