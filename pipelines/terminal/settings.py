"""The `[terminal]` table of a config."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, SerializeAsAny, model_validator

from data import InputError
from data.errors import one_of
from data.settings import Label, Option
from pipelines.study.decisions.settings import DecisionSettings
from pipelines.terminal.catalogue import COMPARED
from pipelines.terminal.learners import TerminalLearners
from sim.terminal.files.conditions import with_deadlines, with_swap_window
from sim.terminal.files.reading import read_problem, start_clock
from sim.terminal.files.settings import TerminalInput
from sim.terminal.generator import DATASETS, SPEED_M_PER_S, dataset
from sim.terminal.problem import Problem

# The keys that decide a run's instances. Those of the second set count only if they are given, so
# that a run folder which was written without them keeps its origin.
_ORIGIN = {"tasks", "layout", "trucks", "speed", "travel", "service_log", "columns", "sheet"}
_ORIGIN_IF_GIVEN = {"pauses", "outside_trucks", "swap_window", "deadlines", "start"}


class TerminalSettings(TerminalInput, DecisionSettings):
    """A user's own files, if any are given, take the place of the data sets."""

    LEARNERS = TerminalLearners
    DEFAULT_METHOD = "drl-hh"

    datasets: Annotated[
        tuple[Annotated[str, AfterValidator(one_of("data set", DATASETS))], ...],
        Field(min_length=1),
        Option(
            "A generated data set: small (the default), big, big-blocks, port, ...",
            "--dataset",
            "NAME",
        ),
    ] = ("small",)
    learners: dict[Label, SerializeAsAny[Any]] = Field(
        default={"drl-hh": {}}, validate_default=True
    )
    policies: Annotated[
        tuple[str, ...], Option("A built-in policy or a policy's file. Repeatable.", "--policy")
    ] = COMPARED
    scalability: bool = False  # also test the learners on each data set's variants

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.own_files and not (self.layout and self.trucks is not None):
            raise ValueError("your own terminal needs a layout and a number of trucks")
        if (self.columns or self.sheet) and not self.own_files:
            raise ValueError("a choice of columns or sheet applies only to your own files")
        if self.speed != SPEED_M_PER_S and (self.travel or not self.layout):
            raise ValueError("speed applies only to your own layout, where it has no travel times")
        if "mch" in self.learners:
            raise ValueError("'mch' names both a learner and a policy")
        for name, each in self.learners.items():
            for wanted in each.train_on:
                if wanted not in self.datasets:
                    raise ValueError(f"{name} is to train on {wanted!r}, which is not in datasets")
        return self

    @property
    def inputs(self) -> list[Path]:
        return [*self.own_files, *super().inputs]

    def origin(self, dataset: str) -> object:
        given = self.model_dump(include=_ORIGIN_IF_GIVEN, exclude_none=True)
        return self.model_dump(include=_ORIGIN) | given

    @property
    def own_files(self) -> list[Path]:
        times = self.travel, self.service_log, self.pauses, self.outside_trucks
        return [path for path in (self.tasks, self.layout, *times) if path]

    def own_problem(self) -> Problem:
        """The user's terminal, which for a live shift may have no tasks yet."""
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
            pauses=self.pauses,
            outside_trucks=self.outside_trucks,
            swap_window=self.swap_window or 0,
            deadlines=self.deadlines,
            start=self.start,
        )

    def problems(self) -> list[Problem]:
        if self.own_files and not self.tasks:
            raise InputError("your own terminal needs its tasks")
        if self.own_files:
            return [self.own_problem()]
        return [self._adjusted(dataset(name)) for name in dict.fromkeys(self.datasets)]

    def _adjusted(self, problem: Problem) -> Problem:
        """A generated data set, under the settings that apply to one."""
        if self.trucks is not None:
            problem = problem.with_trucks(self.trucks)
        if self.swap_window is not None:
            problem = with_swap_window(problem, self.swap_window)
        if self.start is not None:
            problem = replace(problem, clock=start_clock(self.start))
        return with_deadlines(problem, self.deadlines)

    def require_one_data_set(self) -> None:
        if not self.own_files and len(set(self.datasets)) > 1:
            raise InputError("the config names several data sets; pick one with `dataset`")

    def only_problem(self) -> Problem:
        self.require_one_data_set()
        return self.problems()[0]
