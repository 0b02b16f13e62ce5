"""Checked settings, from TOML files and from options."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from data.errors import InputError, suggestion

Share = Annotated[float, Field(ge=0, le=1)]


def _label(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise ValueError(f"{name!r} names a file, so use only letters, digits, - and .")
    return name


Label = Annotated[str, AfterValidator(_label)]


@dataclass(frozen=True)
class Option:
    """Marks a field of `Settings` as an option of a command too, and says what it means.

    For example: `patience_s: Annotated[float, Option("The longest wait.")] = 300`.
    """

    help: str
    name: str | None = None  # such as "--count"; by default, the key with hyphens
    metavar: str | None = None
    panel: str | None = None  # the heading under which --help lists it
    argument: str | None = None  # the name shown for a positional argument, which it then is
    comma_separated: bool = False  # whether a list is given as a,b,c and not by repeating it


class Settings(BaseModel):
    """A frozen group of settings that refuses keys it does not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}; {suggestion(key, cls.model_fields)}")
        return values

    @classmethod
    def checked(cls, values: Any, source: object = "options") -> Self:
        """Build from a user's values; any fault is an `InputError` that names `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(str(part) for part in fault["loc"])
            cause = fault["msg"].removeprefix("Value error, ")
            raise InputError(": ".join(filter(None, [str(source), place, cause]))) from None

    def override(self, **options: Any) -> Self:
        """A checked copy with the options that are not `None`."""
        given = {key: value for key, value in options.items() if value is not None}
        return self.checked({key: getattr(self, key) for key in self.model_fields_set} | given)


S = TypeVar("S", bound=Settings)


def read_settings(path: Path | None, kind: type[S], table: str | None = None) -> S:
    """The settings in a TOML file or in one of its tables; the defaults where there is no file."""
    if path is None:
        return kind()
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a UTF-8 TOML file: {error}") from None
    if table is None:
        return kind.checked(values, path)
    if table not in values:
        raise InputError(f"{path}: there is no [{table}] table")
    return kind.checked(values[table], f"{path}: {table}")
