"""Tables of results in run folders, and in users' files."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from data import InputError, read_document, read_settings, read_table, write_table
from pipelines.config import RunConfig
from pipelines.console import log
from pipelines.registry import description_of
from pipelines.results import COLUMNS, Results
from pipelines.run_folder import RunFolder, local_copy
from pipelines.run_record import CONFIG, FORMAT, READ_BY_INPUTS, RECORD
from pipelines.study.settings import StudySettings

SYNONYMS = {"policy": "method", "training_seed": "seed"}
TRUTH = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}


def store_results(folder: RunFolder, stage: str, table: StudySettings, results: Results) -> None:
    write_table(_table_path(folder.path, stage), _with_origin(folder, stage, table, results).table)


def read_run(run: str | Path) -> list[Results]:
    """The table of each stage that has ended."""
    import pyarrow.parquet as pq

    with local_copy(run) as (folder, _, _):
        if not (folder / RECORD).is_file():
            raise InputError(f"{run} is no run's folder: it has no {RECORD}")
        tables = [
            Results({name: np.array(cells) for name, cells in pq.read_table(p).to_pydict().items()})
            for p in sorted(folder.glob("results/[!.]*.parquet"))  # a kill may leave a hidden draft
        ]
        config = read_settings(folder / CONFIG, RunConfig) if _has_more(folder) else None
        for stage in config.stages if config else ():
            if config and not _table_path(folder, stage).exists():
                tables += _recovered(run, folder, config, stage)
    if not any(tables):
        raise InputError(
            f"{run} holds no results by instance. It has not reached its test, only trained, or "
            "compared tours without storing their table"
        )
    return tables


def read_results(path: Path, measure: str) -> Results:
    """A table with a method, an instance and the measure. The other `COLUMNS` are optional."""
    required = ["method", "instance", measure]
    optional = [name for name in (*COLUMNS, "origin") if name not in (*required, "cost")]
    table = read_table(path, required, optional, SYNONYMS)
    columns: dict[str, Any] = {"cost": np.nan, "feasible": True}
    columns |= {name: table.columns.get(name, "") for name in ("dataset", "seed", "origin")}
    columns |= {name: table.text(name) for name in ("method", "instance")}
    for name in ("seconds", measure):
        cells = table.columns.get(name, [])
        cells[:] = ["" if cell.lower() == "nan" else cell for cell in cells]
        columns[name] = table.numbers(name, -1e300, 1e300, default=np.nan)
    if "feasible" in table:
        columns["feasible"] = table.look_up("feasible", TRUTH, any_case=True) == 1
    if "origin" not in table:  # a run has already left out the costs that do not count
        columns[measure] = np.where(columns["feasible"], columns[measure], np.nan)
    results = Results.of(**columns)
    keys = list(zip(*(results[name].tolist() for name in COLUMNS[:4]), strict=True))
    [(key, count)] = Counter(keys).most_common(1)
    if count > 1:
        cause = f"{key[1]} on instance {key[3]} is there {count} times; tell them apart by a seed"
        raise table.error(keys.index(key), cause)
    return results


def _table_path(folder: Path, stage: str) -> Path:
    return folder / "results" / f"{stage}.parquet"


def _has_more(folder: Path) -> bool:
    """Whether a stage may have left results outside a table. Reading a config runs users' code."""
    ended = [path.stem.removeprefix("stage_") for path in folder.glob("snapshots/stage_*.npz")]
    return not ended or not all(_table_path(folder, stage).exists() for stage in ended)


def _recovered(run: str | Path, folder: Path, config: RunConfig, stage: str) -> list[Results]:
    table, run_folder = config.table(stage), RunFolder(folder, config.seed)
    if results := description_of(stage).results_of_first_release(table, run_folder):
        return [_with_origin(run_folder, stage, table, results)]
    log.info("%s holds no results by instance for %s", run, stage)
    return []


def _with_origin(folder: RunFolder, stage: str, table: StudySettings, results: Results) -> Results:
    """Rows with the same origin and instance met the same instance, in whichever run."""
    record = read_document(folder.path / RECORD, *FORMAT)
    hashes: Mapping[str, str] = record["input_sha256"]

    def content(path: Path) -> list[str]:
        own = [digest for name, digest in hashes.items() if Path(name).is_relative_to(path)]
        return [*own, *record.get(READ_BY_INPUTS, {}).get(str(path), {}).values()]

    def origin(dataset: str) -> str:
        facts = [stage, folder.seed, dataset, table.origin(dataset)]
        return hashlib.sha256(json.dumps(facts, default=content).encode()).hexdigest()[:16]

    datasets, rows = np.unique(results["dataset"], return_inverse=True)
    return Results({**results.columns, "origin": np.array([*map(origin, datasets.tolist())])[rows]})
