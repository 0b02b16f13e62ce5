"""Any table with a column of exams."""

from collections.abc import Sequence
from pathlib import Path

from data import Table, read_table, toronto
from sim.exams.calendar import HEADER_SYNONYMS

ID_SYNONYMS = {
    **dict.fromkeys(["student_id", "student_number"], "student"),
    **dict.fromkeys(["exam_id", "exam_code"], "exam"),
}


def read_exam_table(
    path: Path, required: Sequence[str], optional: Sequence[str], numbered: bool
) -> Table:
    """`numbered` exams are the Toronto benchmark's, where 7 and 0007 are one."""
    table = read_table(path, required, optional, HEADER_SYNONYMS | ID_SYNONYMS)
    if numbered:
        table.columns["exam"] = list(map(toronto.exam_name, table.columns["exam"]))
    return table
