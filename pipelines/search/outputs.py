"""Write a search's best solution as JSON, and a report of which moves helped."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import PydanticSerializationError, to_json

from data import InputError, check_output_path
from data.storage.drafts import atomic_write
from pipelines.numbers import cost_format
from pipelines.report import Block, Chart, Section, Table, new_figure, write_report
from pipelines.search.solving import Solution
from sim.search import OwnSearch


def report_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}-report.html")


def check_outputs(out: Path, problem: OwnSearch[Any]) -> None:
    """Refuse, before the search, a place or a kind of solution that could not be written."""
    if out.suffix.lower() != ".json":
        raise InputError(f"{out}: the solution is written as JSON, so the name must end in .json")
    for path in (out, report_path(out)):
        check_output_path(path, *problem.inputs)
    _as_json(problem.first_solution(np.random.default_rng(0)))


def save(path: str | Path, solution: Solution) -> None:
    """Write the solution, and the report beside it."""
    with atomic_write(Path(path)) as draft:
        draft.write_bytes(_as_json(solution.solution) + b"\n")
    blocks: list[Block] = [moves_table(solution), _convergence(solution)]
    answer = " ".join(filter(None, [solution.verdict(), solution.failure]))
    write_report(report_path(Path(path)), [Section("Search", answer, blocks)])


def moves_table(solution: Solution) -> Table:
    moves = solution.moves
    all_seconds = sum(each.seconds or 0 for each in moves.values())
    all_gain = sum(each.gain for each in moves.values())
    rows = [
        [
            name,
            f"{each.tried:,}",
            f"{each.accepted:,}",
            f"{each.improved:,}",
            _share(each.gain, all_gain),
            _share(each.seconds or 0, all_seconds),
        ]
        for name, each in sorted(moves.items(), key=lambda item: -item[1].gain)
    ]
    note = (
        "A move's gain is the sum of the improvements that it made. It pays if its share of the "
        "gain is greater than its share of the time."
    )
    if solution.temperatures:
        first, last = (f"{each:{cost_format(each, digits=2)}}" for each in solution.temperatures)
        note += f" Annealing's temperatures run from {first} down to {last}."
    columns = ["move", "tried", "accepted", "improved", "share of gain", "share of time"]
    return Table("Moves", columns, rows, note)


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "n/a"


def _convergence(solution: Solution) -> Chart:
    figure, axes = new_figure()
    seconds, costs = zip(*solution.curve[1:], strict=True)
    axes.step(seconds, costs, where="post")
    axes.set(xlabel="Seconds", ylabel="Best cost so far", xlim=(0, None))
    note = "The cost of the first solution is left out, so that later gains show."
    return Chart("Convergence", figure, note)


def _as_json(solution: Any) -> bytes:
    try:
        return to_json(solution, fallback=_plainer)
    except (PydanticSerializationError, TypeError, ValueError) as error:
        raise InputError(
            "a solution must be made of numbers, text, lists, tuples, sets, dicts, arrays, or "
            f"objects that hold those, so that it can be written as JSON: {error}"
        ) from None


def _plainer(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else vars(value)
