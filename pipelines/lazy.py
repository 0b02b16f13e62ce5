"""Public names that are imported on first use, so that the command line starts without numba."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any


def lazy_names(package: str, **homes: str) -> Callable[[str], Any]:
    """The `__getattr__` of a package. Each home is written as `module:name`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return resolve_name(homes[name])

    return find
