"""`heuray matching solve`."""

from pathlib import Path
from typing import Annotated

import typer

from data import check_table_path
from matching import solving
from matching.solving.solution import Solution
from pipelines.matching import files
from pipelines.options import Common, MatrixReading, Options, Roads
from pipelines.report import Table

PRINTED_LINES = 200  # of a plan


class MatrixOptions(Options):
    """The arguments of `load` that are for a matrix."""

    matrix: Annotated[
        Path | None,
        typer.Argument(metavar="[MATRIX]", help="Costs as CSV, Excel, .npy or OR-Library text."),
    ] = None
    pairs: Annotated[bool, typer.Option("--pairs", help="MATRIX is a list of row,column,cost.")] = (
        False
    )
    maximize: Annotated[
        bool, typer.Option("--maximize", help="MATRIX holds profits, not costs.")
    ] = False
    optional_pairs: Annotated[
        bool, typer.Option("--optional-pairs", help="Make only the pairs that improve the total.")
    ] = False


class FleetOptions(Options):
    """The arguments of `load` that are for a fleet. The last four are fields of `Rules`."""

    vehicles: Annotated[
        Path | None, typer.Option(help="vehicle,lat,lon; optional type,charge_pct,range_km.")
    ] = None
    requests: Annotated[
        Path | None, typer.Option(help="request,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon.")
    ] = None
    stations: Annotated[Path | None, typer.Option(help="station,lat,lon; optional type,slots.")] = (
        None
    )
    times: Annotated[
        Path | None, typer.Option(help="vehicle,request,minutes: your own times to the pickups.")
    ] = None
    running_cost: Annotated[
        float | None,
        typer.Option(help="Money for a km or minute of the cost: seek most profit from `fare`."),
    ] = None
    roads: Roads = None
    config: Annotated[
        Path | None, typer.Option(help="A TOML config, for its matching rules, ranges and roads.")
    ] = None

    cost: Annotated[
        str | None,
        typer.Option(help="empty (no rider; the default), distance, time or range-fit."),
    ] = None
    charge_threshold_pct: Annotated[
        float | None, typer.Option(help="Vehicles with less may go to a station. By default 30.")
    ] = None
    pickup_limit_km: Annotated[
        float | None, typer.Option(help="The farthest drive to a pickup: 3 by default, or inf.")
    ] = None
    reserve_pct: Annotated[
        float | None, typer.Option(help="The charge that a ride must leave. By default 10.")
    ] = None

    def inputs(self) -> list[Path | None]:
        """The files that the plan must not overwrite, with those that the config names."""
        settings = files.fleet_settings(self.config, self.roads)
        return [self.vehicles, self.requests, self.stations, self.times, *settings.inputs]


def solve(
    matrix_options: MatrixOptions,
    fleet_options: FleetOptions,
    tables: MatrixReading,
    common: Common,
    method: Annotated[str, typer.Option(help="A solver or network. The default is exact.")] = "jvc",
    model: Annotated[Path | None, typer.Option(help="A trained network for the method.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="Write the plan to a .csv, .xlsx or .parquet file.")
    ] = None,
) -> None:
    if out:
        check_table_path(out, matrix_options.matrix, *fleet_options.inputs())
    problem = files.load(**vars(matrix_options), **vars(fleet_options), **vars(tables))
    method = method.strip().lower()
    solution = solving.solve(problem, method, common.seed, model)
    if out:
        files.save(out, solution)
    written = [f"Plan: {out}"] if out else []
    summary = {"method": method, **solution.summary()}
    common.emit(summary, _plan_table(solution, method), solution.sentence, *written)


def _plan_table(solution: Solution, method: str) -> Table:
    def shown(value: object) -> str:
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    lines = solution.lines[:PRINTED_LINES]
    more = len(solution.lines) - len(lines)
    columns = [column for column in solution.columns if any(column in line for line in lines)]
    columns.sort(key=lambda column: column == "reason")  # this wide column comes last
    rows = [[shown(line.get(column, "")) for column in columns] for line in lines]
    note = f"and {more:,} more, in --out or --json" if more else ""
    return Table(f"Plan by {method}", columns, rows, note)
