"""Play every method on every instance, on the workers, with progress and resume."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cluster import Pool
from cluster.pool import PARTS_PER_WORKER
from data import InputError
from data.snapshots import Snapshot
from pipelines.console import log, progress
from pipelines.results import Results
from pipelines.study.experiment import Batch, Experiment, MethodUnavailableError, Split

Methods = Mapping[str, Sequence[Any]]  # as `Experiment.methods` gives them
Record = dict[str, np.ndarray] | str  # of one job: its columns, or why its method cannot run


class _Job(NamedTuple):
    method: str
    seed: int
    batch: Batch[Any]


def evaluate(
    experiment: Experiment[Any, Any],
    methods: Methods,
    split: Split,
    pool: Pool,
    snapshot: Snapshot | None = None,
) -> tuple[Results, dict[str, str]]:
    """The results, and for each method that could not run, why."""
    snapshot = snapshot or Snapshot()
    # A resumed run may have other workers, and must still cut the instances as before.
    parts, records = snapshot.load() or (PARTS_PER_WORKER * max(1, pool.workers), list[Record]())
    batches = experiment.batches(split, parts)
    jobs = [
        _Job(name, seed, batch)
        for name, seeds in methods.items()
        for seed in range(len(seeds))
        for batch in batches
    ]

    def all_records() -> Iterator[Record]:
        yield from records.copy()
        for record in pool.stream(_play, jobs[len(records) :], experiment, methods):
            records.append(record)
            snapshot.save_if_due(lambda: (parts, records))
            yield record
        snapshot.save((parts, records))

    played, left_out, done = list[tuple[_Job, Mapping[str, np.ndarray]]](), dict[str, str](), 0
    title = f"{'Testing' if split == 'test' else 'Validating'} on {experiment.name}"
    with progress(title, sum(len(job.batch.labels) for job in jobs)) as update:
        for job, record in zip(jobs, all_records(), strict=True):
            if isinstance(record, str):
                left_out[job.method] = record
            else:
                played.append((job, record))
            update(done := done + len(job.batch.labels))
    if len(left_out) == len(methods):
        raise InputError(next(iter(left_out.values())))
    for method, cause in left_out.items():
        log.warning("%s is left out of %s: %s", method, experiment.name, cause)
    rows = (
        Results.of(
            dataset=experiment.name,
            method=job.method,
            seed=job.seed,
            instance=np.array(job.batch.labels),
            **columns,
        )
        for job, columns in played
        if job.method not in left_out
    )
    return Results.joined(rows), left_out


def _play(job: _Job, experiment: Experiment[Any, Any], methods: Methods) -> Record:
    started_s = time.perf_counter()
    try:
        columns = experiment.play(methods[job.method][job.seed], job.batch.instances)
    except MethodUnavailableError as error:
        return str(error)
    seconds = (time.perf_counter() - started_s) / len(job.batch.labels)
    return {name: np.asarray(cells) for name, cells in {"seconds": seconds, **columns}.items()}
