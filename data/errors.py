"""The errors that a user sees as a message."""

from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches

from data.printable import printable


class InputError(ValueError):
    """Bad input. The message names the file, the row and the cause; the command exits with 2."""

    def __str__(self) -> str:
        return printable(super().__str__())


class NoResultError(Exception):
    """Sound input for which no feasible result was found. The command exits with 1."""


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest known one, or else the list."""
    names = list(known)
    if close := get_close_matches(typed, names, n=1):
        return f"did you mean {close[0]!r}?"
    return "choose from " + ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")


def one_of(what: str, known: Collection[str]) -> Callable[[str], str]:
    """Make a check that returns a known name and refuses any other. `what` is its kind."""

    def check(name: str) -> str:
        if name not in known:
            raise InputError(f"unknown {what} {name!r}; {suggestion(name, known)}")
        return name

    return check
