"""How heuray uses numba: one decorator for kernels, and one for kernels that vary by type."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import overload
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])
G = TypeVar("G", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
_CALLBACK: Any = {"cache": True, "error_model": "numpy", "_nrt": False}
_INNER: Any = {"_nrt": False, "forceinline": True}


def kernel(function: F | None = None, /, *, allocates: bool = True, **options: Any) -> Any:
    """`numba.njit` with a cache on disk; use it bare or with numba's options.

    `allocates=False` is for kernels that create no array. It drops numba's reference counting,
    which otherwise costs more than the work of a short function over a tuple of arrays.
    """

    def compile_(function: F) -> F:
        with _our_cache():
            settings: dict[str, Any] = {**_OPTIONS, "_nrt": allocates, **options}
            return cast(F, numba.njit(**settings)(function))

    return compile_ if function is None else compile_(function)


def inner_kernel(function: F) -> F:
    """A kernel that allocates nothing and is compiled into its callers."""
    return cast(F, kernel(function, allocates=False, forceinline=True, no_cfunc_wrapper=True))


def callback(function: Callable[..., Any], signature: Any, is_ours: bool = True) -> Any:
    """A compiled function that a kernel takes as an argument, so that it compiles once for all."""
    if not is_ours:
        return numba.cfunc(signature, error_model="numpy")(function)
    with _our_cache():
        return numba.cfunc(signature, **_CALLBACK)(function)


class ByType(Generic[F]):
    """Like `functools.singledispatch` on a named tuple, but resolved while compiling."""

    def __init__(self, signature: F) -> None:
        self._kernels: dict[type, Any] = {}

        @wraps(signature)
        def call(first: Any, *rest: Any) -> Any:
            return self._kernels[type(first)](first, *rest)

        @overload(call, strict=False, jit_options=_INNER)
        def resolve(first: Any, *rest: Any) -> Any:
            return self._kernels[first.instance_class].py_func

        self.call = cast(F, call)

    def register(self, kind: type) -> Callable[[G], G]:
        def add(implementation: G) -> G:
            self._kernels[kind] = implementation
            return implementation

        return add


class Locator(UserProvidedCacheLocator):
    """Keeps a kernel under a hash of its package's whole source, wherever that is installed.

    numba alone would miss a change in a callee's file, and would compile anew for every copy of
    the code that Ray sends to a node.
    """

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        package, *inner, _ = function.__module__.split(".")
        self._cache_path = str(_cache_folder(package).joinpath(*inner))


@contextmanager
def _our_cache() -> Iterator[None]:
    config: Any = numba.config
    before = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
    config.CACHE_DIR = "set by the locator"
    # Where there is no cache folder to write to, numba's own place beside the source is next.
    config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,InTreeCacheLocator"
    try:
        yield
    finally:
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = before


@cache
def _cache_folder(package: str) -> Path:
    digest = blake2b(Path(__file__).read_bytes(), digest_size=8)
    for path in sorted(Path(str(sys.modules[package].__file__)).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return user_cache_path("heuray") / f"{package}-{digest.hexdigest()}"


class _FirstCompileNotice(event.Listener):
    told = False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            logging.getLogger("heuray").info(
                "Compiling for this machine, which takes up to a minute. The result is kept."
            )

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompileNotice())
