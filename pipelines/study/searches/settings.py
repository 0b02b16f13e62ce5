"""What the settings of every problem that is solved by local search have in common."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator

from data import Settings
from data.settings import Option
from pipelines.study.settings import StudySettings
from rl.search import Budget, HyperHeuristic


class SearchLimits(Settings):
    """The budget of one search as a user gives it, which may be not at all."""

    seconds: Annotated[float | None, Option("How long to search.")] = None
    steps: Annotated[int | None, Option("Moves to try; a seed then repeats exactly.")] = None
    work_s: Annotated[
        float | None,
        Option("Seconds of counted work, which is fair to any mix of moves, and repeats."),
    ] = None

    @property
    def given_budget(self) -> Budget | None:
        given = self.model_dump(include=set(SearchLimits.model_fields), exclude_none=True)
        return Budget.checked(given) if given else None


class ComparedMethods(SearchLimits, StudySettings):
    """The methods that a study compares, each by several trials."""

    METHOD: ClassVar[type[HyperHeuristic]]

    methods: dict[str, Any]
    """A list of names, or a table of parts for each name."""

    trials: Annotated[int, Option("Of each method on each instance.")] = Field(
        default=10, ge=1, le=10_000
    )

    @field_validator("methods", mode="before")
    @classmethod
    def _named(cls, methods: Any) -> Any:
        if isinstance(methods, list | tuple):
            return {str(name): cls.METHOD.named(str(name)) for name in methods}
        return methods

    @property
    def method_files(self) -> list[Path]:
        return [path for each in self.methods.values() for path in each.inputs]

    def to_train(self) -> dict[str, Settings]:
        """Nothing, since the methods adapt as they search. A sweep can tune any of them."""
        return {}

    def learner_of(self, name: str) -> HyperHeuristic:
        return self.methods.get(name) or self.METHOD.named(name)

    def training_only(self, name: str, learner: Settings) -> Self:
        """The tuned method, beside the one that it began as."""
        return self.override(methods={"tuned": learner, name: self.learner_of(name)})
