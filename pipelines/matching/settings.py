"""The `[matching]` table of a config."""

from typing import Annotated, Self

from pydantic import field_validator

from data import Settings
from data.errors import one_of
from data.settings import Option
from matching import HEURISTICS, MatrixTraining, PaperTraining, Recipe
from matching.methods import METHODS, NETWORK_METHODS, network_of
from matching.solvers.programmes import OPTIONAL_MODULES, is_installed
from pipelines.matching.dataset_settings import DatasetSettings
from pipelines.matching.methods import networks_of
from pipelines.study.settings import StudySettings

# The optional solvers are left out, so that a config means the same on every machine.
COMPARED = (*NETWORK_METHODS, *HEURISTICS, "hungarian", "jvc", "cbc")

_RELEASED_DATASET_KEYS = [
    *("preset", "trips", "city", "zones", "day_first", "stations", "roads", "columns", "sheet"),
    *("instances", "fleet", "rules"),
]


class MatchingSettings(DatasetSettings, StudySettings):
    methods: Annotated[
        tuple[str, ...],
        Option("Such as pgn,greedy,jvc,cbc. By default, all built-in ones.", comma_separated=True),
    ] = COMPARED
    training: MatrixTraining = MatrixTraining()  # of the network pgn
    paper_training: PaperTraining = PaperTraining()  # of pgn-paper

    @field_validator("methods")
    @classmethod
    def _known_methods(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        for method in methods or ("",):  # an empty list is refused too, with the choices
            one_of("method", METHODS)(method)
            if method in OPTIONAL_MODULES and not is_installed(method):
                raise ValueError(f"{method} is not installed: pip install '.[{method}]'")
        return tuple(dict.fromkeys(methods))

    def to_train(self) -> dict[str, MatrixTraining | PaperTraining]:
        return {network: self.learner_of(network) for network in networks_of(self.methods)}

    def learner_of(self, name: str) -> MatrixTraining | PaperTraining:
        tables = {each.NETWORK: each for each in (self.training, self.paper_training)}
        return tables[one_of("network", tables)(name)]

    def training_only(self, name: str, learner: Settings) -> Self:
        """The methods of any other network are left out."""
        methods = [each for each in (name, *self.methods) if network_of(each) in (None, name)]
        return self.override(**{_key_of(learner): learner}, methods=methods)

    def origin(self, dataset: str) -> object:
        """For a synthetic city it is what released versions had, so that their runs still pair.

        Those read a trip file otherwise, so for a file it must differ from theirs.
        """
        keys = [*_RELEASED_DATASET_KEYS, "timezone"] if self.trips else _RELEASED_DATASET_KEYS
        values = self.model_dump()
        return {key: values[key] for key in keys}

    @classmethod
    def of_training(cls, recipe: Recipe, training: MatrixTraining | PaperTraining) -> Self:
        """The table that repeats a training run on a data set."""
        made_with = {"instances": recipe.sizes, "fleet": recipe.fleet, "rules": recipe.rules}
        return cls.checked(made_with | {_key_of(training): training})


def _key_of(training: Settings) -> str:
    """The key under which a network's training settings stand in the table."""
    return "training" if isinstance(training, MatrixTraining) else "paper_training"
