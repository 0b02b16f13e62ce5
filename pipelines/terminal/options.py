"""Options that the terminal commands share, and the settings that they make."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from pipelines.terminal.settings import TerminalSettings

OWN_TERMINAL = ("tasks", "layout", "trucks", "speed", "travel", "service_log", "columns", "sheet")


def _own(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Your own terminal")


Dataset = Annotated[
    str | None, typer.Option(help="A generated data set: small (the default), big, big-multi, ...")
]
Config = Annotated[Path | None, typer.Option(help="A TOML config; its terminal table is used.")]
Tasks = Annotated[Path | None, _own("A TASKS file: task, source, destination.")]
Layout = Annotated[Path | None, _own("A NODES file: node, kind, x_m, y_m.")]
Trucks = Annotated[int | None, _own("The size of the fleet.")]
Speed = Annotated[float | None, _own("Truck speed in m/s; 5.5 by default.")]
Travel = Annotated[Path | None, _own("Travel times, in place of positions and speed.")]
ServiceLog = Annotated[Path | None, _own("Past moves to fit service times to: node, service_s.")]
PolicyName = Annotated[
    str | None, typer.Option(help="A built-in name or a file; lookahead by default.")
]
Page = Annotated[Path | None, typer.Option(help="An .html page with the charts.")]
OptionalWorkers = Annotated[
    int | None, typer.Option(min=1, help="Ray workers. By default Ray is not used.")
]


def own_terminal(command: typer.Context) -> dict[str, Any]:
    """The options given that describe a user's own terminal."""
    given = {name: command.params.get(name) for name in OWN_TERMINAL}
    return {name: value for name, value in given.items() if value not in (None, (), [])}


def terminal_settings(command: typer.Context, **more: Any) -> "TerminalSettings":
    """The config's terminal table, under whichever of the options above the command has."""
    from data import InputError, read_settings
    from pipelines.terminal.settings import TerminalSettings

    given, settings = command.params, TerminalSettings()
    if config := given.get("config"):
        from pipelines.config import RunConfig

        settings = read_settings(Path(config), RunConfig).terminal
    if dataset := given.get("dataset"):
        learners = {name: each.override(train_on=()) for name, each in settings.learners.items()}
        settings = settings.override(datasets=[dataset], learners=learners)
    settings = settings.override(**own_terminal(command) | more)
    if dataset and settings.own_files:
        raise InputError("give either --dataset or your own tasks and layout, not both")
    return settings
