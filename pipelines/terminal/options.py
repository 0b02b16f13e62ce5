"""Options that the terminal commands share, and the settings that they make."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import typer

from data import InputError
from pipelines.options import Reading
from pipelines.terminal.settings import TerminalSettings


def _own(text: str) -> Any:
    return typer.Option(help=text, rich_help_panel="Your own terminal")


def _shift(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel="The shift")


Dataset = Annotated[
    str | None, typer.Option(help="A generated data set: small (the default), big, port, ...")
]
Tasks = Annotated[Path | None, typer.Argument(metavar="TASKS", help="The same as --tasks.")]
Layout = Annotated[Path | None, _own("A NODES file: node, kind, x_m, y_m.")]
Trucks = Annotated[int | None, _own("The size of the fleet.")]
PolicyName = Annotated[
    str | None, typer.Option(help="A built-in name or a file; by default the best for the fleet.")
]


class OwnTimes(Reading):
    speed: Annotated[float | None, _own("Truck speed in m/s; 5.5 by default.")] = None
    travel: Annotated[Path | None, _own("Travel times, in place of positions and speed.")] = None
    service_log: Annotated[
        Path | None, _own("Past moves to fit service times to: node, service_s.")
    ] = None
    start: Annotated[
        str | None,
        _shift("06:00 or 2027-06-25T06:00; by default, the first ready time.", metavar="TIME"),
    ] = None
    pauses: Annotated[Path | None, _shift("When cranes stand: node, start_s, end_s.")] = None
    outside_trucks: Annotated[
        Path | None, _shift("Other trucks at the yard cranes: node, per_hour.")
    ] = None
    swap_window: Annotated[
        int | None, _shift("A task may be served so many places early; 0 by default.")
    ] = None
    deadlines: Annotated[
        list[str] | None,
        _shift(
            "For a vessel, or just TIME for all. Repeatable.", "--deadline", metavar="VESSEL=TIME"
        ),
    ] = None

    def settings(self, table: TerminalSettings | None = None, **more: Any) -> TerminalSettings:
        """A config's table, under these options and any more."""
        given, table = vars(self) | more, table or TerminalSettings()
        if dataset := given.pop("dataset", None):
            learners = {name: each.override(train_on=()) for name, each in table.learners.items()}
            table = table.override(datasets=[dataset], learners=learners)
        table = table.override(**given)
        if dataset and table.own_files:
            raise InputError("give either --dataset or your own tasks and layout, not both")
        return table


class AnyTerminal(OwnTimes):
    dataset: Dataset = None
    tasks: Annotated[Path | None, _own("A TASKS file: task, source, destination.")] = None
    layout: Layout = None

    def with_tasks(self, argument: Path | None) -> Self:
        if argument and self.tasks:
            raise InputError(f"give the tasks once, not as both {argument} and --tasks")
        return replace(self, tasks=argument or self.tasks)


class AnyFleet(AnyTerminal):
    trucks: Trucks = None
