"""`compare_runs`: gathers the results of run folders and tables, and compares their methods."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data import (
    Choices,
    ColumnChoice,
    InputError,
    SheetChoice,
    atomic_write,
    reading,
    table_source,
    write_table,
)
from data.errors import one_of
from data.storage.drafts import is_uri
from data.tables.export import as_frame
from pipelines.comparison.contrasts import Contrasts, Record
from pipelines.comparison.display import contrast_table, differences_chart, means_chart
from pipelines.comparison.latex import as_latex
from pipelines.comparison.stored import read_results, read_run
from pipelines.report import Chart, Section, Table, palette, write_report
from pipelines.results import COLUMNS, SAME_AS, Results

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".xlsx", ".parquet", ".tex", ".html")
LABELS = ("dataset", "method", "seed", "instance", "origin")  # the columns that are no measures
PLAIN_METHOD = "plain"  # the column of a method's name without its `SOURCE:` prefix


@dataclass(frozen=True)
class Comparison:
    """The result of `compare_runs`: the tests among the methods of each data set."""

    datasets: Sequence[Contrasts]
    notes: Sequence[str] = ()  # sentences that end the verdict

    def summary(self) -> dict[str, Any]:
        """The verdict and a record for each test, as `--json` prints them."""
        return {"verdict": self.verdict(), "results": self._records()}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each test."""
        return as_frame(self._columns())

    def verdict(self) -> str:
        """A few sentences on which method is best, and how sure that is."""
        return " ".join([*(each.verdict() for each in self.datasets), *self.notes])

    def tables(self) -> list[Table]:
        """A formatted table for each data set."""
        return [contrast_table(each) for each in self.datasets]

    def save(self, path: Path | str) -> None:
        """Write the comparison as a .csv, .xlsx, .parquet, .tex or .html file."""
        path = Path(path)
        check_suffix(path)
        if path.suffix.lower() == ".html":
            write_report(path, [self._section()])
        elif path.suffix.lower() == ".tex":
            with atomic_write(path) as draft:
                draft.write_text("\n".join(map(as_latex, self.tables())), "utf-8")
        else:
            write_table(path, self._columns())

    def _section(self) -> Section:
        colours = palette(name for each in self.datasets for name in each.results.methods)
        blocks: list[Table | Chart] = []
        for each in self.datasets:
            blocks.append(means_chart(each, colours))
            blocks.append(contrast_table(each))
            blocks.append(differences_chart(each, colours))
        return Section("Comparison", self.verdict(), blocks)

    def _records(self) -> list[Record]:
        return [record for each in self.datasets for record in each.records()]

    def _columns(self) -> dict[str, list[object]]:
        records = self._records()
        return {key: [record[key] for record in records] for key in records[0]}


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the output must be a {', '.join(SUFFIXES)} file")


def compare_runs(
    *sources: Path | str,
    methods: Sequence[str] | None = None,
    baseline: str | None = None,
    measure: str = "cost",
    columns: ColumnChoice = None,
    sheet: SheetChoice = None,
) -> Comparison:
    """Test methods against each other, paired wherever they met the same instances.

    Args:
        sources: Run folders, and tables with the columns method, instance and cost. With several,
            a method is named `SOURCE:METHOD`, and is also tested against itself in the others.
        methods: Only these, by either name.
        baseline: The method that all are tested against. By default, the best of each data set.
        measure: The column to compare. Less is better.
        columns: Your titles for our columns, as {ours: theirs}.
        sheet: The sheet to read, of each workbook that has several.
    """
    if not sources or len(set(map(str, sources))) < len(sources):
        raise InputError("give one or more run folders or tables, and each only once")
    if measure in (*LABELS, "feasible"):
        raise InputError(f"{measure} is no measure; take cost, seconds or one of the problem's own")
    with reading(columns, sheet) as choices:
        gathered = _gathered(sources, measure, choices)
    results = _selected(gathered, methods, baseline)
    datasets = results.by("dataset")
    notes = []
    if len(sources) > 1 and all(len(rows.by("source")) == 1 for rows in datasets.values()):
        notes.append("The sources share no data set, so none is tested against another.")
    contrasts = [_contrasts(name, rows, measure, baseline) for name, rows in datasets.items()]
    return Comparison(contrasts, notes)


