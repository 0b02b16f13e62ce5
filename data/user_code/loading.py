"""Python files that a user names on the command line or in a config."""

import linecache
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from importlib.abc import SourceLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import Any, Protocol

from data.errors import InputError
from data.user_code.file_watch import Dependencies, watching
from data.user_code.ownership import is_users_file

_PREFIX = "heuray_user_"

_dependencies: dict[Path, Dependencies] = {}  # of each file that has run, by its resolved path
_added_to_path: list[str] = []
_generation = 0  # rises whenever something that those files read is found to have changed


def load_user_code(path: Path, name: str) -> Any:
    """Run the file and return what it calls `name`. Ray can send that to workers by value."""
    names = run_user_code(path)
    if name not in names:
        raise InputError(f"{path} does not define {name}")
    return names[name]


def run_user_code(path: Path) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": "__main__ of user code", "__file__": str(path)}
    with user_errors(path):
        code = compile(path.read_bytes(), path, "exec")
        with watching(dependencies_of(path)):
            exec(code, names)
    return names


def dependencies_of(path: Path) -> Dependencies:
    """The modules and data files that a user's file has been seen to read in this process."""
    return _dependencies.setdefault(path.resolve(), Dependencies())


class Files(Protocol):
    """A user's files, which a worker may have at other paths than the driver."""

    def local(self, path: Path) -> Path: ...


class UserSource(SourceLoader):
    """A file's text. It becomes the same module wherever it is unpickled, with or without the file.

    Pickle it before anything that the module defines. Kernels need such a module to be cached.
    """

    def __init__(
        self, path: Path, source: bytes, generation: int, parcel: Files | None = None
    ) -> None:
        self.path, self._source, self._generation = path, source, generation
        self.parcel = parcel  # the modules and data files that it reads
        name = _PREFIX + sha256(bytes(path) + source + b"%d" % generation).hexdigest()[:16]
        if name not in sys.modules:
            self._run_as(name, parcel.local(path) if parcel else path)
        self.module = sys.modules[name]

    def get_filename(self, fullname: str | None = None) -> str:
        return str(self.path)

    def get_data(self, path: str) -> bytes:
        return self._source

    def __reduce__(self) -> tuple[Any, ...]:
        read = dependencies_of(self.path).digests
        return _arrived, (self.path, self._source, self._generation, self.parcel, read)

    def _run_as(self, name: str, local_path: Path) -> None:
        _forget_changed_helpers(self.path)
        _forget_helpers_hidden_by(self.path.parent)
        _put_on_import_path(local_path.parent)
        spec: Any = spec_from_loader(name, self)
        sys.modules[name] = module = module_from_spec(spec)
        module.__file__ = str(local_path)
        try:
            with watching(dependencies_of(self.path)):
                self.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise


def _arrived(
    path: Path,
    source: bytes,
    generation: int,
    parcel: Files | None,
    drivers_files: dict[Path, str | None],
) -> UserSource:
    """On a worker, which must not play another problem than the driver does."""
    with user_errors(path):
        arrived = UserSource(path, source, generation, parcel)
    for file, digest in dependencies_of(path).digests.items():
        if drivers_files.get(file, digest) != digest:
            raise InputError(f"{file}, which {path} reads, is not as it was when the run began")
    return arrived


def load_user_source(path: Path) -> UserSource:
    """Run the file, unless it has run before and neither it nor anything it read has changed."""
    global _generation
    _generation += _forget_changed_helpers(path)
    with user_errors(path):
        source = UserSource(path.resolve(), path.read_bytes(), _generation)
    _put_on_import_path(source.path.parent)
    source.module.__loader__ = source  # so that `source_of` finds this one, with its parcel
    return source


def _put_on_import_path(folder: Path) -> None:
    """Last, so that nothing there hides a library, and in place of an earlier problem's folder."""
    while _added_to_path:
        with suppress(ValueError):
            sys.path.remove(_added_to_path.pop())
    if str(folder) not in sys.path:
        _added_to_path.append(str(folder))
        sys.path.append(str(folder))


def _forget_changed_helpers(path: Path) -> bool:
    """Python imports a module once, so one that is out of date must be taken from its list."""
    folder = path.resolve().parent
    neighbours = [file for file in _dependencies if file.parent == folder]  # they may share helpers
    if not any(_dependencies[file].changed() for file in neighbours):
        return False
    for file in neighbours:
        for name in _dependencies.pop(file).modules:
            sys.modules.pop(name, None)
    return True


def _forget_helpers_hidden_by(folder: Path) -> None:
    """Problems in two folders may each have a `helper.py`, and each must get its own."""
    for file, found in _dependencies.items():
        for name in found.modules if file.parent != folder else ():
            package = name.partition(".")[0]
            if (folder / package).is_dir() or (folder / f"{package}.py").exists():
                sys.modules.pop(name, None)


def source_of(kind: type) -> UserSource | None:
    """That of a class from `load_user_source`."""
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
    files = (frame for frame in reversed(frames) if frame.filename.endswith(".py"))
    deepest = next((frame for frame in files if is_users_file(Path(frame.filename))), None)
    if lines and deepest and deepest.filename not in names:
        place = f"{place}, and in {Path(deepest.filename).name}, line {deepest.lineno}"
    if isinstance(error, OSError) and not lines:  # the file itself could not be read
        return InputError(f"{path}: {error.strerror or error}")
    if isinstance(error, SystemExit):
        return InputError(
            f"{place}: SystemExit: the file calls exit({error.code!r}), which would end heuray "
            'too. Remove the call, or put a script\'s own code under `if __name__ == "__main__":`'
        )
    remedies = [*getattr(error, "__notes__", ()), *_hidden_packages(path.parent, error)]
    text = f"{place}: {type(error).__name__}: {error}".removesuffix(": ")
    return InputError(". ".join([text, *remedies]))


def _hidden_packages(folder: Path, error: BaseException) -> Iterator[str]:
    """A user's module loses to one of heuray's, or of a library, that has the same name."""
    named = re.search(r"(?:module|module named|from) '(\w+)", str(error))
    if named and isinstance(error, ImportError | AttributeError):
        name, imported = named[1], getattr(sys.modules.get(named[1]), "__file__", None)
        has_own = (folder / f"{name}.py").exists() or any((folder / name).glob("*.py"))
        if has_own and imported and not Path(imported).is_relative_to(folder.resolve()):
            yield f"Your own {name!r} is hidden by an installed package of that name; rename yours"


@contextmanager
def at_definition(path: Path, part: str | int | None) -> Iterator[None]:
    """Give a line to an `InputError` that has none: `part`, or where the file defines that name."""
    try:
        yield
    except InputError as error:
        line = part if isinstance(part, int) else _line_of(part, path)
        if line is None or re.match(r".*?, line \d+", str(error)):
            raise
        raise InputError(f"{path}, line {line}: {str(error).removeprefix(f'{path}: ')}") from None


def _line_of(name: str | None, path: Path) -> int | None:
    """The last line that defines a function of this name, or assigns to it."""
    definition = re.compile(rf"\bdef {name}\(|(?:^|[\s.;]){name}\s*(?::[^=]+)?=(?!=)")
    linecache.checkcache(str(path))
    lines = linecache.getlines(str(path)) if name else []
    return next((n for n in range(len(lines), 0, -1) if definition.search(lines[n - 1])), None)
