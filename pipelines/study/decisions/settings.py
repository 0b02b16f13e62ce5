"""The keys that every decision problem's table has."""

from os.path import isfile
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, PositiveInt, SerializeAsAny, field_validator, model_validator

from data import Settings
from data.settings import Label, Option
from pipelines.study.settings import StudySettings
from rl import Learners, LearnerSettings
from sim.decisions.own.search import SUFFIX as SEARCH_SUFFIX

MAX_INSTANCES = 100_000


class DecisionSettings(StudySettings):
    LEARNERS: ClassVar[type[Learners]] = Learners
    DEFAULT_METHOD: ClassVar[str] = "auto"  # of `train`

    learners: dict[Label, SerializeAsAny[Any]] = Field(default={"auto": {}}, validate_default=True)
    """The settings of each learner to train, under a name of the user's choice."""

    training_seeds: PositiveInt = 1
    policies: Annotated[
        tuple[str, ...],
        Option(
            "A policy to test: a trained file, a rule's name, a formula, or a .py file that "
            "defines the function act. Add +search to any but a .py file, to improve its picks by "
            "rollouts. Repeatable.",
            "--policy",
        ),
    ] = ()
    test_instances: Annotated[
        int, Field(ge=2, le=MAX_INSTANCES), Option("The number of test instances.", "--count")
    ] = 200

    @field_validator("learners", mode="before")
    @classmethod
    def _resolve_learners(cls, tables: Any) -> Any:
        """A learner's method is its name, unless its table says otherwise."""
        if not isinstance(tables, dict):
            return tables
        for name, table in tables.items():
            if not isinstance(table, dict | LearnerSettings):
                raise ValueError(f"{name} must be a table of a learner's settings")
        return {
            name: cls.LEARNERS.learner(**{"method": name} | table)
            if isinstance(table, dict)
            else table
            for name, table in tables.items()
        }

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if twice := set(self.learners) & set(self.policies):
            raise ValueError(f"{twice.pop()!r} names both a learner and a policy")
        return self

    @property
    def inputs(self) -> list[Path]:
        learners = (path for each in self.learners.values() for path in each.inputs)
        names = (SEARCH_SUFFIX.sub("", name) for name in self.policies)
        # A policy may be a formula, and too long for a file's name, which isfile allows.
        return [*(Path(name) for name in names if isfile(name)), *learners]  # noqa: PTH113

    @property
    def default_method(self) -> str:
        """For `train` without `--method`. A config's learners are not passed over for another."""
        is_listed = self.DEFAULT_METHOD in self.learners or not self.learners
        return self.DEFAULT_METHOD if is_listed else next(iter(self.learners))

    def to_train(self) -> dict[str, LearnerSettings]:
        return self.learners

    def learner_of(self, name: str) -> LearnerSettings:
        return self.learners.get(name) or self.LEARNERS.learner(name)

    def training_only(self, name: str, learner: Settings) -> Self:
        return self.override(learners={Path(name).stem if name.endswith(".py") else name: learner})

    def origin(self, dataset: str) -> object:
        """A problem's own keys."""
        return self.model_dump(exclude=set(DecisionSettings.model_fields))
