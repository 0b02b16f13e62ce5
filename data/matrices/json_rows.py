"""A matrix in JSON, as routing services return it."""

import json

from data.errors import InputError
from data.mentions import column_setting
from data.tables.cells import Row
from data.tables.notes import note
from data.tables.sources import TableFile, TableSource
from data.tables.text import read_text


def json_rows(source: TableFile, ours: str) -> list[Row]:
    """The rows of a file that holds a list of rows, or an object with such lists.

    Among several, the user picks one by naming its key as the column `ours`.
    """
    try:
        content = json.loads(
            read_text(source.path), parse_int=str, parse_float=str, parse_constant=str
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from None
    if isinstance(content, dict):
        content = content.get(
            _key(source, [key for key in content if _is_rows(content[key])], ours)
        )
    if not _is_rows(content):
        raise InputError(
            f"{source}: JSON must hold a matrix as a list of rows, such as [[0, 4], [4, 0]]; "
            "save any other table as CSV"
        )
    return [
        Row(number, ["null" if cell is None else str(cell) for cell in cells])
        for number, cells in enumerate(content, 1)
    ]


def _is_rows(value: object) -> bool:
    if not (isinstance(value, list) and value):
        return False
    return all(isinstance(row, list) and row and len(row) == len(value[0]) for row in value)


def _key(source: TableSource, keys: list[str], ours: str) -> str | None:
    keys = [key for key in keys if (ours, key) in source.choices.columns] or keys
    if len(keys) > 1:
        options = " or ".join(column_setting(ours, key) for key in keys)
        raise InputError(f"{source}: there are {len(keys)} matrices; pass {options}")
    if not keys:
        return None
    source.choices.used_columns.add((ours, keys[0]))
    note(source, f"read the matrix {keys[0]!r}")
    return keys[0]
