"""Find which of the user's modules and data files a piece of their code reads."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from data.user_code.ownership import is_users_file, is_users_module

# The paths that the code under watch has opened, each with whether it may have written there.
_opened: ContextVar[dict[str, bool] | None] = ContextVar("opened", default=None)


@dataclass
class Dependencies:
    """What a user's Python file has read, besides itself."""

    digests: dict[Path, str | None] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)

    def changed(self) -> list[Path]:
        return [path for path, digest in self.digests.items() if file_digest(path) != digest]

    def add(self, path: Path) -> None:
        if path not in self.digests:
            self.digests[path] = file_digest(path)


@contextmanager
def watching(found: Dependencies) -> Iterator[None]:
    """Add to `found` what the block imports and reads.

    Python reports each file that it opens. A library that opens files from C is not seen.
    """
    _listen()
    before, opened = set(sys.modules), dict[str, bool]()
    token = _opened.set(opened)
    try:
        yield
    finally:
        _opened.reset(token)
        for name in filter(is_users_module, set(sys.modules) - before):
            found.modules.add(name)
            found.add(Path(str(sys.modules[name].__file__)).resolve())
        for name, is_written in opened.items():
            path = Path(name).resolve()
            if is_written:  # a log or a cache is no input
                found.digests.pop(path, None)
            elif _is_data(path):
                found.add(path)


def file_digest(path: Path) -> str | None:
    """SHA-256, or None if the file cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _is_data(path: Path) -> bool:
    if path.suffix == ".py" or path.is_relative_to(user_cache_path()):
        return False
    return is_users_file(path) and path.is_file()


@cache
def _listen() -> None:
    """An audit hook cannot be removed, so there is one for the whole process."""

    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if event != "open" or (opened := _opened.get()) is None:
            return
        path, _, flags = arguments
        if isinstance(path, str | bytes | os.PathLike) and isinstance(flags, int):
            name = os.fsdecode(path)
            opened[name] = opened.get(name, False) or flags & os.O_ACCMODE != os.O_RDONLY

    sys.addaudithook(hear)
