"""Reads a user's file as text, within a limit of size."""

import gzip
import zlib
from pathlib import Path

from data.errors import InputError
from data.tables.sources import TableFile, TableSource

MAX_FILE_BYTES = 100_000_000


def check_size(path: Path) -> None:
    try:
        size = path.stat().st_size
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,}")


def is_json(source: TableSource) -> bool:
    if not isinstance(source, TableFile):
        return False
    return source.path.name.lower().removesuffix(".gz").endswith((".json", ".geojson"))


def read_text(path: Path) -> str:
    """The decoded text, unpacked if it is a .gz file, with every line ending as a newline."""
    check_size(path)
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as stream:
            content = stream.read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: unpacked, it is over the limit of {MAX_FILE_BYTES:,} bytes")
    text = _decoded(content)
    if text is None or "\0" in text:
        raise InputError(f"{path}: not a text file in UTF-8, UTF-16 or Windows-1252")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decoded(content: bytes) -> str | None:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        from bs4.dammit import UnicodeDammit

        return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
