"""The `[terminal]` table of a config."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    SerializeAsAny,
    field_validator,
    model_validator,
)

from cluster.devices import Device
from data import InputError, Settings
from data.errors import one_of
from data.settings import Label
from pipelines.terminal.catalogue import COMPARED
from pipelines.terminal.learners import learner
from rl.learner_settings import LearnerSettings
from sim.terminal.files import read_problem
from sim.terminal.generator import DATASETS, SPEED_M_PER_S, dataset
from sim.terminal.problem import Problem

MAX_INSTANCES = 100_000


class TerminalSettings(Settings):
    datasets: Annotated[
        tuple[Annotated[str, AfterValidator(one_of("data set", DATASETS))], ...],
        Field(min_length=1),
    ] = ("small",)

    # A user's own files take the place of the data sets.
    tasks: Path | None = None
    layout: Path | None = None
    trucks: int | None = None
    speed: float = SPEED_M_PER_S
    travel: Path | None = None
    service_log: Path | None = None
    columns: dict[str, str] | tuple[str, ...] | None = None  # {ours = "theirs"}, or "ours=theirs"
    sheet: str | tuple[str, ...] | None = None

    learners: dict[Label, SerializeAsAny[Any]] = Field(default={"drl-hh": learner("drl-hh")})
    scalability: bool = False  # also test the learners on each data set's variants
    training_seeds: PositiveInt = 1
    policies: tuple[str, ...] = COMPARED  # compared as they are: built-in names, or files
    test_instances: Annotated[int, Field(ge=2, le=MAX_INSTANCES)] = 200

    @field_validator("learners", mode="before")
    @classmethod
    def _resolve_learners(cls, tables: Any) -> Any:
        """A learner's method is its name, unless its table says otherwise."""
        if not isinstance(tables, dict):
            return tables
        for name, table in tables.items():
            if not isinstance(table, dict | LearnerSettings):
                raise ValueError(f"{name} must be a table, such as [terminal.learners.drl-hh]")
        return {
            name: learner(**{"method": name} | table) if isinstance(table, dict) else table
            for name, table in tables.items()
        }

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.own_files and not (self.layout and self.trucks is not None):
            raise ValueError("your own terminal needs a layout and a number of trucks")
        if (self.columns or self.sheet) and not self.own_files:
            raise ValueError("a choice of columns or sheet applies only to your own files")
        if self.speed != SPEED_M_PER_S and (self.travel or not self.layout):
            raise ValueError("speed applies only to your own layout, where it has no travel times")
        if twice := set(self.learners) & {"mch", *self.policies}:
            raise ValueError(f"{twice.pop()!r} names both a learner and a policy")
        for name, each in self.learners.items():
            for unknown in set(each.train_on) - set(self.datasets):
                raise ValueError(f"{name} is to train on {unknown!r}, which is not in datasets")
        return self

    @property
    def hardware(self) -> list[tuple[Device, int]]:
        return [each.hardware for each in self.learners.values()]

    @property
    def inputs(self) -> list[Path]:
        learners = (path for each in self.learners.values() for path in each.inputs)
        return [*self.own_files, *filter(Path.is_file, map(Path, self.policies)), *learners]

    @property
    def own_files(self) -> list[Path]:
        return [path for path in (self.tasks, self.layout, self.travel, self.service_log) if path]

    def own_problem(self) -> Problem:
        assert self.layout and self.trucks is not None
        return read_problem(
            self.tasks,
            self.layout,
            self.trucks,
            self.speed,
            self.travel,
            self.service_log,
            self.columns,
            self.sheet,
        )

    def problems(self) -> list[Problem]:
        if self.own_files and not self.tasks:
            raise InputError("your own terminal needs its tasks")
        if self.own_files:
            return [self.own_problem()]
        problems = [dataset(name) for name in dict.fromkeys(self.datasets)]
        return [p if self.trucks is None else p.with_trucks(self.trucks) for p in problems]

    def only_problem(self) -> Problem:
        problem, *others = self.problems()
        if others:
            raise InputError("the config names several data sets; pick one with --dataset")
        return problem
