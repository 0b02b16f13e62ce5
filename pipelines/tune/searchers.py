"""Where the values of trials come from: Tune's search spaces, drawn at random or by Optuna."""

import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from data import InputError, random_seed, random_stream
from pipelines.console import log
from pipelines.tune.settings import TuneSettings
from pipelines.tune.subject import Subject
from pipelines.tune.trial import METRIC, Trial

DRAWS_PER_TRIAL = 100
MOST_UNGUIDED = 10  # trials that Optuna draws at random, and at most a third of all

Values = dict[str, Any]


def search_space(settings: TuneSettings) -> dict[str, Any]:
    return {key: each.domain() for key, each in settings.space.items()}


def valid(draws: Iterator[Values], subject: Subject, faults: list[InputError]) -> Iterator[Values]:
    for values in draws:
        try:
            subject.check(subject.settings_with(values))
        except InputError as error:
            faults.append(error)
        else:
            yield values


def draw_trials(settings: TuneSettings, subject: Subject) -> list[Trial]:
    """The first keeps the base settings, so that the winner has had to beat them."""
    rng, space = random_stream(subject.seed, "sweep"), search_space(settings)
    drawn, faults = list[Values]([{}]), list[InputError]()
    draws = (
        {key: each.sample(random_state=rng) for key, each in space.items()}
        for _ in range(DRAWS_PER_TRIAL * settings.trials)
    )
    new = valid((values for values in draws if values not in drawn), subject, faults)
    for values in islice(new, settings.trials - 1):
        drawn.append(values)
    if len(drawn) == 1:
        raise faults[0]
    if faults:
        log.info("Some draws were not valid, and were drawn again: %s", faults[0])
    return [Trial(number, values) for number, values in enumerate(drawn)]


class Optuna:
    """Tune's `OptunaSearch`. All that it knows is the trials that have ended, so it can resume."""

    def __init__(self, settings: TuneSettings, subject: Subject, trials: list[Trial]) -> None:
        try:
            import optuna
        except ImportError:
            raise InputError("optuna is not installed: pip install '.[optuna]'") from None
        from ray.tune.search.optuna import OptunaSearch

        self._subject, self._trials, self._told, self._asked = subject, trials, {0}, 0
        seed = random_seed(subject.seed, "optuna", sum(trial.begun for trial in trials)) % 2**32
        unguided = min(MOST_UNGUIDED, max(2, settings.trials // 3))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # it would announce its study
        with warnings.catch_warnings(action="ignore"):  # that it could not store a choice of lists
            sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=unguided)
            self._search = OptunaSearch(search_space(settings), METRIC, "min", sampler=sampler)
        optuna.logging.set_verbosity(verbosity)

    def choose_for(self, trial: Trial) -> None:
        """The trial keeps its random draw if Optuna finds nothing that is valid and new."""
        for each in self._trials:
            if each.ended and each.cost is not None and each.number not in self._told:
                self._search.add_evaluated_point(each.values, each.cost)
                self._told.add(each.number)
        tried = [each.values for each in self._trials if each.begun]
        draws = (self._suggestion() for _ in range(DRAWS_PER_TRIAL))
        new = valid((values for values in draws if values not in tried), self._subject, [])
        values = next(new, trial.values)
        for twin in (each for each in self._trials if each.values == values):
            twin.values = trial.values
        trial.values = values

    def _suggestion(self) -> Values:
        self._asked += 1
        values = self._search.suggest(name := str(self._asked))
        self._search.on_trial_complete(name, error=True)  # so that it counts only once it has ended
        return values or {}
