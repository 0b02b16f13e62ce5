"""Whose a module or a file is: heuray's, an installed library's, or the user's own."""

import re
import sys
from functools import cache
from pathlib import Path

OUR_PACKAGES = ("cluster", "data", "matching", "pipelines", "rl", "sim")
_OUR_FOLDERS = [Path(__file__).parents[2] / package for package in OUR_PACKAGES]
_SYSTEM_FOLDERS = [Path(each) for each in ("/dev", "/etc", "/proc", "/sys", "/usr/share")]
_STANDARD_LIBRARY = Path(re.__file__).parents[1]


def is_our_module(name: str) -> bool:
    return name.partition(".")[0] in OUR_PACKAGES


def is_users_module(name: str) -> bool:
    """Whether the imported module of this name is neither ours nor an installed library's."""
    package = name.partition(".")[0]
    if is_our_module(name) or package in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(name), "__file__", None)
    return bool(file) and is_users_file(Path(str(file))) and not _is_installed_beside(package)


def is_users_file(path: Path) -> bool:
    """False for a file of heuray, of Python, of an installed library or of the system."""
    if {"site-packages", "dist-packages", "__pycache__"} & set(path.parts):
        return False
    others = (*_OUR_FOLDERS, *_SYSTEM_FOLDERS, _STANDARD_LIBRARY)
    return not any(path.is_relative_to(folder) for folder in others)


@cache
def _is_installed_beside(package: str) -> bool:
    """`pip install --target` puts a library in a folder of any name, beside its metadata."""
    folders = getattr(sys.modules.get(package), "__path__", ())
    return any(any(Path(each).parent.glob(f"{package}-*.dist-info")) for each in folders)
