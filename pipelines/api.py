"""What the Python API of every problem shares."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

if TYPE_CHECKING:
    import pandas as pd


@runtime_checkable
class Result(Protocol):
    """What `solve` and `compare_runs` give."""

    def summary(self) -> Mapping[str, Any]:
        """The figures that `--json` prints."""

    def to_frame(self) -> "pd.DataFrame":
        """The table that is saved."""

    def verdict(self) -> str:
        """The outcome, in words."""
