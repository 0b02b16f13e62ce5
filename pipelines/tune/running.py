"""Runs a sweep's trials on Ray Tune. This module loads Ray."""

import io
import logging
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import redirect_stdout
from functools import partial
from types import SimpleNamespace
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search import Searcher

from cluster.process_state import environment
from cluster.resources import describe_need, require_free
from cluster.snapshot_store import shared_store
from cluster.waiting import wait_for
from pipelines.console import progress
from pipelines.run_folder import RunFolder
from pipelines.tune.settings import TuneSettings
from pipelines.tune.sweep import Sweep
from pipelines.tune.trainable import as_trainable, sweep_trial
from pipelines.tune.trial import METRIC, TIME, Trial

RETRIES = 3
LAST_RUNG_PCT = 99.999
_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}
_ONE_SWEEP = threading.Lock()  # for those variables and standard output are the whole process's


def run_trials(sweep: Sweep, most_at_once: Callable[[], int], may_stop: bool = True) -> None:
    """Those that are unfinished. `may_stop` lets the scheduler stop poor ones.

    `most_at_once` is asked again and again, since a cluster may grow.
    """
    if not sweep.unfinished:
        return
    settings, folder, gpus = sweep.settings, sweep.folder, sweep.settings.gpus_per_trial
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with (
        _ONE_SWEEP,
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
                search_alg=_NextTrial(sweep, most_at_once),
                scheduler=_scheduler(settings, sweep.trials) if may_stop else None,
                num_samples=-1,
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
        need = partial(describe_need, "GPU" if gpus else "CPU", gpus or 1, "a trial")
        # Tune ends its actors after an error, but not after an interrupt. So it gets a thread
        # that no interrupt reaches, and the recorder raises an error there.
        with ThreadPoolExecutor(1) as thread:
            try:
                fit = thread.submit(tuner.fit)
                while not fit.done():  # Tune would wait for ever for nodes that are gone
                    wait_for(lambda: wait([fit], 0.5).done or recorder.has_worker(), need)
                fit.result()
            finally:
                recorder.is_called_off = True


def _scheduler(settings: TuneSettings, trials: list[Trial]) -> ASHAScheduler | None:
    """With the rungs that ended trials have filled. A trial at 100% ends by itself."""
    if settings.scheduler != "asha" or settings.first_rung_pct > LAST_RUNG_PCT:
        return None
    scheduler = ASHAScheduler(
        TIME,
        METRIC,
        "min",
        max_t=LAST_RUNG_PCT,  # type: ignore[arg-type]
        grace_period=settings.first_rung_pct,
        reduction_factor=settings.reduction,
        stop_last_trials=False,
    )
    nobody: Any = None
    for trial in trials:
        stand_in: Any = SimpleNamespace(trial_id=f"earlier {trial.number}")
        scheduler.on_trial_add(nobody, stand_in)
        for done_pct, cost in trial.curve if trial.ended else ():
            scheduler.on_trial_result(nobody, stand_in, {TIME: done_pct, METRIC: cost})
    return scheduler


class _NextTrial(Searcher):
    def __init__(self, sweep: Sweep, most_at_once: Callable[[], int]) -> None:
        super().__init__(METRIC, "min")
        self._sweep, self._most_at_once = sweep, most_at_once

    def __reduce__(self) -> Any:
        return Searcher, ()  # Tune pickles its settings, which we never read back

    def suggest(self, trial_id: str) -> Any:
        if len(self._sweep.running) >= self._most_at_once():
            return None
        if trial := self._sweep.start_next():
            return {"number": trial.number, "values": trial.values, "until_pct": trial.until_pct}
        return None if self._sweep.running else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: Any = None, error: bool = False) -> None:
        """The recorder hears of it, with the cause of an error."""


class _Recorder(tune.Callback):
    def __init__(self, sweep: Sweep, update: Any) -> None:
        self._sweep, self._update = sweep, update
        self._is_running = self._has_reported = self.is_called_off = False

    def __reduce__(self) -> Any:
        return tune.Callback, ()

    def has_worker(self) -> bool:
        """Whether a trial runs now, or has reported since the last call."""
        has_reported, self._has_reported = self._has_reported, False
        return self._is_running or has_reported

    def on_step_begin(self, iteration: int, trials: Any, **_: Any) -> None:
        if self.is_called_off:
            raise InterruptedError
        self._is_running = any(trial.status == trial.RUNNING for trial in trials)

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        self._has_reported = True
        if TIME in result:
            self._sweep.record(trial.config["number"], result[TIME], result[METRIC])

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        self._sweep.stopped(trial.config["number"])
        self._update(sum(each.ended for each in self._sweep.trials))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        lines = str(trial.get_error() or "it failed").strip().splitlines()
        self._sweep.stopped(trial.config["number"], lines[-1])
