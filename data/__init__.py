"""Files in and out, with the bad-input error and seeding that every other package shares."""

from data.errors import InputError, NoResultError
from data.seeding import random_seed, random_stream
from data.settings import Settings, read_settings
from data.storage.documents import (
    read_document,
    read_tensors,
    write_document,
    write_tensors,
)
from data.storage.drafts import atomic_write, check_new_folder, check_output_path, written_together
from data.tables.choices import Choices, ColumnChoice, SheetChoice, reading
from data.tables.export import check_table_fits, check_table_path, write_table
from data.tables.notes import note
from data.tables.reader import read_table
from data.tables.sources import Source, TableSource, table_source
from data.tables.table import Table

__all__ = [
    "Choices",
    "ColumnChoice",
    "InputError",
    "NoResultError",
    "Settings",
    "SheetChoice",
    "Source",
    "Table",
    "TableSource",
    "atomic_write",
    "check_new_folder",
    "check_output_path",
    "check_table_fits",
    "check_table_path",
    "note",
    "random_seed",
    "random_stream",
    "read_document",
    "read_settings",
    "read_table",
    "read_tensors",
    "reading",
    "table_source",
    "write_document",
    "write_table",
    "write_tensors",
    "written_together",
]
