"""Options that the terminal commands share."""

from pathlib import Path
from typing import Annotated

import typer

OWN = "Your own terminal"

Dataset = Annotated[
    str | None, typer.Option(help="A generated data set: small (the default), big, big-multi, ...")
]
Config = Annotated[Path | None, typer.Option(help="A TOML config; its terminal table is used.")]
Tasks = Annotated[Path | None, typer.Option(help="A TASKS file.", rich_help_panel=OWN)]
TasksArgument = Annotated[Path, typer.Argument(help="A table of task, source, destination.")]
Layout = Annotated[
    Path | None, typer.Option(help="A NODES file: node, kind, x_m, y_m.", rich_help_panel=OWN)
]
Trucks = Annotated[int | None, typer.Option(help="The size of the fleet.", rich_help_panel=OWN)]
Speed = Annotated[
    float | None, typer.Option(help="Truck speed in m/s; 5.5 by default.", rich_help_panel=OWN)
]
PolicyName = Annotated[
    str | None, typer.Option(help="A built-in name or a file. By default, the best shipped policy.")
]
