"""The state of a sweep: which trial runs next, and what each has reported.

A sweep resumes from its own snapshot of this state. Tune's `restore` would need a disk that all
nodes share, and would load pickles from the run folder.
"""

import numpy as np

from data import InputError, NoResultError, random_stream
from pipelines.run_folder import RunFolder
from pipelines.tune.population import exploit, explore
from pipelines.tune.searchers import OptunaSearcher, draw_trials
from pipelines.tune.settings import TuneSettings
from pipelines.tune.subject import Subject
from pipelines.tune.trial import Trial, policy_snapshot_name, training_snapshot_name
from rl.record import PolicyFile


class Sweep:
    """Making one draws its trials, and so refuses a bad search space before Ray is started.

    Call `keep_in` before anything else.
    """

    def __init__(self, settings: TuneSettings, subject: Subject) -> None:
        self.settings = settings
        self.subject = subject
        self.trials = draw_trials(settings, subject)
        self.running: set[int] = set()  # the trials' numbers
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
        """Keep the sweep's state in this folder, and go on from what is there already."""
        self.folder = folder
        self._snapshot = folder.snapshot("sweep")
        if saved := self._snapshot.load():
            # The first release stored neither `number` nor `begun`.
            self.trials = [
                Trial(**{"number": number, "begun": True} | fields)
                for number, fields in enumerate(saved)
            ]
            self._optuna = self._new_optuna()
        else:
            # Without the sweep's snapshot, nothing says which values a trial's snapshot is for.
            for trial in self.trials:
                folder.discard(training_snapshot_name(trial.number))

    @property
    def unfinished(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.ended and not trial.error]

    def start_next(self) -> Trial | None:
        """Mark the next trial as running, and return it. None if no trial can start now."""
        while self._are_all_at_rung():
            self._pass_rung()
        for trial in self.unfinished:
            if trial.number not in self.running and not trial.is_waiting:
                self._start(trial)
                return trial
        return None

    def record(self, number: int, progress_pct: float, cost: float) -> None:
        """Add a point to a trial's curve. After a restart, this drops the points from there on."""
        trial = self.trials[number]
        earlier = [point for point in trial.curve if point[0] < progress_pct]
        trial.curve = [*earlier, [progress_pct, cost]]
        self._snapshot.save_if_due(self._state)

    def stopped(self, number: int, error: str | None = None) -> None:
        """Note that a trial runs no longer: it has ended, paused at a rung, or failed.

        A trial that failed has not ended, so a resumed sweep tries it again.
        """
        trial = self.trials[number]
        trial.error = error
        trial.ended = not error and not trial.is_waiting
        self.running.discard(number)
        self._snapshot.save(self._state())
        if trial.ended:
            self.folder.discard(training_snapshot_name(number))

    def ranked(self) -> list[Trial]:
        """Best first: by how far they came, and then by cost. Those that failed are last."""
        return sorted(
            self.trials, key=lambda trial: (bool(trial.error), -trial.progress_pct, trial.cost or 0)
        )

    def best(self) -> Trial:
        """The trial with the lowest cost, among those that did all their work."""
        best = self.ranked()[0]
        if best.error or best.progress_pct < 100:
            errors = [trial.error for trial in self.trials if trial.error]
            cause = errors[0] if errors else "all were stopped"
            raise NoResultError(f"no trial reached its end: {cause}")
        return best

    def policy_of(self, trial: Trial) -> PolicyFile | None:
        saved = self.folder.snapshot(policy_snapshot_name(trial.number)).load()
        return PolicyFile(*saved) if saved else None

    def reopen_best_without_policy(self) -> bool:
        """If the best trial's policy is missing, mark that trial to run again, and return True.

        The first release stored only the trials' costs. The same seed gives the same policy again.
        """
        best = self.best()
        if not self.subject.has_policy or self.policy_of(best):
            return False
        best.ended = False
        return True

    def _start(self, trial: Trial) -> None:
        if self._optuna and not trial.is_base and not trial.begun:
            self._optuna.choose_for(trial)
        trial.begun = True
        self.running.add(trial.number)
        self._snapshot.save(self._state())

    def _are_all_at_rung(self) -> bool:
        if self.running or not self.unfinished:
            return False
        return all(trial.is_waiting for trial in self.unfinished)

    def _pass_rung(self) -> None:
        """Replace the worst trials by copies of the best, and let all go on to the next rung.

        The draws depend only on the rung, so a sweep that is killed here makes the same choices
        when it is resumed.
        """
        waiting = self.unfinished
        rng = random_stream(self.subject.seed, "rung", int(waiting[0].until_pct))
        for trial, donor in exploit(waiting, rng):
            self._inherit(trial, donor, rng)
        for trial in waiting:
            trial.until_pct = min(100, trial.until_pct + self.settings.first_rung_pct)

    def _inherit(self, trial: Trial, donor: Trial, rng: np.random.Generator) -> None:
        state = self.folder.read(training_snapshot_name(donor.number))
        if not state:
            return
        self.folder.write(training_snapshot_name(trial.number), state)
        inherited = {"trial": donor.number, "values": donor.values, "until_pct": donor.progress_pct}
        trial.earlier = [*donor.earlier, inherited]
        trial.curve = donor.curve.copy()
        trial.values = explore(donor.values, self.settings.space, self.subject, rng)

    def _new_optuna(self) -> OptunaSearcher | None:
        if self.settings.searcher != "optuna":
            return None
        return OptunaSearcher(self.settings, self.subject, self.trials)

    def _state(self) -> list[dict[str, object]]:
        """It leaves out the errors, so that failed trials are tried again."""
        return [vars(trial) | {"error": None} for trial in self.trials]
