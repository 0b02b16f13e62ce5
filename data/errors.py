"""The error for anything that a user can put right."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the row and the cause; the command exits with 2."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the list."""
    names = list(known)
    if close := get_close_matches(typed, names, n=1):
        return f"did you mean {close[0]!r}?"
    return "choose from " + ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
