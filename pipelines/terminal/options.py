"""Which of the terminal's settings each command takes as options."""

from pathlib import Path
from typing import Annotated

import typer

from data import InputError
from pipelines.setting_options import Given, options_of
from pipelines.terminal.settings import TerminalSettings
from sim.terminal.files.settings import TerminalInput

_ANY_TERMINAL = {"datasets", *TerminalInput.model_fields}

# `dispatch` and `live` take only a user's own terminal, and its tasks as their argument.
DispatchOptions = Annotated[
    Given, options_of(TerminalInput, without=["tasks"], required=["layout", "trucks"])
]
LiveOptions = Annotated[Given, options_of(TerminalInput, without=["tasks"])]
FleetOptions = Annotated[Given, options_of(TerminalSettings, _ANY_TERMINAL - {"trucks"})]
GenerateOptions = Annotated[Given, options_of(TerminalSettings, ["datasets"])]
TrainOptions = Annotated[Given, options_of(TerminalSettings, without=["policies"])]
EvaluateOptions = Annotated[Given, options_of(TerminalSettings)]
ExplainOptions = Annotated[Given, options_of(TerminalSettings, _ANY_TERMINAL)]

TasksArgument = Annotated[Path | None, typer.Argument(metavar="TASKS", help="The same as --tasks.")]
PolicyName = Annotated[
    str | None,
    typer.Option(
        help="A built-in policy, such as least-wait, or a policy's file. The default is auto."
    ),
]


def settings_from(
    options: Given, tasks: Path | None = None, config: TerminalSettings | None = None
) -> TerminalSettings:
    """A config's table or the defaults, overridden by a command's options and its TASKS."""
    if tasks and "tasks" in options:
        raise InputError(f"give the tasks once, not as both {tasks} and --tasks")
    settings = config or TerminalSettings()
    options = {"tasks": tasks} | options
    if "datasets" in options:
        # A command works on one data set, so the last --dataset counts. All learners train on it.
        options["datasets"] = options["datasets"][-1:]
        options["learners"] = {
            name: learner.override(train_on=()) for name, learner in settings.learners.items()
        }
    settings = settings.override(**options)
    if "datasets" in options and settings.own_files:
        raise InputError("give either --dataset or your own tasks and layout, not both")
    return settings
