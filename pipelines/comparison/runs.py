"""`heuray compare`: the methods of run folders and tables, side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data import InputError, atomic_write, write_table
from data.errors import one_of
from data.storage.drafts import is_uri
from data.tables.export import as_frame
from pipelines.comparison.contrasts import Contrasts
from pipelines.comparison.latex import as_latex
from pipelines.comparison.stored import read_results, read_run
from pipelines.report import Chart, Section, Table, palette, write_report
from pipelines.results import COLUMNS, SAME_AS, Results

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".xlsx", ".parquet", ".tex", ".html")
LABELS = ("dataset", "method", "seed", "instance", "origin")


@dataclass(frozen=True)
class Comparison:
    """What `compare_runs` gives."""

    datasets: Sequence[Contrasts]
    notes: Sequence[str] = ()

    def summary(self) -> dict[str, Any]:
        records = [record for each in self.datasets for record in each.records()]
        return {"verdict": self.verdict(), "results": records}

    def to_frame(self) -> "pd.DataFrame":
        return as_frame(self._columns())

    def verdict(self) -> str:
        return " ".join([*(each.verdict() for each in self.datasets), *self.notes])

    def tables(self) -> list[Table]:
        return [each.table() for each in self.datasets]

    def save(self, path: Path | str) -> None:
        """As a .csv, .xlsx, .parquet, .tex or .html file."""
        check_suffix(path := Path(path))
        if path.suffix.lower() == ".html":
            colours = palette(name for each in self.datasets for name in each.results.methods)
            blocks: list[Table | Chart] = []
            for each in self.datasets:
                blocks += each.means_chart(colours), each.table(), each.changes_chart(colours)
            write_report(path, [Section("Comparison", self.verdict(), blocks)])
        elif path.suffix.lower() == ".tex":
            with atomic_write(path) as draft:
                draft.write_text("\n".join(map(as_latex, self.tables())), "utf-8")
        else:
            write_table(path, self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        records = [record for each in self.datasets for record in each.records()]
        return {key: [record[key] for record in records] for key in records[0]}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the output must be a {', '.join(SUFFIXES)} file")


def compare_runs(
    *sources: Path | str,
    methods: Sequence[str] | None = None,
    baseline: str | None = None,
    measure: str = "cost",
) -> Comparison:
    """Test methods against each other, paired wherever they met the same instances.

    Args:
        sources: Run folders, and tables with the columns method, instance and cost. With several,
            a method is named `SOURCE:METHOD`, and is also tested against itself in the others.
        methods: Only these, by either name.
        baseline: The method that all are tested against. By default, the best of each data set.
        measure: The column to compare. Less is better.
    """
    if not sources or len(set(map(str, sources))) < len(sources):
        raise InputError("give one or more run folders or tables, and each only once")
    if measure in (*LABELS, "feasible"):
        raise InputError(f"{measure} is no measure; take cost, seconds or one of the problem's own")
    stems = [Path(source).stem or str(source) for source in sources]
    names = stems if len(set(stems)) == len(stems) else list(map(str, sources))
    parts = [
        _labelled(table, name, measure, prefix=f"{name}:" if len(sources) > 1 else "")
        for name, source in zip(names, sources, strict=True)
        for table in _read(source, measure)
    ]
    columns = dict(Results.joined(parts).columns)
    if len(named := set(columns["dataset"].tolist()) - {""}) == 1:  # a table need not name it
        columns["dataset"] = np.full(len(columns["dataset"]), named.pop())
    known = dict.fromkeys([*columns["method"].tolist(), *columns["plain"].tolist()])
    for name in filter(None, [*(methods or ()), baseline]):
        one_of("method", known)(name)
    if methods:
        wanted = [*methods, baseline or methods[0]]
        kept = np.isin(columns["method"], wanted) | np.isin(columns["plain"], wanted)
        columns = {name: cells[kept] for name, cells in columns.items()}
    datasets = Results(columns).by("dataset")
    apart = len(sources) > 1 and all(len(each.by("source")) == 1 for each in datasets.values())
    return Comparison(
        [_contrasts(name, results, measure, baseline) for name, results in datasets.items()],
        ["The sources share no data set, so none is tested against another."] if apart else [],
    )


def _read(source: Path | str, measure: str) -> list[Results]:
    if not (is_uri(source) or Path(source).is_dir()):
        return [read_results(Path(source), measure)]
    tables = read_run(source)
    one_of("measure", [name for each in tables for name in each.columns])(measure)
    return [each for each in tables if each and measure in each.columns]


def _labelled(table: Results, source: str, measure: str, prefix: str) -> Results:
    columns = {name: table[name] for name in COLUMNS} | {measure: table[measure].astype(float)}
    columns |= {name: table[name].astype(str) for name in LABELS}
    columns[SAME_AS] = np.asarray(table.columns.get(SAME_AS, np.nan), float)
    plain = columns["method"]
    return Results.of(
        **columns | {"method": np.char.add(prefix, plain)}, plain=plain, source=source
    )


def _contrasts(dataset: str, results: Results, measure: str, baseline: str | None) -> Contrasts:
    namesakes = defaultdict(list)
    for method, rows in results.methods.items():
        if len(set(rows["origin"].tolist())) > 1:
            raise InputError(f"{method} has instances of several origins; give each its own file")
        namesakes[str(rows["plain"][0])].append(method)
    pairs = [(b, a) for each in namesakes.values() for a, b in combinations(each, 2)]
    chosen = [m for m in results.methods if m == baseline or m in namesakes.get(baseline or "", ())]
    return Contrasts(dataset, results, measure, (chosen or results.ranking(measure))[0], pairs)
