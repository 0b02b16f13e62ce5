"""Any table with a column of exams."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from data import Table, read_table, toronto
from sim.exams.calendar import HEADER_SYNONYMS

EXAM_WORDS = ("exam", "module", "course")


def read_exam_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    numbered: bool,
    captions: Mapping[str, Sequence[str]] = {},
) -> Table:
    """`numbered` exams are the Toronto benchmark's, where 7 and 0007 are one."""
    synonyms = HEADER_SYNONYMS | dict.fromkeys(EXAM_WORDS[1:], "exam")
    table = read_table(path, required, optional, synonyms, captions)
    if numbered:
        table.columns["exam"] = list(map(toronto.exam_name, table.columns["exam"]))
    return table
