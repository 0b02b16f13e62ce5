"""The settings `columns` and `sheet`, which say how to read a user's tables.

They are types, and no base class, because a base class would put them first. The order of a
config's fields is that of `--help`, and is part of the hash by which stored runs are paired.
"""

from typing import Annotated

from data.settings import Option

ColumnsSetting = dict[str, str] | tuple[str, ...] | None
"""The titles that the files have for our columns: {ours = "theirs"}, or ["ours=theirs"]."""

SheetSetting = str | tuple[str, ...] | None
"""The sheets to read, of workbooks that have several. Each is NAME, or TABLE=NAME."""

COLUMNS_OPTION = Option("Take your column THEIRS for OURS. Repeatable.", "--column", "OURS=THEIRS")
SHEET_OPTION = Option("A sheet to read, as NAME or TABLE=NAME. Repeatable.", metavar="NAME")

# For settings from which a command takes these two options.
ColumnsOption = Annotated[ColumnsSetting, COLUMNS_OPTION]
SheetOption = Annotated[SheetSetting, SHEET_OPTION]
