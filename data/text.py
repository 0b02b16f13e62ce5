"""A user's file as text."""

import re
from pathlib import Path

from data.errors import InputError

MAX_FILE_BYTES = 100_000_000


def check_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,}")


def read_text(path: Path) -> str:
    """With every line ending as a newline."""
    from bs4.dammit import UnicodeDammit

    check_size(path)
    try:
        text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file in UTF-8, UTF-16 or Windows-1252")
    return re.sub(r"\r\n?", "\n", text)
