"""Read and write a tour, as a table or as a TSPLIB .tour file."""

import re
from collections.abc import Sequence
from pathlib import Path

from data import (
    Choices,
    InputError,
    read_table,
    table_source,
    write_table,
)
from data.formats.tsplib import (
    is_tsplib,
    read_tour,
    write_tour,
)
from sim.tours.checker import Tour, check
from sim.tours.files.stops import numbered
from sim.tours.problem import TourProblem


def load_tour(path: Path | str, problem: TourProblem, choices: Choices | None = None) -> Tour:
    """The tour in a file, which is refused unless it is a valid tour of the problem."""
    path = Path(path)
    if is_tsplib(path):
        name_of = dict(zip(_tsplib_numbers(problem), problem.names, strict=True))
        names = [name_of.get(number, f"number {number}") for number in read_tour(path)]
    else:
        table = read_table(table_source(path, choices=choices), ["node"], ["order"])
        names = table.text("node")
        if "order" in table:  # a spreadsheet may have sorted the rows by name
            table.names("order")  # refuses a number that is missing, or is there twice
            names = [names[row] for row in table.numbers("order").argsort()]
    try:
        return check(problem, names)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def save_tour(path: Path | str, tour: Tour) -> None:
    """Write a .csv, .xlsx or .parquet table, or a TSPLIB .tour file."""
    path = Path(path)
    if path.suffix.lower() == ".tour":
        numbers = _tsplib_numbers(tour.problem)
        write_tour(path, [numbers[node] for node in tour.nodes])
    else:
        write_table(path, tour.table())


def _tsplib_numbers(problem: TourProblem) -> Sequence[str]:
    """TSPLIB has no names. Stops that are all named by whole numbers keep them; others count up."""
    are_numbers = all(re.fullmatch(r"0|[1-9][0-9]{0,13}", name) for name in problem.names)
    return problem.names if are_numbers else numbered(len(problem.names))
