"""What a user says about how to read their tables: which columns, sheets and labels to take."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from data.errors import InputError, one_of
from data.mentions import column_setting, setting

LABELS = ("none", "rows", "columns", "both")  # the sides of a matrix that may hold labels

ColumnChoice = Mapping[str, str] | Sequence[str] | None  # {ours: theirs}, or ["ours=theirs"]
SheetChoice = str | Sequence[str] | None  # each is NAME, or TABLE=NAME


def column_name(title: str) -> str:
    """A title in our spelling: `Start Time` and `startTime` both become `start_time`."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", title)
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


@dataclass(eq=False)
class Choices:
    """The choices for all the tables of one problem.

    A reader records each choice that it follows. One that no reader followed is probably a typing
    error, and `refuse_unused` reports it.
    """

    # Pairs of our name and the user's title. An empty title leaves that column out.
    columns: Sequence[tuple[str, str]] = ()
    sheets: Sequence[str] = ()
    labels: str | None = None

    used_columns: set[tuple[str, str]] = field(default_factory=set)
    used_sheets: set[str] = field(default_factory=set)
    used_labels: bool = False

    def names_column(self, ours: str) -> bool:
        """Whether the user has said anything about this column, even to leave it out."""
        return any(name == ours for name, _ in self.columns)

    def leaves_out(self, ours: str) -> bool:
        return (ours, "") in self.columns

    def choice_of_sheet(self, role: str, sheet: str) -> str | None:
        """The choice that names this sheet for the table `role`, as the user wrote it.

        If any choice has the form TABLE=NAME for this table, a bare NAME does not count for it.
        """
        if not sheet:
            return None
        for_this_table = {}
        for choice in self.sheets:
            table, _, name = choice.partition("=")
            if role and name and column_name(table) == column_name(role):
                for_this_table[choice] = name
        names = for_this_table or {choice: choice for choice in self.sheets}
        for choice, name in names.items():
            if name.strip().casefold() == sheet.strip().casefold():
                return choice
        return None

    def refuse_unused(self) -> None:
        for ours, theirs in self.columns:
            if (ours, theirs) not in self.used_columns:
                raise InputError(
                    f"{column_setting(ours, theirs)}: "
                    f"no table both needs {ours} and has a column {theirs!r}"
                )
        for choice in self.sheets:
            if choice not in self.used_sheets:
                raise InputError(
                    f"{setting('sheet', choice)}: no workbook that was read has such a sheet"
                )
        if self.labels and not self.used_labels:
            raise InputError("`labels` is for a matrix in a table, and none was read")


@contextmanager
def reading(
    columns: ColumnChoice = None, sheet: SheetChoice = None, labels: str | None = None
) -> Iterator[Choices]:
    """Check a user's arguments, and yield them as `Choices` to pass to `table_source`.

    When the block ends, a choice that no table has used is refused. For example:

        with reading(columns, sheet) as choices:
            table = read_table(table_source(tasks, "tasks", choices), ["task"])
    """
    if labels:
        one_of("`labels`", LABELS)(labels)
    choices = Choices(_column_pairs(columns), _as_list(sheet), labels or None)
    yield choices
    choices.refuse_unused()


def _as_list(texts: str | Sequence[str] | None) -> list[str]:
    if not texts:
        return []
    return [texts] if isinstance(texts, str) else list(texts)


def _column_pairs(columns: ColumnChoice) -> list[tuple[str, str]]:
    if isinstance(columns, Mapping):
        return [(column_name(ours), theirs) for ours, theirs in columns.items()]
    pairs = []
    for text in _as_list(columns):
        ours, equals, theirs = text.partition("=")
        if not (ours and equals):
            raise InputError(f"`columns` takes OURS=THEIRS, not {text!r}")
        pairs.append((column_name(ours), theirs.strip()))
    return pairs
