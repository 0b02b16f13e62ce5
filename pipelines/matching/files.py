"""Load a user's own matrix or fleet, under a config's settings, and save its plan."""

from pathlib import Path

from data import ColumnChoice, InputError, SheetChoice, read_settings, reading, write_table
from data.matrices import Matrix
from data.roads import read_roads
from matching.files import load_matrix, read_fleet
from matching.problem import FleetProblem
from matching.solving.solution import Solution
from pipelines.matching.settings import MatchingSettings

File = Path | str | None


def load(
    matrix: File = None,
    *,
    vehicles: File = None,
    requests: File = None,
    stations: File = None,
    roads: File = None,
    config: File = None,
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
    labels: str | None = None,
    pairs: bool = False,
    maximize: bool = False,
    optional_pairs: bool = False,
    **rules: object,
) -> Matrix | FleetProblem:
    """A matrix, or else a fleet.

    Args:
        matrix: Costs as CSV, Excel, .npy or OR-Library text.
        vehicles: A table of vehicle, lat and lon.
        requests: A table of request, and where each is picked up and dropped off.
        stations: A table of station, lat and lon.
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
    if matrix:
        files = {"vehicles": vehicles, "requests": requests, "stations": stations, "roads": roads}
        for name, value in (files | {"config": config} | rules).items():
            if value is not None:
                raise InputError(f"--{name.replace('_', '-')} is for a fleet, not for a MATRIX")
        with reading(columns, sheet, labels):
            return load_matrix(Path(matrix), pairs, maximize, optional_pairs)
    if pairs or maximize or optional_pairs:
        raise InputError("--pairs, --maximize and --optional-pairs are for a MATRIX")
    if not (vehicles and requests):
        raise InputError("give a MATRIX, or both --vehicles and --requests")
    settings = read_settings(_path(config), MatchingSettings, "matching")
    if roads:
        settings = settings.override(roads=roads, rules=settings.rules.override(distance="roads"))
    chosen = settings.rules.override(**rules).for_own_fleet()
    if chosen.distance == "roads" and not settings.roads:
        raise InputError(f"{config}: the distance `roads` needs `roads = FOLDER` under [matching]")
    with reading(columns, sheet, labels):
        network = (
            read_roads(settings.roads) if chosen.distance == "roads" and settings.roads else None
        )
        fleet = read_fleet(Path(vehicles), Path(requests), _path(stations), settings.fleet, network)
    return FleetProblem(fleet, chosen, network)


def save(path: Path | str, solution: Solution) -> None:
    """Write the plan to a .csv, .xlsx or .parquet file."""
    write_table(Path(path), solution.table())


def _path(file: File) -> Path | None:
    return Path(file) if file else None
