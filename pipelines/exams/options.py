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
    rooms: Annotated[Path | None, typer.Option(help="A table of room and seats.")] = None
    unavailable: Annotated[
        Path | None, typer.Option(help="A table of room, and a date, start and end, or period.")
    ] = None
    exams: Annotated[
        Path | None, typer.Option(help="A table of exam, and minutes, title, alone or max_rooms.")
    ] = None
    links: Annotated[
        Path | None,
        typer.Option(help="A table of exam, rule (together, apart, before or after) and other."),
    ] = None
    extra_time: Annotated[Path | None, typer.Option(help="A table of student and extra_pct.")] = (
        None
    )
    large_from: Annotated[
        int | None,
        typer.Option(
            metavar="STUDENTS", help="Exams of this size avoid the last third of the days."
        ),
    ] = None
    max_exams: Annotated[
        list[str] | None,
        typer.Option(metavar="K/N", help="No student sits over K exams in N days. Repeatable."),
    ] = None
    earlier: Annotated[Path | None, typer.Option(help="A timetable to keep close to.")] = None
    earlier_students: Annotated[
        Path | None,
        typer.Option(help="The list of students published with --earlier, if not beside it."),
    ] = None
    replan_from: Annotated[
        str | None,
        typer.Option(metavar="DATE", help="Nothing before this changes. By default, tomorrow."),
    ] = None


class BudgetOptions(Options):
    seconds: Annotated[float | None, typer.Option(help="How long to search.")] = None
    steps: Annotated[
        int | None, typer.Option(help="Moves to try; a seed then repeats exactly.")
    ] = None
