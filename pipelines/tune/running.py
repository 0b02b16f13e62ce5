"""Runs a sweep's trials on Ray Tune. Importing this module loads Ray.

Tune places the trials on workers, tries failed ones again, and applies the ASHA scheduler
(asynchronous successive halving). The `Sweep` decides all else: Tune asks it for each trial through
a searcher, and tells it each result through a callback.
"""

import io
import logging
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ray import tune
from ray.tune.experiment import Trial as TuneTrial
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher

from cluster.deaths import MAX_DEATHS, WorkerLocation
from cluster.process_state import environment
from cluster.resources import describe_need, require_free
from cluster.snapshot_store import shared_store
from cluster.waiting import wait_for
from pipelines.console import ProgressUpdate, progress
from pipelines.run_folder import RunFolder
from pipelines.tune.failures import Failures
from pipelines.tune.settings import TuneSettings
from pipelines.tune.sweep import Sweep
from pipelines.tune.trainable import as_trainable, sweep_trial
from pipelines.tune.trial import METRIC, TIME, WORKER, Trial

RETRIES = MAX_DEATHS - 1  # so that a trial has as many attempts as a task of the pool
LAST_RUNG_PCT = 99.999  # ASHA has no rung at 100%, where a trial ends by itself
_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",  # a trial's first report has no cost
    "RAY_AIR_NEW_OUTPUT": "0",
}
# A sweep sets those variables and redirects stdout. Both belong to the whole process.
_ONE_SWEEP_AT_A_TIME = threading.Lock()


def run_trials(sweep: Sweep, most_at_once: Callable[[], int], may_stop: bool = True) -> None:
    """Run the sweep's unfinished trials, until each has ended or failed.

    Args:
        sweep: It gives the trials, and is told their results.
        most_at_once: How many trials may run now. It is asked often, since a cluster may grow.
        may_stop: Whether the scheduler may stop poor trials early.
    """
    if not sweep.unfinished:
        return
    folder = sweep.folder
    gpus = sweep.settings.gpus_per_trial
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with (
        _ONE_SWEEP_AT_A_TIME,
        tempfile.TemporaryDirectory() as scratch,
        shared_store(RunFolder(folder.path, folder.seed)) as store,
        progress("Trials", len(sweep.trials)) as update,
        environment(_TUNE_ENVIRONMENT | {"TUNE_MAX_PENDING_TRIALS_PG": str(len(sweep.trials))}),
        redirect_stdout(io.StringIO()),
    ):
        require_free("CPU", 1, "a trial")
        require_free("GPU", gpus, "a trial")
        function = partial(sweep_trial, subject=sweep.subject, store=store, every_s=folder.every_s)
        recorder = _Recorder(sweep, update)
        tuner = tune.Tuner(
            tune.with_resources(as_trainable(function), {"cpu": 1, "gpu": gpus}),
            tune_config=tune.TuneConfig(
                search_alg=_SweepSearcher(sweep, most_at_once),
                scheduler=_scheduler(sweep.settings, sweep.trials) if may_stop else None,
                num_samples=-1,  # until the searcher says that it has finished
                reuse_actors=True,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[recorder],
                failure_config=tune.FailureConfig(max_failures=RETRIES),
            ),
        )
        _fit(tuner, recorder, gpus)


def _fit(tuner: tune.Tuner, recorder: "_Recorder", gpus: float) -> None:
    """Run the tuner in a thread, which this one can call off.

    That is needed in two cases. After Ctrl-C, Tune would leave its actors running, though it ends
    them after an error. And if no node is left for a trial, Tune would wait for ever.
    """
    need = partial(describe_need, "GPU" if gpus else "CPU", gpus or 1, "a trial")
    with ThreadPoolExecutor(1) as thread:
        try:
            fit = thread.submit(tuner.fit)
            while not fit.done():
                wait_for(lambda: wait([fit], timeout=0.5).done or recorder.has_worker(), need)
            fit.result()
        finally:
            recorder.is_called_off = True


