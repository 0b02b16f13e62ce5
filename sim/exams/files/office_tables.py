"""Read what an office says of each exam, and of the links between exams."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from data import Table, TableSource
from data.formats import toronto
from data.tables.days import minutes
from sim.exams.files.enrolments import TITLES, refuse_unread_lengths
from sim.exams.files.room_tables import MAX_ROOMS
from sim.exams.files.tables import (
    EXAM_WORDS,
    filled,
    read_exam_table,
    yes_or_no,
)
from sim.exams.problem import ExamProblem

LINKS = ("together", "apart", "before", "after")
_EXAM_SYNONYMS = {"exclusive": "alone", "own_room": "alone", "sharing": "share", "shared": "share"}
_LINK_SYNONYMS = {f"other_{word}": "other" for word in EXAM_WORDS}


@dataclass(frozen=True)
class ExamDetails:
    """The table of exams. These go by name, since they are read before exams have numbers."""

    table: Table | None = None
    minutes: Mapping[str, float] = field(default_factory=dict)
    titles: Mapping[str, str] = field(default_factory=dict)
    alone: frozenset[str] = frozenset()
    most_rooms: Mapping[str, int] = field(default_factory=dict)


class Links(NamedTuple):
    together: list[tuple[int, int]]
    apart: list[tuple[int, int]]
    in_order: list[tuple[int, int]]  # the earlier exam first


def read_exam_details(source: TableSource, numbered: bool) -> ExamDetails:
    optional = ["minutes", "alone", "share", "split", "max_rooms"]
    table = read_exam_table(source, ["exam"], optional, numbered, {"title": TITLES}, _EXAM_SYNONYMS)
    refuse_unread_lengths(table)
    names = table.names("exam")
    alone, share, split = (filled(table, name, yes_or_no) for name in ("alone", "share", "split"))
    most = filled(table, "max_rooms", lambda t, c: t.numbers(c, 1, MAX_ROOMS).tolist())
    for row in range(len(table)):
        if row in alone and alone[row] == share.get(row):
            raise table.error(row, "alone and share disagree")
        if row in most and most[row] % 1:
            raise table.error(row, f"max_rooms {most[row]:g} is not a whole number")
        if row in most and row in split and split[row] != (most[row] > 1):
            raise table.error(row, "split and max_rooms disagree")
    most |= {row: 1 for row, may in split.items() if not may}
    alone |= {row: not may for row, may in share.items()}
    return ExamDetails(
        table,
        {names[row]: length for row, length in filled(table, "minutes", minutes).items()},
        {names[row]: title for row, title in filled(table, "title", Table.text).items()},
        frozenset(names[row] for row in alone if alone[row]),
        {names[row]: int(rooms) for row, rooms in most.items()},
    )


def read_links(problem: ExamProblem, source: TableSource, numbered: bool) -> Links:
    table = read_exam_table(source, ["exam", "rule", "other"], (), numbered, {}, _LINK_SYNONYMS)
    if numbered:
        table.columns["other"] = list(map(toronto.exam_name, table.columns["other"]))
    kinds = table.look_up("rule", {word: kind for kind, word in enumerate(LINKS)}, any_case=True)
    exams, others = (table.look_up(c, problem.exam_numbers).tolist() for c in ("exam", "other"))
    pairs: dict[str, list[tuple[int, int]]] = {word: [] for word in LINKS}
    for row, (exam, kind, other) in enumerate(zip(exams, kinds, others, strict=True)):
        if exam == other:
            raise table.error(row, f"{problem.exams[exam]} is linked to itself")
        pairs[LINKS[kind]].append((exam, other))
    in_order = pairs["before"] + [(other, exam) for exam, other in pairs["after"]]
    return Links(pairs["together"], pairs["apart"], in_order)
