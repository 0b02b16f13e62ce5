"""Read the rooms to which exams are pinned: by name, by kind or by building."""

from collections import defaultdict

from data import InputError, Table
from data.errors import suggestion
from data.mentions import column_setting
from sim.exams.files.tables import listed_in, rows_with_yes
from sim.exams.room_problem import RoomProblem

# From the most exact. Only the first that a row fills counts, since the others describe it.
ROOM_COLUMNS = ("room", "room_kind", "building")


def rooms_named(table: Table) -> dict[int, tuple[str, str]]:
    """For each row that says where its exam must be, the column and the cell that say so."""
    return {
        row: (column, cell)
        for column in reversed(ROOM_COLUMNS)
        for row, cell in enumerate(table.columns.get(column, ()))
        if listed_in(cell)
    }


def read_room_pins(problem: RoomProblem, table: Table) -> dict[int, frozenset[int]]:
    """The rooms that each pinned cohort may have, which are those of any of its rows.

    A kind of room holds for all of an exam's students. A room or a building holds for its first
    cohort, since a separate one could not share a room with that. A row that is marked
    `separate_room` holds for the separate cohort, in place of any other.
    """
    cells = rooms_named(table)
    if cells and not problem.rooms:
        column, _ = cells[min(cells)]
        raise InputError(
            f"{table.source}: a pin to a room needs `rooms`; to pin only the times, leave the "
            f"column out with {column_setting(column, '')}"
        )
    names, kinds, buildings = _rooms_by_word(problem)
    exams = table.look_up("exam", problem.exam_numbers).tolist()
    marked = rows_with_yes(table, "separate_room")
    of_exam: dict[int, set[int]] = defaultdict(set)
    of_separate: dict[int, set[int]] = defaultdict(set)
    for row, (column, cell) in sorted(cells.items()):
        known = {"room": kinds | buildings | names, "room_kind": kinds, "building": buildings}[
            column
        ]
        # A room's own name may have a comma in it.
        for word in [cell] if cell.casefold() in known else listed_in(cell):
            if word.casefold() not in known:
                advice = suggestion(word.casefold(), known) if known else "`rooms` gives none"
                raise table.error(row, f"unknown {column} {word!r}; {advice}")
            is_kind = known[word.casefold()] is kinds.get(word.casefold())
            for cohort in problem.cohorts_of[exams[row]]:
                if row in marked and problem.cohorts[cohort].is_separate:
                    of_separate[cohort] |= known[word.casefold()]
                elif row not in marked and (is_kind or cohort == exams[row]):
                    of_exam[cohort] |= known[word.casefold()]
    return {cohort: frozenset(rooms) for cohort, rooms in (of_exam | of_separate).items()}


def _rooms_by_word(problem: RoomProblem) -> tuple[dict[str, set[int]], ...]:
    """The rooms of each name, of each kind and of each building, all in lower case."""
    kinds: dict[str, set[int]] = defaultdict(set)
    buildings: dict[str, set[int]] = defaultdict(set)
    for number, room in enumerate(problem.rooms):
        for kind in room.kinds:
            kinds[kind].add(number)
        if room.building:
            buildings[room.building.casefold()].add(number)
    names = {room.name.casefold(): {number} for number, room in enumerate(problem.rooms)}
    return names, dict(kinds), dict(buildings)
