"""Load, solve and save a user's own matrix or fleet."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from data import ColumnChoice, InputError, SheetChoice, read_settings, reading, write_table
from data.matrices import Matrix
from data.roads import Roads, read_roads
from matching import EXACT_SOLVERS, HEURISTICS, Rules
from matching.own_files import OwnFleet, read_fleet
from matching.solvers.search import tabu
from pipelines.matching.methods import solver
from pipelines.matching.own_fleet import solve_fleet
from pipelines.matching.own_matrix import load_matrix, solve_matrix
from pipelines.matching.settings import MatchingSettings
from pipelines.matching.solution import Method, Solution

# Heuristics and networks look at every open pair for each one they take.
MAX_HEURISTIC_CELLS = 4_000_000
MAX_NETWORK_CELLS = 1_000_000

File = Path | str | None


class FleetProblem(NamedTuple):
    fleet: OwnFleet
    rules: Rules
    roads: Roads | None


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
    """A matrix, or else a fleet. `rules` are fields of `matching.Rules`, and win over `config`."""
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


def solve(
    problem: Matrix | FleetProblem, method: str = "jvc", seed: int = 0, model: File = None
) -> Solution:
    chosen = _method(method, _path(model), seed)
    if isinstance(problem, Matrix):
        return solve_matrix(problem, chosen)
    return solve_fleet(problem.fleet, problem.rules, chosen, problem.roads)


def save(path: Path | str, solution: Solution) -> None:
    write_table(Path(path), solution.table())


def _method(name: str, model: Path | None, seed: int) -> Method:
    if model and name in (*EXACT_SOLVERS, *HEURISTICS):
        raise InputError(f"{name} takes no --model; name a network, as in --method pgn")
    chosen = partial(tabu, seed=seed) if name == "tabu" else solver(name, model)
    if name in EXACT_SOLVERS:
        return Method(name, chosen)
    return Method(name, chosen, MAX_HEURISTIC_CELLS if name in HEURISTICS else MAX_NETWORK_CELLS)


def _path(file: File) -> Path | None:
    return Path(file) if file else None
