"""The `[own]` table of a config."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, NonNegativeInt, PositiveInt, model_validator

from data.settings import Option
from pipelines.study.decisions.settings import DecisionSettings
from sim.decisions.own.instance_files import InstanceFiles, instance_paths
from sim.decisions.own.setup import LongRun, Setup
from sim.decisions.problem import Bound

PANEL = "Your problem"
PROBLEM_HELP = "The Python file with your simulator, or the id of a Gymnasium environment."
MOST_DECISIONS = 100_000_000  # of a horizon with its warm-up


def _assignments(given: object) -> object:
    """From options such as `rate=0.5`. A value is read as TOML, or else as text."""
    if not isinstance(given, list | tuple):
        return given
    values = {}
    for each in given:
        name, equals, text = (part.strip() for part in str(each).partition("="))
        if not (name and equals):
            raise ValueError(f"{each!r} must have the form NAME=VALUE")
        try:
            values[name] = tomllib.loads(f"value = {_PYTHON_WORDS.get(text, text)}")["value"]
        except tomllib.TOMLDecodeError:
            values[name] = text
    return values


_PYTHON_WORDS = {"True": "true", "False": "false"}  # as text, "False" would count as true
_FROM_OPTIONS = BeforeValidator(_assignments)


class OwnSettings(DecisionSettings):
    file: Annotated[
        Path | None,
        Option(PROBLEM_HELP, argument="PROBLEM"),
    ] = None
    set: Annotated[
        dict[str, Any],
        _FROM_OPTIONS,
        Option(
            "Pass a keyword argument to your simulator, as in agents=3. Repeatable.",
            metavar="NAME=VALUE",
            panel=PANEL,
        ),
    ] = {}  # noqa: RUF012
    set_in: dict[Literal["train", "validation", "test"], dict[str, Any]] = {}  # noqa: RUF012
    """Parameters that differ in one split, such as `set_in.test = { jobs = 100 }`."""

    instances: Annotated[
        Path | None,
        Option(
            "Play your own instance files. The folder holds one file for each instance, either "
            "directly or in the subfolders train, validation and test.",
            metavar="FOLDER",
            panel=PANEL,
        ),
    ] = None
    at_least: Annotated[
        dict[str, float],
        _FROM_OPTIONS,
        Option(
            "Require the mean of a measure that your simulator reports to be at least X, as in "
            "on_time=0.9. Repeatable.",
            metavar="MEASURE=X",
            panel=PANEL,
        ),
    ] = {}  # noqa: RUF012
    at_most: Annotated[
        dict[str, float],
        _FROM_OPTIONS,
        Option(
            "Require the mean of such a measure to be at most X. Repeatable.",
            metavar="MEASURE=X",
            panel=PANEL,
        ),
    ] = {}  # noqa: RUF012
    horizon: Annotated[
        PositiveInt | None,
        Option(
            "For a system that never ends: stop after this many decisions, and use the mean cost "
            "per decision.",
            metavar="DECISIONS",
            panel=PANEL,
        ),
    ] = None
    warm_up: Annotated[
        NonNegativeInt,
        Option(
            "With --horizon: first play this many decisions without counting their cost.",
            metavar="DECISIONS",
            panel=PANEL,
        ),
    ] = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.warm_up and not self.horizon:
            raise ValueError("a warm-up needs a horizon, which is the decisions that count")
        if self.warm_up + (self.horizon or 0) > MOST_DECISIONS:
            raise ValueError(
                f"the warm-up and horizon may have {MOST_DECISIONS:,} decisions in all"
            )
        if "cost" in self.at_least | self.at_most:
            raise ValueError(
                "the cost is minimised and takes no bound; put bounds on other measures"
            )
        for measure, least in self.at_least.items():
            if least > self.at_most.get(measure, least):
                raise ValueError(
                    f"{measure} cannot be at least {least:g} and at most {self.at_most[measure]:g}"
                )
        return self

    def override(self, **options: Any) -> Self:
        """An option adds to a config's parameters and bounds, and does not replace them all."""
        given = super().override(**options)
        tables = (key for key in ("set", "at_least", "at_most") if options.get(key))
        merged = {key: getattr(self, key) | getattr(given, key) for key in tables}
        return super(OwnSettings, given).override(**merged)

    @property
    def inputs(self) -> list[Path]:
        problem = [self.file] if self.file and self.file.suffix == ".py" else []
        instances = instance_paths(self.instances) if self.instances else []
        return [*problem, *instances, *super().inputs]

    def origin(self, dataset: str) -> object:
        """For a plain file it is what released versions had, so that their runs still pair."""
        keys = {"set", "set_in", "instances", "horizon", "warm_up"}
        more = self.model_dump(include=keys, exclude_defaults=True)
        problem = self.file if self.file and self.file.suffix == ".py" else str(self.file)
        return (problem, more) if more else problem

    def setup(self, needs_splits: bool) -> Setup:
        """Without `needs_splits`, all of a folder's loose files are test instances."""
        lower = (Bound(name, limit, is_upper=False) for name, limit in self.at_least.items())
        upper = (Bound(name, limit, is_upper=True) for name, limit in self.at_most.items())
        return Setup(
            self.set,
            {str(split): parameters for split, parameters in self.set_in.items()},
            InstanceFiles.read(self.instances, needs_splits) if self.instances else None,
            (*lower, *upper),
            LongRun(self.horizon, self.warm_up) if self.horizon else None,
        )
