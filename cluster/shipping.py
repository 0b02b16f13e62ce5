"""Send heuray's own packages along with a function or class that is pickled for a worker.

A worker may be on a node without heuray, or have a user's own `data` or `sim` first on its path.
Ray's runtime environments cannot solve this: that of a running job cannot be changed, and Tune and
RLlib take none. So the pickle includes a `_CodeBundle`, which installs the driver's code as it is
unpickled, before anything that needs that code.

Use `shipped` and `shipped_class` only for actors, and for tasks with `max_calls=1`. Ray reuses any
other process for the user's own tasks, where our packages could then hide theirs.

This module is itself pickled by value, so it must import nothing of heuray's.
"""

import hashlib
import io
import os
import shutil
import socket
import sys
import tempfile
import types
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, TypeVar

PACKAGES = ("cluster", "data", "matching", "pipelines", "rl", "sim")

R = TypeVar("R")
C = TypeVar("C", bound=type)


def shipped(function: Callable[..., R]) -> Callable[..., R]:
    """`function`, in a form that any worker can unpickle."""
    # A tuple is unpickled in order, so the code is installed before the function is looked up.
    code_and_function = _our_code(), function

    def call(*arguments: object, **options: object) -> R:
        _, unpickled_function = code_and_function
        return unpickled_function(*arguments, **options)

    return call


@cache
def shipped_class(kind: C) -> C:
    """A subclass of `kind` that any worker can unpickle.

    Its first base class holds the code, and so installs it before `kind` is looked up.
    """
    carrier = type("Carrier", (), {"_our_code": _our_code()})
    subclass: Any = types.new_class(kind.__name__, (carrier, kind))
    subclass.__module__ = kind.__module__
    return subclass


@cache
def _our_code() -> "_CodeBundle":
    from ray import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    return _CodeBundle(Path(__file__).parents[1])


class _CodeBundle:
    """A zip archive of our packages, which makes a process import them once it is unpickled there.

    It does that by adding itself to `sys.meta_path` as an import finder. The finder points to the
    driver's own folder if that has the same files on this node, or else to an unpacked copy.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.origin = _this_process()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in _files(root):
                archive.writestr(str(path.relative_to(root)), path.read_bytes())
        self.archive = packed.getvalue()
        self.digest = _digest(root)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        if self.origin == _this_process() or self._is_installed():
            return
        if not self._is_on_this_node():
            self._unpack()
        self._forget_other_modules()
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(self.root)]) if name in PACKAGES else None

    def _is_installed(self) -> bool:
        return any(getattr(finder, "digest", None) == self.digest for finder in sys.meta_path)

    def _forget_other_modules(self) -> None:
        """Unload any modules that have our names, which an earlier task of the user's imported."""
        for name, module in list(sys.modules.items()):
            package = name.partition(".")[0]
            if package in PACKAGES:
                file = Path(getattr(module, "__file__", None) or "")
                if not file.is_relative_to(self.root / package):
                    del sys.modules[name]

    def _is_on_this_node(self) -> bool:
        with suppress(OSError):
            return _digest(self.root) == self.digest
        return False

    def _unpack(self) -> None:
        import ray

        context = ray.get_runtime_context()
        session_folder = Path(context.get_temp_dir(), context.get_session_name())
        self.root = session_folder / f"heuray-{self.digest}"
        if not self.root.exists():
            draft = Path(tempfile.mkdtemp(dir=session_folder))
            zipfile.ZipFile(io.BytesIO(self.archive)).extractall(draft)
            try:
                draft.rename(self.root)
            except OSError:  # another worker was first
                shutil.rmtree(draft)


def _this_process() -> tuple[str, int]:
    return socket.gethostname(), os.getpid()


def _files(root: Path) -> list[Path]:
    found = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return sorted(path for path in found if "__pycache__" not in path.parts and path.is_file())


def _digest(root: Path) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for path in _files(root):
        digest.update(bytes(path.relative_to(root)) + path.read_bytes())
    return digest.hexdigest()
