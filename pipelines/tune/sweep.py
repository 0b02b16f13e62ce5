"""The trials of a sweep: which runs next, and what each has reported.

The sweep's own snapshot is what resumes it. Tune's restore would need a shared disk, and would
load pickles from the run folder.
"""

from data import InputError, NoResultError, random_stream
from pipelines.run_folder import RunFolder
from pipelines.tune.population import explored, pairs
from pipelines.tune.searchers import Optuna, draw_trials
from pipelines.tune.settings import TuneSettings
from pipelines.tune.subject import Subject
from pipelines.tune.trial import Trial
from rl.record import PolicyFile


class Sweep:
    """Making one checks the search space. `keep_in` comes before all else."""

    def __init__(self, settings: TuneSettings, subject: Subject) -> None:
        self.settings, self.subject, self.trials = settings, subject, draw_trials(settings, subject)
        self.running: set[int] = set()
        self._optuna = self._new_optuna()
        if settings.scheduler == "pbt":
            if not any(map(subject.may_change, settings.space)):
                raise InputError(
                    f"pbt changes settings midway, and {settings.learner} cannot go on with "
                    f"another {' or '.join(settings.space)}"
                )
            for trial in self.trials:
                trial.until_pct = settings.first_rung_pct

    def keep_in(self, folder: RunFolder) -> None:
        """Goes on from the folder's snapshot, if it has one."""
        self.folder, self._snapshot = folder, folder.snapshot("sweep")
        if saved := self._snapshot.load():
            self.trials = [Trial(**{"number": n, "begun": True} | t) for n, t in enumerate(saved)]
            self._optuna = self._new_optuna()
        else:
            for trial in self.trials:
                folder.discard(f"trial_{trial.number}")  # nothing says what values it had

    @property
    def unfinished(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.ended and not trial.error]

    def start_next(self) -> Trial | None:
        """None if no trial can start until one that runs has stopped."""
        while self.unfinished and not self.running and all(t.is_waiting for t in self.unfinished):
            self._pass_rung()
        ready = (t for t in self.unfinished if t.number not in self.running and not t.is_waiting)
        if trial := next(ready, None):
            if self._optuna and trial.number and not trial.begun:
                self._optuna.choose_for(trial)
            trial.begun = True
            self.running.add(trial.number)
            self._snapshot.save(self._state())
        return trial

    def record(self, number: int, progress_pct: float, cost: float) -> None:
        curve = self.trials[number].curve
        curve[:] = [*(point for point in curve if point[0] < progress_pct), [progress_pct, cost]]
        self._snapshot.save_if_due(self._state)

    def stopped(self, number: int, error: str | None = None) -> None:
        """A trial that failed has not ended, so a resumed sweep tries it again."""
        trial = self.trials[number]
        trial.error, trial.ended = error, not error and not trial.is_waiting
        self.running.discard(number)
        self._snapshot.save(self._state())
        if trial.ended:
            self.folder.discard(f"trial_{number}")

    def ranked(self) -> list[Trial]:
        return sorted(self.trials, key=lambda t: (bool(t.error), -t.progress_pct, t.cost or 0))

    def best(self) -> Trial:
        if (best := self.ranked()[0]).error or best.progress_pct < 100:
            errors = (trial.error for trial in self.trials if trial.error)
            raise NoResultError(f"no trial reached its end: {next(errors, 'all were stopped')}")
        return best

    def policy_of(self, trial: Trial) -> PolicyFile | None:
        saved = self.folder.snapshot(f"policy_{trial.number}").load()
        return saved and PolicyFile(*saved)

    def reopen_best_without_policy(self) -> bool:
        """A folder may hold a trial's costs alone. Its seed then gives the policy again."""
        best = self.best()
        if is_lacking := self.subject.has_policy and not self.policy_of(best):
            best.ended = False
        return is_lacking

    def _pass_rung(self) -> None:
        """If this is cut short, a resumed sweep makes the same choices again."""
        waiting = self.unfinished
        rng = random_stream(self.subject.seed, "rung", int(waiting[0].until_pct))
        for trial, donor in pairs(waiting, rng):
            if state := self.folder.read(f"trial_{donor.number}"):
                self.folder.write(f"trial_{trial.number}", state)
                stretch = {"trial": donor.number, "values": donor.values}
                trial.earlier = [*donor.earlier, stretch | {"until_pct": donor.progress_pct}]
                trial.curve = donor.curve.copy()
                trial.values = explored(donor.values, self.settings.space, self.subject, rng)
        for trial in waiting:
            trial.until_pct = min(100, trial.until_pct + self.settings.first_rung_pct)

    def _new_optuna(self) -> Optuna | None:
        is_asked = self.settings.searcher == "optuna"
        return Optuna(self.settings, self.subject, self.trials) if is_asked else None

    def _state(self) -> list[dict[str, object]]:
        return [vars(trial) | {"error": None} for trial in self.trials]
