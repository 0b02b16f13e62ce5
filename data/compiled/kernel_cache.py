"""Compiled kernels on disk, each under a hash of the source and values that it was compiled from.

numba's own cache misses a change in a callee's file, compiles anew for each copy of the code that
Ray sends to a node, and crashes on a damaged file.
"""

import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, cast

import numba
import numba.cpython.hashing  # it defines symbols that compiled code refers to
import numba.experimental.function_type  # it gives a callback its type
import numpy as np
from numba.core.caching import NullCache
from numba.core.codegen import CPUCodegen
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from platformdirs import user_cache_path

from data.compiled.frozen_values import frozen_values_digest, kernels_among
from data.storage.drafts import atomic_write
from data.user_code.ownership import is_our_module, is_users_module

_PACKAGES_WITH_KERNELS = ("matching", "rl", "sim")
_IMPORTED_FROM = re.compile(r"^from (\w[\w.]*) import", re.MULTILINE)
_CHECKSUM_BYTES = sha256().digest_size
_VERSIONS = sys.version_info[:2], numba.__version__, np.__version__
_NUMBA_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE"  # from the environment


class KernelCache(NullCache):
    """Keeps a checksummed file for each signature. One that cannot be read is compiled again."""

    def __init__(self, function: Callable[..., object], options: object = ()) -> None:
        self._function = cast(FunctionType, function)
        self._options = options
        # Read now, since the files may be edited before the first call.
        self._sources = _sources(function.__module__) if not function.__closure__ else {}

    def load_overload(self, sig: object, target_context: Any) -> CompileResult | None:
        # numba's own cache readies the whole compiler here, which is a fifth of a small command.
        rtsys.initialize(target_context)
        with suppress(OSError):
            if path := self._path(sig, target_context.codegen()):
                stored = path.read_bytes()
                checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
                if checksum == sha256(content).digest():
                    return CompileResult._rebuild(target_context, *pickle.loads(content))
        return None

    def save_overload(self, sig: object, cres: Any) -> None:
        path = self._path(sig, cres.codegen)
        if path and not cres.library.has_dynamic_globals and not cres.lifted:
            content = dumps(cres._reduce())
            with suppress(OSError), atomic_write(path) as draft:
                draft.write_bytes(sha256(content).digest() + content)

    def _path(self, signature: object, codegen: CPUCodegen) -> Path | None:
        """The file for this signature, whose name hashes all that the machine code depends on.

        It is None for a kernel that cannot be told from another, such as one in a notebook.
        """
        function = self._function
        argument_types = getattr(signature, "args", signature)
        classes = list(_classes(argument_types))
        sources = [self._sources, *(_sources(each.__module__) for each in classes)]
        if not all(sources) or not all(map(_is_importable, classes)):
            return None
        values = frozen_values_digest([function, *(k for c in classes for k in _kernels_of(c))])
        if values is None:
            return None
        place = function.__qualname__, function.__code__.co_firstlineno
        settings = [getattr(numba.config, name) for name in _NUMBA_SETTINGS]
        compiler = _VERSIONS, settings, codegen.magic_tuple()
        key = place, self._options, str(signature), sources, values, compiler
        name = f"{function.__name__}-{sha256(repr(key).encode()).hexdigest()[:24]}"
        return user_cache_path("heuray") / "kernels" / function.__module__ / name


def _classes(types: Any) -> Iterator[type]:
    """The named tuples among the arguments, whose modules may hold `ByType` kernels."""
    for each in types:
        if isinstance(each, numba.types.NamedTuple | numba.types.NamedUniTuple):
            yield each.instance_class
        if isinstance(each, numba.types.BaseTuple):
            yield from _classes(each)


def _kernels_of(kind: type) -> Iterator[FunctionType]:
    """The kernels that may be reached through an argument of this class, if it is a user's."""
    if not is_our_module(kind.__module__):
        for namespace in (*kind.__mro__, sys.modules[kind.__module__]):
            yield from kernels_among(vars(namespace).values())


def _is_importable(kind: type) -> bool:
    """Whether pickle can find the class by name. Any other would come back as a new type."""
    module = None if kind.__module__ == "__main__" else sys.modules.get(kind.__module__)
    return getattr(module, kind.__qualname__, None) is kind


@cache
def _sources(name: str) -> dict[str, str]:
    """The hash of this module's source, and of each module that its kernels could reach.

    The result is empty if any of them has no source file.
    """
    found: dict[str, str] = {}
    waiting = [name]
    while waiting:
        each = waiting.pop()
        if each not in found:
            found[each], imported = _read(each)
            waiting += imported
    return dict(sorted(found.items())) if all(found.values()) else {}


@cache
def _read(name: str) -> tuple[str, list[str]]:
    """The hash of a module's source, and those of its imports that may hold kernels' parts."""
    module = sys.modules.get(name)
    try:
        source = module.__loader__.get_source(name)  # type: ignore[union-attr]
    except (AttributeError, ImportError):
        source = None
    if module is None or source is None:
        return "", []
    modules = (each.__name__ for each in vars(module).values() if isinstance(each, ModuleType))
    imported = {
        *_IMPORTED_FROM.findall(source),
        *(m for m in modules if m.rpartition(".")[0] != name),
    }
    return sha256(source.encode()).hexdigest(), list(filter(_may_hold_kernels, imported))


def _may_hold_kernels(name: str) -> bool:
    if name.partition(".")[0] in _PACKAGES_WITH_KERNELS or name == "data.compiled":
        return True
    return is_users_module(name)
