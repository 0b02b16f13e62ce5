"""The options that commands share. A command takes a whole group of them as one parameter."""

import inspect
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, cast, dataclass_transform

import typer
from typer.core import TyperCommand

from cluster import Pool, RaySettings, connect, connect_if_asked
from data.tables.notes import keeping_notes
from data.tables.settings import COLUMNS_OPTION, SHEET_OPTION
from pipelines.console import BareFlags, emit
from pipelines.report import Section, Table, write_report
from pipelines.setting_options import SettingOptions


def _reserve_stdout(context: typer.Context, as_json: bool) -> bool:
    """Ray prints its warnings, such as that of a lost node, and a user's rule may print too."""
    context.with_resource(keeping_notes())
    if as_json:
        sys.stdout = sys.stderr
    return as_json


Json = Annotated[
    bool,
    typer.Option("--json", callback=_reserve_stdout, help="Print the result as one JSON object."),
]
OptionalSeed = Annotated[int | None, typer.Option(min=0, help="Seed of every random draw.")]
Address = Annotated[
    str | None,
    typer.Option(
        help="The address of a running Ray cluster, or auto to find it. By default, any Ray that "
        "is needed starts on this machine, and listens on loopback only."
    ),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Continue the interrupted run whose folder is --out.")
]
Out = Annotated[
    str | None,
    typer.Option(
        help="Where to write the run: a new or empty folder, or a storage URI such as "
        "s3://bucket/run. By default, a new folder in runs/."
    ),
]
Page = Annotated[
    Path | None, typer.Option(help="Also write the result, with its charts, to this .html page.")
]
Config = Annotated[
    Path | None,
    typer.Option(
        help="Read settings from this problem's table in a TOML config. Options override them."
    ),
]
Count = Annotated[int | None, typer.Option(min=2, help="Test instances; 200 by default.")]
Host = Annotated[str | None, typer.Option(help="Listen here, not on loopback. It needs a token.")]
Token = Annotated[
    str | None, typer.Option(envvar="HEURAY_TOKEN", help="What every request must carry.")
]
Roads = Annotated[
    Path | None, typer.Option(help="A folder with a road network's points.csv and edges.csv.")
]


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, kw_only=True)(cls)


class Common(Options):
    seed: Annotated[int, typer.Option(min=0, help="Seed of every random draw.")] = 0
    as_json: Json = False

    def emit(self, result: Mapping[str, Any], *parts: str | Table) -> None:
        emit(result, self.as_json, *parts)

    def emit_section(self, section: Section, page: Path | None) -> None:
        """Print a section's words and tables. Its charts appear only if a page is asked for."""
        parts = section.printed
        if page:
            write_report(page, [section])
            parts.append(f"Report: {page}")
        self.emit(section.summary, section.answer, *parts)


class Reading(Options):
    columns: Annotated[
        list[str] | None,
        typer.Option(COLUMNS_OPTION.name, metavar=COLUMNS_OPTION.metavar, help=COLUMNS_OPTION.help),
    ] = None
    sheet: Annotated[
        list[str] | None, typer.Option(metavar=SHEET_OPTION.metavar, help=SHEET_OPTION.help)
    ] = None


class MatrixReading(Reading):
    labels: Annotated[
        str | None, typer.Option(help="A matrix's labels: none, rows, columns or both.")
    ] = None


class OnRay(Options):
    address: Address = None
    workers: Annotated[
        int | None, typer.Option(min=1, help="The number of Ray workers. By default, one per CPU.")
    ] = None

    def connect(self) -> AbstractContextManager[Pool]:
        return connect(RaySettings(address=self.address, workers=self.workers))


class MaybeOnRay(Options):
    address: Address = None
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, help="Share the work among this many Ray workers. By default Ray is not used."
        ),
    ] = None

    def connect(self) -> AbstractContextManager[Pool]:
        return connect_if_asked(self.address, self.workers)


class _Command(BareFlags, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The argument `policy` may be a formula such as `-price`, which looks like an option.

        All our options start with two dashes. So a word with one is passed on as an argument, while
        an unknown word with two is still refused as a misspelt option.
        """
        params = self.get_params(ctx)
        if any(each.opts == ["policy"] for each in params):
            known = {name for each in params for name in (*each.opts, *each.secondary_opts)}
            for word in takewhile(lambda word: word != "--", args):
                if word.startswith("--") and word.partition("=")[0] not in known:
                    return super().parse_args(ctx, [word])  # raises Typer's own error
            ctx.ignore_unknown_options = True
        return super().parse_args(ctx, args)


def as_command(function: Callable[..., None], name: str, summary: str) -> TyperCommand:
    """Typer sees each member of a parameter that is a group of `Options`, or of settings."""
    own = inspect.signature(function).parameters
    groups = {key: group for key, each in own.items() if (group := _group_of(each.annotation))}
    flat = [each for key, each in own.items() if key not in groups]
    flat += [member for members, _ in groups.values() for member in members]

    def run(**values: Any) -> None:
        made = {
            key: make({member.name: values.pop(member.name) for member in members})
            for key, (members, make) in groups.items()
        }
        function(**values, **made)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    vars(run)["__signature__"] = signature
    run.__annotations__ = {each.name: each.annotation for each in flat}
    app = typer.Typer(add_completion=False)
    app.command(name, cls=_Command, help=summary)(run)
    return cast(TyperCommand, typer.main.get_command(app))


def listed(option: str | None) -> list[str] | None:
    """The names in an option such as `--methods a,b`."""
    return None if option is None else [name.strip() for name in option.split(",")]


def _group_of(annotation: Any) -> tuple[list[inspect.Parameter], Callable[[Any], Any]] | None:
    """A group's members, and what makes the parameter's value from theirs."""
    if isinstance(annotation, type) and issubclass(annotation, Options):
        members = list(inspect.signature(annotation).parameters.values())
        return members, lambda values: annotation(**values)
    for mark in getattr(annotation, "__metadata__", ()):
        if isinstance(mark, SettingOptions):
            return mark.parameters(), mark.given
    return None
