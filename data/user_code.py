"""Python files that a user names on the command line or in a config."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from importlib.abc import SourceLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from data.errors import InputError

_PREFIX = "heuray_user_"


def load_user_code(path: Path, name: str) -> Any:
    """Run the file and return what it calls `name`. Ray can send that to workers by value."""
    names = run_user_code(path)
    if name not in names:
        raise InputError(f"{path} does not define {name}")
    return names[name]


def run_user_code(path: Path) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "__main__ of user code", "__file__": str(path)}
    with user_errors(path):
        exec(compile(path.read_bytes(), path, "exec"), names)
    return names


class UserSource(SourceLoader):
    """A file's text. It becomes the same module wherever it is unpickled, with or without the file.

    Pickle it before anything that the module defines. Kernels need such a module to be cached.
    """

    def __init__(self, path: Path, source: bytes) -> None:
        self.path, self._source = path, source
        name = _PREFIX + sha256(bytes(path) + source).hexdigest()[:16]
        if name not in sys.modules:
            spec: Any = spec_from_loader(name, self)
            sys.modules[name] = module_from_spec(spec)
            sys.path.append(str(path.parent))  # last, so that nothing there hides a library
            try:
                self.exec_module(sys.modules[name])
            except BaseException:
                del sys.modules[name]
                raise
            finally:
                sys.path.remove(str(path.parent))
        self.module = sys.modules[name]

    def get_filename(self, fullname: str | None = None) -> str:
        return str(self.path)

    def get_data(self, path: str) -> bytes:
        return self._source

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path, self._source)


def load_user_module(path: Path) -> ModuleType:
    with user_errors(path):
        return UserSource(path.resolve(), path.read_bytes()).module


def source_of(kind: type) -> UserSource | None:
    """That of a class from `load_user_module`."""
    loader = getattr(sys.modules.get(kind.__module__), "__loader__", None)
    return loader if isinstance(loader, UserSource) else None


@contextmanager
def user_errors(path: Path) -> Iterator[None]:
    """Whatever goes wrong in the block is the file's fault."""
    try:
        yield
    except InputError as error:
        names = "|".join(re.escape(str(each)) for each in (path, path.resolve()))
        named = re.match(f"({names})(?=[:,] )", text := str(error))
        raise InputError(f"{path}{text[named.end() :] if named else f': {text}'}") from None
    except (Exception, SystemExit) as error:
        raise user_code_error(path, error) from None


def user_code_error(path: Path, error: BaseException) -> InputError:
    frames, names = traceback.extract_tb(error.__traceback__), {str(path), str(path.resolve())}
    lines = [frame.lineno for frame in frames if frame.filename in names]
    place = f"{path}, line {lines[-1]}" if lines else path
    if isinstance(error, OSError) and not lines:  # the file itself could not be read
        return InputError(f"{path}: {error.strerror or error}")
    return InputError(f"{place}: {type(error).__name__}: {error}".removesuffix(": "))


@contextmanager
def errors_of(kind: type) -> Iterator[None]:
    """Like `user_errors`, for code of a class that may have come from a user's file."""
    source = source_of(kind)
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if source is None:
            raise
        raise user_code_error(source.path, error) from None
