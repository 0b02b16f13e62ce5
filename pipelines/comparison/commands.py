"""The command `heuray compare`."""

from pathlib import Path
from typing import Annotated

import typer

from data import check_output_path
from pipelines.comparison.runs import check_suffix, compare_runs
from pipelines.options import Common, Reading


def compare(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="RUN_OR_TABLE...",
            help="Run folders, or tables of your own with the columns method, instance and cost.",
        ),
    ],
    tables: Reading,
    common: Common,
    method: Annotated[
        list[str] | None, typer.Option(help="Compare only the methods named here. Repeatable.")
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(help="The method that all others are tested against. By default, the best."),
    ] = None,
    measure: Annotated[str, typer.Option(help="The column to compare. Less is better.")] = "cost",
    out: Annotated[
        Path | None,
        typer.Option(
            help="Also write the comparison to a .csv, .xlsx, .parquet, .tex or .html file."
        ),
    ] = None,
) -> None:
    if out:
        check_suffix(out)
        check_output_path(out, *_protected_paths(sources))
    comparison = compare_runs(
        *sources, methods=method, baseline=baseline, measure=measure, **vars(tables)
    )
    if out:
        comparison.save(out)
    written = [f"Wrote {out}"] if out else []
    common.emit(comparison.summary(), comparison.verdict(), *comparison.tables(), *written)


def _protected_paths(sources: list[str]) -> list[Path]:
    """What `--out` must not overwrite: the sources, and each run's report and tables."""
    paths = []
    for source in map(Path, sources):
        paths += [source, *source.glob("report.html"), *source.glob("*/*.parquet")]
    return paths
