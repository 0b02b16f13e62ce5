"""Draw the trials, run them under ASHA, and keep what they report. This module loads Ray.

The sweep's own snapshot is what resumes it. Tune's restore would need a shared disk, and would
load pickles from the run folder.
"""

import io
import logging
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

from ray import tune
from ray.tune.schedulers import ASHAScheduler

from cluster.process_state import environment
from cluster.resources import require_free
from cluster.snapshot_store import shared_store
from data import InputError, Settings, random_stream
from pipelines.console import log, progress
from pipelines.run_folder import RunFolder
from pipelines.tune.settings import TuneSettings
from pipelines.tune.subjects import Subject, changed
from pipelines.tune.trainable import METRIC, TIME, as_trainable, numbered_trial

DRAWS_PER_TRIAL, RETRIES = 100, 3
LAST_RUNG_PCT = 99.999
_TUNE_ENVIRONMENT = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "RAY_AIR_NEW_OUTPUT": "0",
}
_ONE_SWEEP = threading.Lock()  # for those variables and standard output are the whole process's


@dataclass
class Trial:
    values: dict[str, Any]
    curve: list[list[float]] = field(default_factory=list)  # progress in percent, and cost
    ended: bool = False
    error: str | None = None

    @property
    def progress_pct(self) -> float:
        return self.curve[-1][0] if self.curve else 0.0

    @property
    def cost(self) -> float | None:
        return self.curve[-1][1] if self.curve else None


def draw_trials(settings: TuneSettings, base: Settings, seed: int) -> list[Trial]:
    """The first keeps the base settings, so that the winner has had to beat them."""
    rng, trials, faults = random_stream(seed, "sweep"), [Trial({})], []
    for _ in range(DRAWS_PER_TRIAL * settings.trials):
        values = {key: each.draw(rng) for key, each in settings.space.items()}
        try:
            changed(base, values)
        except InputError as error:
            faults.append(error)
            continue
        if len(trials) < settings.trials and all(values != trial.values for trial in trials):
            trials.append(Trial(values))
        if len(trials) == settings.trials:
            break
    if len(trials) == 1:
        raise faults[0]
    if faults:
        log.info("Some draws were not valid, and were drawn again: %s", faults[0])
    return trials


def run_trials(
    trials: list[Trial], settings: TuneSettings, subject: Subject, folder: RunFolder, workers: int
) -> None:
    """Brings `trials` up to date, from the folder's snapshot and then by running the rest."""
    if saved := folder.snapshot("sweep").load():
        trials[:] = [Trial(**each) for each in saved]
    left = [number for number, trial in enumerate(trials) if not trial.ended]
    if not left:
        return
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)
    with (
        _ONE_SWEEP,
        tempfile.TemporaryDirectory() as scratch,
        shared_store(RunFolder(folder.path, folder.seed)) as store,
        progress("Trials", len(trials)) as update,
        environment(_TUNE_ENVIRONMENT),
        redirect_stdout(io.StringIO()),
    ):
        require_free("CPU", 1, "a trial")
        require_free("GPU", settings.gpus_per_trial, "a trial")
        values = [trial.values for trial in trials]
        function = partial(
            numbered_trial, subject=subject, values=values, store=store, every_s=folder.every_s
        )
        recorder = _Recorder(trials, folder, update)
        tuner = tune.Tuner(
            tune.with_resources(as_trainable(function), {"cpu": 1, "gpu": settings.gpus_per_trial}),
            param_space={"number": tune.grid_search(left)},
            tune_config=tune.TuneConfig(
                scheduler=_scheduler(settings, trials),
                reuse_actors=True,
                max_concurrent_trials=workers,
            ),
            run_config=tune.RunConfig(
                storage_path=scratch,
                verbose=0,
                callbacks=[recorder],
                failure_config=tune.FailureConfig(max_failures=RETRIES),
            ),
        )
        # Tune ends its actors after an error, but not after an interrupt. So it gets a thread
        # that no interrupt reaches, and the recorder raises an error there.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(tuner.fit).result()
            finally:
                recorder.is_called_off = True


def _scheduler(settings: TuneSettings, trials: list[Trial]) -> ASHAScheduler | None:
    """With the rungs that ended trials have filled. A trial at 100% ends by itself."""
    if settings.first_rung_pct > LAST_RUNG_PCT:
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
    for number, trial in enumerate(trials):
        stand_in: Any = SimpleNamespace(trial_id=f"earlier {number}")
        scheduler.on_trial_add(nobody, stand_in)
        for done_pct, cost in trial.curve if trial.ended else ():
            scheduler.on_trial_result(nobody, stand_in, {TIME: done_pct, METRIC: cost})
    return scheduler


class _Recorder(tune.Callback):
    def __init__(self, trials: list[Trial], folder: RunFolder, update: Any) -> None:
        self._trials, self._folder, self._update = trials, folder, update
        self._snapshot = folder.snapshot("sweep")
        self.is_called_off = False

    def __reduce__(self) -> Any:
        return tune.Callback, ()  # Tune pickles its settings, which we never read back

    def on_step_begin(self, iteration: int, trials: Any, **_: Any) -> None:
        if self.is_called_off:
            raise InterruptedError

    def on_trial_result(
        self, iteration: int, trials: Any, trial: Any, result: Any, **_: Any
    ) -> None:
        ours = self._trials[trial.config["number"]]
        if TIME in result:
            ours.curve[:] = [point for point in ours.curve if point[0] < result[TIME]]
            ours.curve.append([result[TIME], result[METRIC]])
            self._snapshot.save_if_due(self._state)

    def on_trial_complete(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        self._trials[trial.config["number"]].ended = True
        self._snapshot.save(self._state())
        self._folder.discard(f"trial_{trial.config['number']}")
        self._update(sum(each.ended for each in self._trials))

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **_: Any) -> None:
        """It has not ended, so a resumed sweep tries it again."""
        lines = str(trial.get_error() or "it failed").strip().splitlines()
        self._trials[trial.config["number"]].error = lines[-1]

    def _state(self) -> list[dict[str, Any]]:
        return [vars(trial) | {"error": None} for trial in self._trials]
