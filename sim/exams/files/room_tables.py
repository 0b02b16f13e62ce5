"""Read an office's rooms, with their seats and their closures."""

from dataclasses import replace

from data import InputError, Table, TableSource
from sim.exams.files.closures import with_closures
from sim.exams.files.room_columns import closed_rooms, read_room_table
from sim.exams.files.tables import filled, listed_in
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import Room

MAX_ROOMS = 1000
MAX_SEATS = 10**6  # in one room


def read_rooms(
    problem: ExamProblem, source: TableSource, unavailable: TableSource | None
) -> list[Room]:
    table = read_room_table(source, has_closing_times=bool(unavailable))
    table.check_size(MAX_ROOMS, "rooms")
    table.distinct_ids("room")
    seats = table.whole_numbers("seats", high=MAX_SEATS).astype(int).tolist()
    if not any(seats):
        raise InputError(f"{source}: no room has a seat")
    buildings = filled(table, "building", Table.distinct_ids)
    kinds = filled(table, "kind", Table.text)
    rooms = [
        Room(
            name,
            seats[row],
            building=buildings.get(row, ""),
            kinds=frozenset(listed_in(kinds.get(row, "").casefold())),
        )
        for row, name in enumerate(table.names("room"))
    ]
    if unavailable:
        rooms = with_closures(problem, rooms, unavailable)
    for room in closed_rooms(table):
        rooms[room] = replace(rooms[room], closed=frozenset(range(len(problem.periods))))
    return rooms
