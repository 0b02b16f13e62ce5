"""Chooses the values of a sweep's trials, at random or with Optuna."""

import warnings
from typing import TYPE_CHECKING

from data import InputError, random_seed, random_stream
from pipelines.console import log
from pipelines.tune.settings import TuneSettings
from pipelines.tune.subject import Subject
from pipelines.tune.trial import METRIC, Trial, Values

if TYPE_CHECKING:
    from ray.tune.search.sample import Domain

DRAWS_PER_TRIAL = 100  # the most attempts to find values that are both new and valid
# Optuna draws its first trials at random: a third of all, but no more than this.
MOST_STARTUP_TRIALS = 10


def search_space(settings: TuneSettings) -> dict[str, "Domain"]:
    return {key: allowed.domain() for key, allowed in settings.space.items()}


def draw_trials(settings: TuneSettings, subject: Subject) -> list[Trial]:
    """The sweep's trials, with distinct and valid values drawn at random.

    The first keeps the base settings, so that the winner has had to beat them. A small search space
    may give fewer trials than were asked for.
    """
    rng = random_stream(subject.seed, "sweep")
    space = search_space(settings)
    drawn: list[Values] = [{}]
    faults: list[InputError] = []
    for _ in range(DRAWS_PER_TRIAL * settings.trials):
        values = {key: domain.sample(random_state=rng) for key, domain in space.items()}
        if values in drawn:
            continue
        if fault := subject.fault_in(values):
            faults.append(fault)
            continue
        drawn.append(values)
        if len(drawn) == settings.trials:
            break
    if len(drawn) == 1:
        raise faults[0]
    if faults:
        log.info("Some draws were not valid, and were drawn again: %s", faults[0])
    return [Trial(number, values) for number, values in enumerate(drawn)]


class OptunaSearcher:
    """Replaces a trial's random values by those of Optuna's tree-structured Parzen estimator (TPE).

    It learns only from the trials that have ended. So it has no state of its own to save, and a
    resumed sweep simply makes a new one.
    """

    def __init__(self, settings: TuneSettings, subject: Subject, trials: list[Trial]) -> None:
        try:
            import optuna
        except ImportError:
            raise InputError("optuna is not installed: pip install '.[optuna]'") from None
        from ray.tune.search.optuna import OptunaSearch

        self._subject = subject
        self._trials = trials
        self._told: set[int] = set()  # the numbers of the trials whose costs Optuna has
        self._suggestions = 0
        # A resumed sweep needs another seed, or it would repeat its first suggestions.
        seed = random_seed(subject.seed, "optuna", sum(trial.begun for trial in trials)) % 2**32
        startup_trials = min(MOST_STARTUP_TRIALS, max(2, settings.trials // 3))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # it would announce its study
        with warnings.catch_warnings(action="ignore"):  # it warns of any choice among lists
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=startup_trials)
            space = OptunaSearch.convert_search_space(search_space(settings))
            self._search = OptunaSearch(space, METRIC, "min", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def choose_for(self, trial: Trial) -> None:
        """Set the trial's values. It keeps its random ones if Optuna finds none valid and new."""
        self._tell_results()
        values = self._new_values()
        if values is None:
            return
        # If a later trial has drawn the same values, the two swap, so that none is tried twice.
        for other in self._trials:
            if other.values == values:
                other.values = trial.values
        trial.values = values

    def _tell_results(self) -> None:
        for trial in self._trials:
            if trial.is_base:  # it has no values, and its settings may lie outside the space
                continue
            if trial.ended and trial.cost is not None and trial.number not in self._told:
                self._search.add_evaluated_point(trial.values, trial.cost)
                self._told.add(trial.number)

    def _new_values(self) -> Values | None:
        tried = [trial.values for trial in self._trials if trial.begun]
        for _ in range(DRAWS_PER_TRIAL):
            values = self._suggestion()
            if values not in tried and not self._subject.fault_in(values):
                return values
        return None

    def _suggestion(self) -> Values:
        self._suggestions += 1
        name = str(self._suggestions)
        values = self._search.suggest(name)
        # Withdraw it at once. If it is used, `_tell_results` adds it again with its cost.
        self._search.on_trial_complete(name, error=True)
        return values or {}
