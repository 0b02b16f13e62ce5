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

# The columns that one job gave, or else a message that says why its method cannot run.
_JobResult = dict[str, np.ndarray] | str


class _Job(NamedTuple):
    """One method playing one batch of instances."""

    method: str
    seed_index: int  # its place in that method's list, which has a policy for each training seed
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
    usual_parts = PARTS_PER_WORKER * max(1, pool.workers)
    parts, finished = snapshot.load() or (usual_parts, list[_JobResult]())
    needed = set(experiment.needed_columns)
    if any(not isinstance(each, str) and needed - each.keys() for each in finished):
        finished = []
    batches = experiment.batches(split, parts)
    jobs = [
        _Job(name, seed_index, batch)
        for name, per_seed in methods.items()
        for seed_index in range(len(per_seed))
        for batch in batches
    ]

    def all_job_results() -> Iterator[_JobResult]:
        yield from finished.copy()
        for result in pool.stream(_play, jobs[len(finished) :], experiment, methods):
            finished.append(result)
            snapshot.save_if_due(lambda: (parts, finished))
            yield result
        snapshot.save((parts, finished))

    played, left_out, done = list[tuple[_Job, Mapping[str, np.ndarray]]](), dict[str, str](), 0
    title = f"{'Testing' if split == 'test' else 'Validating'} on {experiment.name}"
    with progress(title, sum(len(job.batch.labels) for job in jobs)) as update:
        for job, result in zip(jobs, all_job_results(), strict=True):
            if isinstance(result, str):
                left_out[job.method] = result
            else:
                played.append((job, result))
            update(done := done + len(job.batch.labels))
    if len(left_out) == len(methods):
        raise InputError(next(iter(left_out.values())))
    for method, cause in left_out.items():
        log.warning("%s is left out of %s: %s", method, experiment.name, cause)
    rows = (
        Results.of(
            dataset=experiment.name,
            method=job.method,
            seed=job.seed_index,
            instance=np.array(job.batch.labels),
            **columns,
        )
        for job, columns in played
        if job.method not in left_out
    )
    return Results.joined(rows), left_out


def _play(job: _Job, experiment: Experiment[Any, Any], methods: Methods) -> _JobResult:
    started_s = time.perf_counter()
    try:
        columns = experiment.play(methods[job.method][job.seed_index], job.batch.instances)
    except MethodUnavailableError as error:
        return str(error)
    seconds = (time.perf_counter() - started_s) / len(job.batch.labels)
    return {name: np.asarray(cells) for name, cells in {"seconds": seconds, **columns}.items()}