def _scheduler(settings: TuneSettings, trials: list[Trial]) -> ASHAScheduler | None:
    """ASHA, if the settings ask for it. In a resumed sweep, it knows the trials that have ended."""
    if settings.scheduler != "asha" or settings.first_rung_pct > LAST_RUNG_PCT:
        return None
    scheduler = ASHAScheduler(
        time_attr=TIME,
        metric=METRIC,
        mode="min",
        max_t=LAST_RUNG_PCT,  # type: ignore[arg-type]
        grace_period=settings.first_rung_pct,
        reduction_factor=settings.reduction,
        stop_last_trials=False,
    )
    # Replay the curves. ASHA reads only a trial's id, and never uses Tune's controller.
    no_controller: Any = None
    for trial in trials:
        stand_in: Any = SimpleNamespace(trial_id=f"earlier {trial.number}")
        scheduler.on_trial_add(no_controller, stand_in)
        if trial.ended:
            for done_pct, cost in trial.curve:
                scheduler.on_trial_result(no_controller, stand_in, {TIME: done_pct, METRIC: cost})
    return scheduler


class _SweepSearcher(Searcher):
    """Hands Tune the sweep's next trial whenever there is room for one."""

    def __init__(self, sweep: Sweep, most_at_once: Callable[[], int]) -> None:
        super().__init__(METRIC, "min")
        self._sweep = sweep
        self._most_at_once = most_at_once

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Tune pickles its searcher, and nothing reads that back. So it gets an empty one."""
        return Searcher, ()

    def suggest(self, trial_id: str) -> dict[str, object] | str | None:  # type: ignore[override]
        """A trial's config, `FINISHED`, or None to be asked again later."""
        if len(self._sweep.running) >= self._most_at_once():
            return None
        if trial := self._sweep.start_next():
            return {"number": trial.number, "values": trial.values, "until_pct": trial.until_pct}
        return None if self._sweep.running else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: object = None, error: bool = False) -> None:
        """Nothing to do: `_Recorder` tells the sweep, since it also learns an error's cause."""


class _Recorder(tune.Callback):
    """Tells the sweep and the progress bar what happens to the trials."""

    def __init__(self, sweep: Sweep, update: ProgressUpdate) -> None:
        self.is_called_off = False  # set it from any thread, and Tune stops with an error
        self._sweep = sweep
        self._update = update
        self._failures: dict[int, Failures] = defaultdict(Failures)  # by the trial's number
        self._is_running = False
        self._has_reported = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Tune pickles its callbacks, and nothing reads that back. So it gets an empty one."""
        return tune.Callback, ()

    def has_worker(self) -> bool:
        """Whether a trial runs now, or has reported since the last call."""
        has_reported, self._has_reported = self._has_reported, False
        return self._is_running or has_reported

    def on_step_begin(self, iteration: int, trials: list[TuneTrial], **_: object) -> None:
        if self.is_called_off:
            raise InterruptedError
        self._is_running = any(trial.status == trial.RUNNING for trial in trials)

    def on_trial_result(
        self, iteration: int, trials: object, trial: TuneTrial, result: dict[str, Any], **_: object
    ) -> None:
        self._has_reported = True
        number = trial.config["number"]
        if WORKER in result:
            self._failures[number].worker = WorkerLocation(*result[WORKER])
        if TIME in result:
            self._sweep.record(number, result[TIME], result[METRIC])

    def on_trial_complete(
        self, iteration: int, trials: object, trial: TuneTrial, **_: object
    ) -> None:
        self._sweep.stopped(trial.config["number"])
        self._update(sum(each.ended for each in self._sweep.trials))

    def on_trial_recover(
        self, iteration: int, trials: object, trial: TuneTrial, **_: object
    ) -> None:
        """An attempt has failed, and Tune will make another."""
        self._note_failure(trial)

    def on_trial_error(self, iteration: int, trials: object, trial: TuneTrial, **_: object) -> None:
        """The last attempt has failed."""
        self._note_failure(trial)
        number = trial.config["number"]
        self._sweep.stopped(number, self._failures[number].reason())

    def _note_failure(self, trial: TuneTrial) -> None:
        # `trial.get_error()` reads a copy of this file, which Tune refreshes only now and then.
        self._failures[trial.config["number"]].add(Path(trial.error_file).read_text())