def _gathered(sources: Sequence[Path | str], measure: str, choices: Choices) -> Results:
    """The results of all sources in one table."""
    parts = []
    for name, source in zip(_short_names(sources), sources, strict=True):
        prefix = f"{name}:" if len(sources) > 1 else ""
        parts += [
            _labelled(table, name, measure, prefix) for table in _read(source, measure, choices)
        ]
    results = Results.joined(parts)
    # A user's table need not name its data set. If the others name just one, it is taken as that.
    datasets = set(results["dataset"].tolist()) - {""}
    if len(datasets) == 1:
        return Results({**results.columns, "dataset": np.full(len(results), datasets.pop())})
    return results


def _short_names(sources: Sequence[Path | str]) -> list[str]:
    """The sources' names without folder or suffix, unless two would then be the same."""
    stems = [Path(source).stem or str(source) for source in sources]
    return stems if len(set(stems)) == len(stems) else [str(source) for source in sources]


def _read(source: Path | str, measure: str, choices: Choices) -> list[Results]:
    """A user's table, or those tables of a run that have the measure."""
    is_run = is_uri(source) or Path(source).is_dir()
    if not is_run:
        return [read_results(table_source(source, choices=choices), measure)]
    tables = read_run(source)
    check_measure = one_of("measure", [name for table in tables for name in table.columns])
    check_measure(measure)
    return [table for table in tables if len(table) and measure in table.columns]


def _labelled(table: Results, source: str, measure: str, prefix: str) -> Results:
    """The table with the columns and types that all sources share, and `prefix` on its methods."""
    columns = {name: table[name] for name in COLUMNS}
    columns[measure] = table[measure].astype(float)
    for name in LABELS:
        columns[name] = table[name].astype(str)
    columns[SAME_AS] = np.asarray(table.columns.get(SAME_AS, np.nan), float)
    columns[PLAIN_METHOD] = columns["method"]
    columns["method"] = np.char.add(prefix, columns["method"])
    return Results.of(**columns, source=source)


def _selected(results: Results, methods: Sequence[str] | None, baseline: str | None) -> Results:
    """The rows of `methods` and the baseline, or all rows. A name may be with or without prefix."""
    names = [*(methods or ()), baseline] if baseline else list(methods or ())
    known = dict.fromkeys([*results["method"].tolist(), *results[PLAIN_METHOD].tolist()])
    check_method = one_of("method", known)
    for name in names:
        check_method(name)
    if not methods:
        return results
    return results.where(np.isin(results["method"], names) | np.isin(results[PLAIN_METHOD], names))


def _contrasts(dataset: str, results: Results, measure: str, baseline: str | None) -> Contrasts:
    """Each method against the baseline, and against its namesakes from earlier sources."""
    namesakes: dict[str, list[str]] = defaultdict(list)  # the full names for each plain name
    baselines = []  # a plain name may stand for a method of each source
    for method, rows in results.methods.items():
        if len(set(rows["origin"].tolist())) > 1:
            raise InputError(f"{method} has instances of several origins; give each its own file")
        plain_name = str(rows[PLAIN_METHOD][0])
        namesakes[plain_name].append(method)
        if baseline in (method, plain_name):
            baselines.append(method)
    pairs = [
        (later, earlier)
        for methods in namesakes.values()
        for earlier, later in combinations(methods, 2)
    ]
    chosen = baselines[0] if baselines else results.ranking(measure)[0]
    return Contrasts(dataset, results, measure, chosen, pairs)
