"""Python files that a user names on the command line or in a config."""

import traceback
from pathlib import Path
from typing import Any

from data.errors import InputError


def load_user_code(path: Path, name: str) -> Any:
    """Run the file and return what it calls `name`. Ray can send that to workers by value."""
    names: dict[str, Any] = {"__name__": "__main__ of user code", "__file__": str(path)}
    try:
        exec(compile(path.read_bytes(), path, "exec"), names)
    except Exception as error:
        raise user_code_error(path, error) from None
    if name not in names:
        raise InputError(f"{path} does not define {name}")
    return names[name]


def user_code_error(path: Path, error: Exception) -> InputError:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    place = f"{path}, line {lines[-1]}" if lines else path
    return InputError(f"{place}: {type(error).__name__}: {error}")
