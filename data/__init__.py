"""Files in and out, and the few basics that every other package shares.

- `tables`: reading users' tables, and writing ours.
- `matrices`: matrices of costs or distances, and lists of pairs.
- `formats`: named formats, such as taxi trips, road networks and TSPLIB.
- `storage` and `snapshots`: atomic writes, and our own versioned files.
- `compiled`: the numba decorators, and their cache on disk.
- `user_code`: Python files that a user brings.
- `settings` and `training_settings`: checked settings.
- `errors`, `mentions`, `words`, `percentages` and `printable`: messages and their wording.
- `seeding`: independent random streams.
"""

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
