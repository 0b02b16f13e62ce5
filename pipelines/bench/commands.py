"""`heuray bench`."""

from typing import Annotated

import typer

from pipelines.bench import as_table, run_benchmarks
from pipelines.options import Common


def bench(
    common: Common,
    name: Annotated[
        str | None, typer.Argument(help="One benchmark; the quick ones by default.")
    ] = None,
) -> None:
    results = run_benchmarks(name, common.seed)
    tables = [as_table(benchmark, figures) for benchmark, figures in results.items()]
    common.emit(results, *tables)
