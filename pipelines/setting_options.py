"""Build a command's options from the fields of a `Settings` class, where each is declared once."""

import inspect
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from data import Settings
from data.settings import Option

Given = dict[str, Any]
"""The settings that a user gave as options, by their keys. Pass them to `Settings.override`."""


@dataclass(frozen=True, eq=False)
class SettingOptions:
    """A command's parameter that is `Annotated[Given, options_of(...)]` stands for all of these."""

    fields: Mapping[str, tuple[FieldInfo, Option]]
    required: Collection[str] = ()

    def parameters(self) -> list[inspect.Parameter]:
        return [_parameter(key, *each, key in self.required) for key, each in self.fields.items()]

    def given(self, values: Mapping[str, Any]) -> Given:
        """From what Typer passes for the parameters, which is None or empty where not given."""
        given = {key: value for key, value in values.items() if value not in (None, [])}
        for key, value in given.items():
            if self.fields[key][1].comma_separated:
                given[key] = [part.strip() for part in value.split(",")]
        return given


def options_of(
    kind: type[Settings],
    only: Collection[str] | None = None,
    without: Collection[str] = (),
    required: Collection[str] = (),
) -> SettingOptions:
    """The fields that are marked with an `Option`: all of them, or only those named.

    The command refuses to run without those in `required`.
    """
    fields = {
        key: (field, mark)
        for key, field in kind.model_fields.items()
        for mark in field.metadata
        if isinstance(mark, Option) and key not in without and (only is None or key in only)
    }
    assert only is None or fields.keys() == set(only), "a named field is not marked as an Option"
    return SettingOptions(fields, required)


def _parameter(key: str, field: FieldInfo, mark: Option, is_required: bool) -> inspect.Parameter:
    """It defaults to None, so that an option which is not given leaves a config's value alone."""
    kind = str if mark.comma_separated else _option_type(field.annotation)
    shown: dict[str, Any] = {"help": _help(field, mark), "rich_help_panel": mark.panel}
    if mark.argument:
        info = typer.Argument(metavar=mark.argument, **shown)
    else:
        names = [mark.name or "--" + key.replace("_", "-")]
        info = typer.Option(*names, metavar=mark.metavar, **shown)
    annotation = Annotated[kind | None, info]  # type: ignore[valid-type]
    default = inspect.Parameter.empty if is_required else None
    return inspect.Parameter(
        key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _option_type(annotation: Any) -> Any:
    """The type that Typer parses. The settings class then checks the value in full."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _option_type(parts[0])
    if origin in (Union, UnionType):
        kinds = [_option_type(part) for part in parts if part is not NoneType]
        return next((kind for kind in kinds if get_origin(kind) is list), kinds[0])
    if origin in (tuple, list):
        return list[_option_type(parts[0])]  # type: ignore[misc]
    if origin is dict:
        return list[str]  # of KEY=VALUE
    if origin is Literal:
        return type(parts[0])
    return annotation if annotation in (bool, int, float, Path) else str


def _help(field: FieldInfo, mark: Option) -> str:
    """The default is added where it is a plain value."""
    default = field.default
    if isinstance(default, bool) or not isinstance(default, int | float | str):
        return mark.help
    shown = default if isinstance(default, str) else f"{default:,g}"
    return f"{mark.help} The default is {shown}."
