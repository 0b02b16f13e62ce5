"""Shows the settings that a message names as the flags of the running command.

Messages name settings as `data.mentions` describes. A setting that the command has no option for
is shown as it would stand in a config.
"""

import ast
import json
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Protocol

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# After a quotation mark, backticks are part of a user's own text, such as a cell.
_MENTION = re.compile(rf"""(?<!['"\w/])`(?P<name>\w+)(?:=(?P<value>(?:{_QUOTED}|[^`'"])+))?`""")


class Parameter(Protocol):
    """An option or argument of a command, as Typer builds it."""

    @property
    def name(self) -> str | None: ...

    opts: list[str]
    secondary_opts: list[str]  # those that turn a switch off, such as --month-first


_options: dict[str, Parameter] = {}  # of the one command that this process runs, by setting


def use_flags_of(parameters: Iterable[Parameter]) -> None:
    """An option stands for the setting that its parameter, or else its flag, is named after."""
    options = [each for each in parameters if each.opts[0].startswith("--")]
    _options.clear()
    _options.update({each.opts[0].removeprefix("--").replace("-", "_"): each for each in options})
    _options.update({each.name: each for each in options if each.name})


def with_flags(message: str) -> str:
    """The message as a user of the running command should read it."""
    return _MENTION.sub(_as_shown, message)


def _as_shown(mention: re.Match[str]) -> str:
    option = _options.get(mention["name"])
    if mention["value"] is None:
        return option.opts[0] if option else mention[0]
    try:
        value = ast.literal_eval(mention["value"])
    except (SyntaxError, TypeError, ValueError):  # some other code in backticks
        return mention[0]
    if not isinstance(value, str | bool | dict):
        return mention[0]
    if option is None:
        return f"`{mention['name']} = {_as_toml(value)}`"
    if value is False and not option.secondary_opts:
        return mention[0]
    return shlex.join(_as_arguments(option, value))


def _as_arguments(option: Parameter, value: str | bool | dict[str, str]) -> Sequence[str]:
    flag = option.opts[0]
    if isinstance(value, bool):
        return [flag if value else option.secondary_opts[0]]
    if isinstance(value, dict):
        return [word for key, each in value.items() for word in (flag, f"{key}={each}")]
    return [flag, value]


def _as_toml(value: str | bool | dict[str, str]) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
