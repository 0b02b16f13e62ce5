"""DataFrames and arrays, which every reader takes in place of a file."""

from collections.abc import Mapping, Sequence
from io import IOBase
from os import PathLike
from pathlib import Path, PosixPath
from typing import TYPE_CHECKING, Any, TypeAlias, Union, overload

import numpy as np

from data.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")

Source: TypeAlias = Union[Path, str, "pd.DataFrame", np.ndarray, Mapping[str, Any], Sequence[Any]]


class Workbook(PosixPath):
    """One file may be given for several tables, so its path says which is wanted."""

    table = ""


class InMemory(PosixPath):
    """Stands where a path would, so that a table gets the checks and the messages of a file.

    An array is read as its .npy file would be, and a DataFrame as its Parquet file.
    """

    content: "pd.DataFrame | np.ndarray"

    @property
    def suffix(self) -> str:
        return ".npy" if isinstance(self.content, np.ndarray) else ".parquet"

    @property
    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        if isinstance(self.content, np.ndarray) and self.content.ndim != 2:
            raise InputError(f"{self}: an array of shape {self.content.shape} is no table")
        return pd.DataFrame(self.content)

    @property
    def has_index(self) -> bool:
        """Whether the rows have labels other than pandas' own count."""
        return not _is_count(self.frame.index)

    @property
    def has_header(self) -> bool:
        return self.has_index or not _is_count(self.frame.columns)


@overload
def as_path(source: None, name: str) -> None: ...
@overload
def as_path(source: Source, name: str) -> Path: ...
def as_path(source: Source | None, name: str) -> Path | None:
    """What the readers take. Messages call a table that has no file "the `name`"."""
    if source is None or isinstance(source, InMemory | Workbook):
        return source
    if isinstance(source, str | PathLike):
        if Path(source).suffix.lower() not in EXCEL_SUFFIXES:
            return Path(source)
        (book := Workbook(source)).table = name
        return book
    path = InMemory(f"the {name.replace('_', ' ')}")
    try:
        path.content = _content(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"{path}: give a path, a DataFrame or an array ({error})") from None
    return path


def _content(source: Any) -> "pd.DataFrame | np.ndarray":
    if isinstance(source, IOBase):  # pandas would take each line for one cell
        raise TypeError("not an open file")
    if isinstance(source, list | tuple) and not any(isinstance(r, Mapping) for r in source[:1]):
        cells = np.array(source)
        source = cells if cells.dtype.kind in "fiub" else np.array(source, object)
    is_plain = isinstance(source, np.ndarray) and not np.ma.isMaskedArray(source)
    if is_plain and source.dtype.kind in "fiub":
        return np.asarray(source)
    import pandas as pd

    # Arrow's and Polars' tables would lose their titles in pandas' constructor.
    return pd.DataFrame(source.to_pandas() if hasattr(source, "to_pandas") else source)


def _is_count(labels: "pd.Index") -> bool:
    is_numbered = labels.dtype.kind in "iu" and labels.name is None
    return is_numbered and np.array_equal(labels, np.arange(len(labels)))
