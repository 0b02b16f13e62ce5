"""What the Python API of every problem shares."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, runtime_checkable

from data import InputError, NoResultError

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
T = TypeVar("T")

_COLUMN = re.compile(r'--column (?:"(\w+)=([^"]*)"|(\w+)=(\w*))')
_OPTION = re.compile(r"(?<![\w/'\"-])--([a-z]+(?:-[a-z]+)*)(?![\w./])")
# The options that an argument of another name stands for.
_RENAMED = {"column": "columns", "out": "path", "speed": "speed_m_per_s"}


@runtime_checkable
class Result(Protocol):
    """What `solve` and `compare_runs` give."""

    def summary(self) -> Mapping[str, Any]:
        """The figures that `--json` prints."""

    def to_frame(self) -> "pd.DataFrame":
        """The table that is saved."""

    def verdict(self) -> str:
        """The outcome, in words."""


def public(function: Callable[P, T]) -> Callable[P, T]:
    """The function that a command calls, with errors that name its arguments and no option."""
    arguments = inspect.signature(function).parameters

    def argument(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"`{name if name in arguments else _RENAMED.get(name, name)}`"

    def columns(option: re.Match[str]) -> str:
        return f"columns={{{option[1] or option[3]!r}: {option[2] or option[4] or ''!r}}}"

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except (InputError, NoResultError) as error:
            error.args = (_OPTION.sub(argument, _COLUMN.sub(columns, str(error))),)
            raise

    return call
