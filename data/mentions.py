"""How a message names a setting: in backticks, as a Python caller would write the argument.

Write a bare name directly, as in "dates need a `calendar`". Use the functions here to give it a
value. The same message then serves every caller: Python users read it as it is, and the command
line shows the running command's flag in its place (see `pipelines.flags`).
"""

from collections.abc import Iterable

ANY_TITLE = "TITLE"  # stands for a title that only the user knows


def setting(name: str, value: str | bool | dict[str, str]) -> str:
    """For example `labels='both'`, which a command shows as --labels both."""
    return f"`{name}={value!r}`"


def column_setting(ours: str, title: str = ANY_TITLE) -> str:
    """The setting that takes the user's column `title` for ours. An empty title leaves ours out."""
    return setting("columns", {ours: title})


def columns_setting(ours: Iterable[str]) -> str:
    """The setting with which a user would name their titles for several of our columns."""
    return setting("columns", dict.fromkeys(ours, ANY_TITLE))
