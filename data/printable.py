"""Users' text, made safe to show."""

import re

# A terminal obeys the control characters, and reorders a line at the overrides of direction.
_OBEYED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""With each character that a terminal would obey spelled out, as in `\x1b`."""
    return _OBEYED.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
