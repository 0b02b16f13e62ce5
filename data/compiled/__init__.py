"""How heuray uses numba. A kernel is a function that numba compiles to machine code.

This module has the decorators. `kernel_cache` keeps their results on disk, under a key that
includes what `frozen_values` finds. An edit to this file makes every kernel compile again.
"""

import logging
from collections.abc import Callable
from functools import update_wrapper, wraps
from typing import Any, Generic, TypeVar, cast

import numba
from numba.core import event
from numba.core.ccallback import CFunc
from numba.core.sigutils import normalize_signature
from numba.extending import overload

from data.compiled.kernel_cache import KernelCache
from data.user_code.ownership import is_our_module

F = TypeVar("F", bound=Callable[..., Any])
G = TypeVar("G", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
_CALLBACK: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INNER: Any = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}


def kernel(function: F | None = None, /, *, allocates: bool = True, **options: Any) -> Any:
    """`numba.njit` with a cache on disk; use it bare or with numba's options.

    `allocates=False` is for kernels that create no array. It drops numba's reference counting,
    which otherwise costs more than the work of a short function over a tuple of arrays.

    A user's kernel checks the bounds of its arrays, since a write beyond them would change the
    result or crash the process. `boundscheck=False` turns that off.
    """

    def compile_(function: F) -> F:
        defaults = {"_nrt": allocates, "boundscheck": not is_our_module(function.__module__)}
        settings: dict[str, Any] = _OPTIONS | defaults | options
        compiled: Any = numba.njit(**settings)(function)
        compiled._cache = KernelCache(function, sorted(settings.items()))
        return cast(F, compiled)

    return compile_ if function is None else compile_(function)


class _InnerKernel:
    """Two versions of one kernel: Python calls one, and other kernels call the other.

    Most of a short kernel's compile time goes on the wrapper that lets Python call it. The version
    for other kernels has no wrapper, and the other is compiled only if Python really calls it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        update_wrapper(self, function)
        self.py_func = function
        self._for_python = kernel(function, **_INNER)
        self._for_kernels = kernel(function, no_cpython_wrapper=True, **_INNER)

    @property
    def _numba_type_(self) -> Any:
        return self._for_kernels._numba_type_

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._for_python(*args, **kwargs)


def inner_kernel(function: F) -> F:
    """A kernel that allocates nothing and is compiled into its callers."""
    return cast(F, _InnerKernel(function))


def callback(function: Callable[..., Any], signature: Any, is_ours: bool = True) -> Any:
    """Compile a function that a kernel can take as an argument.

    All callbacks of one signature have one type, so the kernel is compiled once for all of them.
    """
    if not is_ours:
        return numba.cfunc(signature, error_model="numpy")(function)
    compiled: Any = CFunc(function, normalize_signature(signature), {}, _CALLBACK)
    compiled._cache = KernelCache(function)
    compiled.compile()
    return compiled


def set_apart(kind: type) -> None:
    """Give a user's named tuple a name that no other class has.

    numba tells named tuples apart by name, so a class that was edited and defined again would
    otherwise get the kernels of its old version.
    """
    origin = id(kind) if kind.__module__ == "__main__" else kind.__module__
    kind.__name__ = f"{kind.__qualname__} of {origin}"


class ByType(Generic[F]):
    """Like `functools.singledispatch` on a named tuple, but resolved while compiling.

    Register a kernel in the module that defines its type: the cache finds it through that type.
    """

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


class _FirstCompileNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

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
