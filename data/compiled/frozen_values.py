"""The values that numba freezes into a kernel when it compiles it.

A kernel that reads a global variable gets that variable's value at the time of compiling. The
value may have come from a data file or from the environment, so the source alone does not say what
the compiled code does. The kernel cache therefore adds these values to its key.
"""

import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from weakref import WeakKeyDictionary

import numpy as np
from numba import types as numba_types

from data.user_code.ownership import is_our_module

# The cache's key has their versions, which decide what their functions and classes do.
_KNOWN_LIBRARIES = frozenset({"numba", "numpy", *sys.stdlib_module_names})
_PLAIN_VALUES = (int, float, complex, str, bytes, type(None), np.generic, np.dtype, Enum)

_first_descriptions: WeakKeyDictionary[FunctionType, str] = WeakKeyDictionary()


class _UnknownValueError(Exception):
    """A kernel reads something whose effect on the compiled code we cannot tell."""


def frozen_values_digest(functions: Iterable[FunctionType]) -> str | None:
    """A hash of all that these kernels, and those that they call, would freeze.

    None means that the kernels must not be cached. Our own kernels read only constants that stand
    in our source, so they are passed over.
    """
    descriptions: dict[FunctionType, str] = {}
    waiting = list(functions)
    while waiting:
        function = waiting.pop()
        if function in descriptions or is_our_module(function.__module__):
            continue
        try:
            descriptions[function] = description = _describe_function(function, waiting)
        except _UnknownValueError:
            return None
        # If a value has changed in this process, a callee may have been compiled with the old one.
        if _first_descriptions.setdefault(function, description) != description:
            return None
    return sha256(repr(list(descriptions.values())).encode()).hexdigest()


def kernels_among(values: Iterable[object]) -> Iterator[FunctionType]:
    """The Python functions behind those of the values that are kernels."""
    for value in values:
        if not isinstance(value, ModuleType | type):
            function = getattr(value, "py_func", None)
            if isinstance(function, FunctionType):
                yield function


def _describe_function(function: FunctionType, callees: list[FunctionType]) -> str:
    """Its code and the values that it names. The kernels that it calls are added to `callees`."""
    codes = list(_nested_code(function.__code__))
    names = sorted({name for code in codes for name in code.co_names})
    seen_modules: set[ModuleType] = set()

    def describe_names(namespace: dict[str, object]) -> list[tuple[str, object]]:
        return [(name, describe(namespace[name])) for name in names if name in namespace]

    def describe(value: object) -> object:
        if isinstance(value, _PLAIN_VALUES):
            return type(value).__name__, repr(value)
        if isinstance(value, np.ndarray):
            return str(value.dtype), value.shape, sha256(value.tobytes()).hexdigest()
        if isinstance(value, tuple):
            return getattr(value, "_fields", None), [describe(each) for each in value]
        if isinstance(value, ModuleType):
            if value in seen_modules or _is_known(value.__name__):
                return value.__name__
            seen_modules.add(value)
            return describe_names(vars(value))  # such as `settings.prices.RATE`
        if isinstance(value, type) and issubclass(value, Enum):
            return [repr(member) for member in value]
        if isinstance(value, type) and issubclass(value, tuple):
            return value.__qualname__, getattr(value, "_fields", None)
        if kernels := list(kernels_among([value])):
            callees.extend(kernels)
            return kernels[0].__qualname__, repr(getattr(value, "targetoptions", None))
        if isinstance(value, np.ufunc | numba_types.Type):
            return repr(value)
        name, module = getattr(value, "__qualname__", None), getattr(value, "__module__", None)
        if name and module and _is_known(module):
            return module, name
        raise _UnknownValueError

    constants = [[c for c in code.co_consts if not isinstance(c, CodeType)] for code in codes]
    closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
    values = describe_names(function.__globals__), describe((closure, function.__defaults__))
    return repr(([code.co_code for code in codes], constants, names, values))


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    """A function's code, and that of its comprehensions and inner functions."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _is_known(module: str) -> bool:
    return is_our_module(module) or module.partition(".")[0] in _KNOWN_LIBRARIES
