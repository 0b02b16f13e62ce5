"""`heuray search`."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError
from pipelines.console import progress
from pipelines.options import Common, OnRay, listed
from pipelines.report import check_page_path
from pipelines.run_folder import default_folder
from pipelines.search.outputs import check_outputs, moves_table, report_path, save
from pipelines.search.solving import Method, solve
from pipelines.setting_options import Given
from sim.search import read_search


def search(
    ray: OnRay,
    common: Common,
    file: Annotated[Path, typer.Argument(help="A Python file with start, cost and moves.")],
    seconds: Annotated[
        float | None,
        typer.Option(help="How long to search: 10 by default, or 2 for each trial of --compare."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Moves to try in each chain; a seed then repeats exactly.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="A .json file for the best solution, with a report beside it; by default in a "
            "new folder in runs/. With --compare, an .html page."
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="A selection rule (gain, weighted, sr, rl1, rl2, rl3, dqn), an acceptance rule "
            "(annealing, late, gd, fitted-gd, a .py file), or one of each joined by +. By default, "
            "gain+annealing."
        ),
    ] = None,
    compare: Annotated[
        str | None,
        typer.Option(metavar="METHODS", help="Rank these methods instead, as in default,sr+late."),
    ] = None,
    trials: Annotated[
        int | None,
        typer.Option(min=1, help="With --compare, the searches of each method; 10 by default."),
    ] = None,
) -> None:
    limits: Given = {"seconds": seconds, "steps": steps}
    if compare is not None:
        if method:
            raise InputError("give either --method or --compare")
        _compare(file, limits | {"methods": listed(compare), "trials": trials}, ray, common, out)
        return
    if trials:
        raise InputError("--trials is for --compare")
    chosen, problem = Method.named(method or "default"), read_search(file)
    out = out or default_folder() / "best.json"
    check_outputs(out, problem)
    with progress("Searching", 100) as update:

        def show(share: float, cost: float | None) -> None:
            update(round(100 * share), f"best cost {cost:,.7g}")

        solution = solve(problem, chosen, common.seed, **limits, **vars(ray), on_progress=show)
    save(out, solution)
    report = report_path(out)
    common.emit(
        solution.summary() | {"out": out, "report": report},
        solution.verdict(),
        moves_table(solution),
        f"Solution: {out}\nReport: {report}",
    )
    if solution.failure:
        raise InputError(f"{solution.failure}. The best solution until then is in {out}")


def _compare(file: Path, given: Given, ray: OnRay, common: Common, out: Path | None) -> None:
    """The study is imported here, since a single search starts sooner without it."""
    from pipelines.search.description import SearchDescription
    from pipelines.search.settings import SearchSettings
    from pipelines.study_commands import run_evaluation

    check_page_path(out, file)
    settings = SearchSettings(file=file).override(**given)
    run_evaluation(SearchDescription(settings, common.seed), ray, common, out)
