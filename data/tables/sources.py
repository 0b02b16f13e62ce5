"""Where a table comes from: a file, or a DataFrame or array that a Python caller passes.

Every reader takes a `TableSource`. It carries the user's `Choices` for that table, and prints as
the name that messages give it.
"""

from collections.abc import Mapping, Sequence
from io import IOBase
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union, overload

import numpy as np

from data.errors import InputError
from data.tables.choices import Choices

if TYPE_CHECKING:
    import pandas as pd

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
NUMERIC_KINDS = "fiub"  # NumPy's codes for floats, signed and unsigned integers, and booleans


class TableFile:
    """A table in a file.

    `role` says which of a problem's tables it is, such as "pins". One workbook may hold several
    tables, and the user picks the sheet of each by its role.
    """

    def __init__(self, path: Path, role: str = "", choices: Choices | None = None) -> None:
        self.path = path
        self.role = role
        self.choices = choices or Choices()

    def __str__(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


class TableInMemory:
    """A DataFrame or a numeric array. Messages call it by its role, as in "the tasks"."""

    def __init__(
        self, content: "pd.DataFrame | np.ndarray", role: str, choices: Choices | None = None
    ) -> None:
        self.content = content
        self.role = role
        self.choices = choices or Choices()

    def __str__(self) -> str:
        return _in_words(self.role)

    @property
    def suffix(self) -> str:
        """That of the file format whose rules it is read by."""
        return ".npy" if isinstance(self.content, np.ndarray) else ".parquet"

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        if isinstance(self.content, np.ndarray) and self.content.ndim != 2:
            raise InputError(f"{self}: an array of shape {self.content.shape} is no table")
        return pd.DataFrame(self.content)

    @property
    def has_index(self) -> bool:
        """Whether the rows have labels other than pandas' default 0, 1, 2 and so on."""
        return not _is_default_index(self.frame.index)

    @property
    def has_header(self) -> bool:
        return self.has_index or not _is_default_index(self.frame.columns)


TableSource: TypeAlias = TableFile | TableInMemory

Source: TypeAlias = Union[
    Path, str, "pd.DataFrame", np.ndarray, Mapping[str, Any], Sequence[Any], TableSource
]
"""What a caller may give for a table. `table_source` turns it into a `TableSource`."""


@overload
def table_source(given: None, role: str = "", choices: Choices | None = None) -> None: ...
@overload
def table_source(given: Source, role: str = "", choices: Choices | None = None) -> TableSource: ...
def table_source(
    given: Source | None, role: str = "", choices: Choices | None = None
) -> TableSource | None:
    """Wrap what a caller gave for the table `role`, to be read under these choices.

    A `TableSource` keeps its own role and choices, unless others are given.
    """
    if given is None:
        return None
    if isinstance(given, TableFile):
        return TableFile(given.path, role or given.role, choices or given.choices)
    if isinstance(given, TableInMemory):
        return TableInMemory(given.content, role or given.role, choices or given.choices)
    if isinstance(given, str | PathLike):
        return TableFile(Path(given), role, choices)
    try:
        return TableInMemory(_frame_or_array(given), role, choices)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{_in_words(role)}: give a path, a DataFrame or an array ({error})"
        ) from None


def _in_words(role: str) -> str:
    return f"the {role.replace('_', ' ') or 'table'}"


def _frame_or_array(given: object) -> "pd.DataFrame | np.ndarray":
    """Plain numbers become an array, and anything else a DataFrame."""
    if isinstance(given, IOBase):  # pandas would take each line for one cell
        raise TypeError("not an open file")
    if isinstance(given, list | tuple):
        is_list_of_records = bool(given) and isinstance(given[0], Mapping)
        if not is_list_of_records:
            cells = np.array(given)
            given = cells if cells.dtype.kind in NUMERIC_KINDS else np.array(given, object)
    if (
        isinstance(given, np.ndarray)
        and not np.ma.isMaskedArray(given)
        and given.dtype.kind in NUMERIC_KINDS
    ):
        return np.asarray(given)
    import pandas as pd

    # Arrow's and Polars' tables would lose their titles in pandas' constructor.
    return pd.DataFrame(given.to_pandas() if hasattr(given, "to_pandas") else given)


def _is_default_index(labels: "pd.Index") -> bool:
    is_numbered = labels.dtype.kind in "iu" and labels.name is None
    return is_numbered and np.array_equal(labels, np.arange(len(labels)))
