"""Writes a run's tables of results, and reads them back, as well as users' own such tables."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data import InputError, TableSource, read_document, read_settings, read_table, write_table
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.registry import description_of
from pipelines.results import COLUMNS, Results
from pipelines.run_folder import RunFolder, local_copy
from pipelines.run_record import CONFIG, FORMAT, READ_BY_INPUTS, RECORD
from pipelines.study.settings import StudySettings

KEY_COLUMNS = ("dataset", "method", "seed", "instance")  # no two rows may agree in all of these
SYNONYMS = {"policy": "method", "training_seed": "seed"}
FEASIBLE_WORDS = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}


def store_results(folder: RunFolder, stage: str, table: StudySettings, results: Results) -> None:
    """Write `results/<stage>.parquet`. `table` is the stage's part of the config."""
    results = _with_origin(folder, stage, table, results)
    write_table(_table_path(folder.path, stage), results.table)


def read_run(run: str | Path) -> list[Results]:
    """The results of each stage that has ended, from a run's folder or URI."""
    with local_copy(run) as local:
        folder = local.path
        if not (folder / RECORD).is_file():
            raise InputError(f"{run} is no run's folder: it has no {RECORD}")
        paths = sorted(folder.glob("results/[!.]*.parquet"))  # a kill may leave a hidden draft
        tables = [_read_stored(path) for path in paths]
        # The config is read only if it must be, since that runs the user's Python files.
        if _may_lack_tables(folder):
            tables += _results_without_tables(run, folder)
    if not any(tables):
        raise InputError(
            f"{run} holds no results by instance. It has not reached its test, only trained, or "
            "compared tours without storing their table"
        )
    return tables


def read_results(source: TableSource, measure: str) -> Results:
    """A user's table. Of its columns, only the method, the instance and the measure are needed."""
    required = ["method", "instance", measure]
    optional = [name for name in (*COLUMNS, "origin") if name not in (*required, "cost")]
    table = read_table(source, required, optional, SYNONYMS)
    columns: dict[str, Any] = {"cost": np.nan, "feasible": True}
    columns |= {name: table.columns.get(name, "") for name in ("dataset", "seed", "origin")}
    columns |= {name: table.text(name) for name in ("method", "instance")}
    for name in ("seconds", measure):
        cells = table.columns.get(name, [])  # changed in place, so that NaN reads as an empty cell
        cells[:] = ["" if cell.lower() == "nan" else cell for cell in cells]
        columns[name] = table.numbers(name, -1e300, 1e300, default=np.nan)
    if "feasible" in table:
        columns["feasible"] = table.look_up("feasible", FEASIBLE_WORDS, any_case=True) == 1
    # An infeasible row has no value. A table with origins is from a run, which has seen to that.
    if "origin" not in table:
        columns[measure] = np.where(columns["feasible"], columns[measure], np.nan)
    results = Results.of(**columns)
    keys = list(zip(*(results[name].tolist() for name in KEY_COLUMNS), strict=True))
    [(key, count)] = Counter(keys).most_common(1)
    if count > 1:
        _, method, _, instance = key
        cause = f"{method} on instance {instance} is there {count} times; tell them apart by a seed"
        raise table.error(keys.index(key), cause)
    return results


def _table_path(folder: Path, stage: str) -> Path:
    return folder / "results" / f"{stage}.parquet"


def _read_stored(path: Path) -> Results:
    import pyarrow.parquet as pq

    columns = pq.read_table(path).to_pydict()
    return Results({name: np.array(cells) for name, cells in columns.items()})


def _may_lack_tables(folder: Path) -> bool:
    """False if some stages are known to have ended, and each of them has stored its table."""
    ended = [path.stem.removeprefix("stage_") for path in folder.glob("snapshots/stage_*.npz")]
    return not ended or not all(_table_path(folder, stage).exists() for stage in ended)


def _results_without_tables(run: str | Path, folder: Path) -> list[Results]:
    """The results that the first release stored, which each problem kept in a form of its own."""
    config = read_settings(folder / CONFIG, RunConfig)
    run_folder = RunFolder(folder, config.seed)
    found = []
    for stage in config.stages:
        if _table_path(folder, stage).exists():
            continue
        table = config.table(stage)
        if results := description_of(stage).results_of_first_release(table, run_folder):
            found.append(_with_origin(run_folder, stage, table, results))
        else:
            log.info("%s holds no results by instance for %s", run, stage)
    return found


def _with_origin(folder: RunFolder, stage: str, table: StudySettings, results: Results) -> Results:
    """The results with the column `origin`: a hash of all that decides a data set's instances.

    That is the stage, the seed, some of the settings, and the content of the input files. So rows
    with equal `origin` and `instance` are about the same instance, even if their runs differ.
    """
    record = read_document(folder.path / RECORD, *FORMAT)
    hashes: Mapping[str, str] = record["input_sha256"]

    def content_hashes(path: Path) -> list[str]:
        """These stand for a file or a folder, so that its name and place do not matter."""
        own = [digest for name, digest in hashes.items() if Path(name).is_relative_to(path)]
        return [*own, *record.get(READ_BY_INPUTS, {}).get(str(path), {}).values()]

    def origin(dataset: str) -> str:
        facts = [stage, folder.seed, dataset, table.origin(dataset)]
        return hashlib.sha256(json.dumps(facts, default=content_hashes).encode()).hexdigest()[:16]

    datasets, dataset_of_row = np.unique(results["dataset"], return_inverse=True)
    origins = np.array([origin(dataset) for dataset in datasets.tolist()])
    return Results({**results.columns, "origin": origins[dataset_of_row]})
