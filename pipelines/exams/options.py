"""Options that the exam commands share."""

from pathlib import Path
from typing import Annotated

import typer

from pipelines.options import Options


class Sitting(Options):
    periods: Annotated[int | None, typer.Option(help="How many, if there is no calendar.")] = None
    calendar: Annotated[
        Path | None, typer.Option(help="A table of date, start, minutes, and any seats.")
    ] = None
    objective: Annotated[
        str | None,
        typer.Option(help="proximity, seats, or calendar (the default with a calendar)."),
    ] = None


class RuleOptions(Sitting):
    seats: Annotated[int | None, typer.Option(help="In each period, if there is no calendar.")] = (
        None
    )
    durations: Annotated[Path | None, typer.Option(help="A table of exam and minutes.")] = None
    pins: Annotated[
        Path | None, typer.Option(help="A table of exam and period, or date and start.")
    ] = None
    forbidden: Annotated[
        Path | None, typer.Option(help="Like --pins, but times to keep away from.")
    ] = None


class BudgetOptions(Options):
    seconds: Annotated[float | None, typer.Option(help="How long to search.")] = None
    steps: Annotated[
        int | None, typer.Option(help="Moves to try; a seed then repeats exactly.")
    ] = None
