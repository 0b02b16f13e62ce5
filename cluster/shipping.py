"""Sends our packages along with what is pickled for a worker.

A worker may be on a node without heuray, or have a user's own `data` or `sim` first on its path.
A runtime environment is no cure: a running job's cannot be changed, and Tune and RLlib take none.

Use these only for actors, and for tasks with `max_calls=1`. Ray gives other processes to the user
again. This module travels by value, so it must import nothing of ours.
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
    in_order = _our_code(), function

    def call(*arguments: Any, **options: Any) -> R:
        return in_order[1](*arguments, **options)

    return call


@cache
def shipped_class(kind: C) -> C:
    """A subclass that any worker can unpickle, since its first base brings the code."""
    carrier = type("Carrier", (), {"_our_code": _our_code()})
    subclass: Any = types.new_class(kind.__name__, (carrier, kind))
    subclass.__module__ = kind.__module__
    return subclass


@cache
def _our_code() -> "_Code":
    from ray import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    return _Code(Path(__file__).parents[1])


class _Code:
    """Wherever it is unpickled, our packages' names mean the driver's code from then on."""

    def __init__(self, root: Path) -> None:
        self.root, self.origin, packed = root, (socket.gethostname(), os.getpid()), io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            for path in _files(root):
                archive.writestr(str(path.relative_to(root)), path.read_bytes())
        self.archive, self.digest = packed.getvalue(), _digest(root)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.origin == (socket.gethostname(), os.getpid()) or any(
            getattr(finder, "digest", None) == self.digest for finder in sys.meta_path
        ):
            return
        if not self._is_on_this_node():
            self._unpack()
        for name, module in list(sys.modules.items()):
            if (package := name.partition(".")[0]) in PACKAGES:
                file = Path(getattr(module, "__file__", None) or "")
                if not file.is_relative_to(self.root / package):
                    del sys.modules[name]  # a task of the user's ran in this process before
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [str(self.root)]) if name in PACKAGES else None

    def _is_on_this_node(self) -> bool:
        with suppress(OSError):
            return _digest(self.root) == self.digest
        return False

    def _unpack(self) -> None:
        import ray

        context = ray.get_runtime_context()
        rays_folder = Path(context.get_temp_dir(), context.get_session_name())
        self.root = rays_folder / f"heuray-{self.digest}"
        if not self.root.exists():
            draft = Path(tempfile.mkdtemp(dir=rays_folder))
            zipfile.ZipFile(io.BytesIO(self.archive)).extractall(draft)
            try:
                draft.rename(self.root)
            except OSError:  # another worker was first
                shutil.rmtree(draft)


def _files(root: Path) -> list[Path]:
    found = (path for package in PACKAGES for path in (root / package).rglob("*"))
    return sorted(path for path in found if "__pycache__" not in path.parts and path.is_file())


def _digest(root: Path) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for path in _files(root):
        digest.update(bytes(path.relative_to(root)) + path.read_bytes())
    return digest.hexdigest()
