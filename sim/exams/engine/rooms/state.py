"""A timetable with rooms under search."""

from typing import NamedTuple

import numpy as np

from sim.exams.engine.rooms.model import NO_ROOM, RoomModel
from sim.exams.engine.state import UNPLACED, State, empty_state

CELL = np.dtype(
    [
        ("free", "i4"),  # seats; below 0 if the room is closed, or held alone
        ("exams", "i4"),
        ("minutes", "i4"),  # from the period's start until the room closes
    ]
)
TOTALS = np.dtype(
    [
        ("points", "i8"),  # for rooms and limits
        ("unplaced", "i8"),  # groups
        ("moving", "i8"),
        ("added", "i8"),  # to `points`, by the proposed move
        ("lead", "f8"),  # what that move adds before rooms and limits
        ("reach", "f8"),  # few moves that were made had a lead beyond this
    ]
)


class Hall(NamedTuple):
    """Who sits where. A proposed move seats the first `moving` exams of the queue as drafted."""

    parts: np.ndarray
    cells: np.ndarray  # (period, room), of CELL
    lengths: np.ndarray  # (period, room, length): exams
    drafts: np.ndarray  # like parts
    queue: np.ndarray
    target: np.ndarray  # each exam's period while a move is weighed, or else -1


class RoomState(NamedTuple):
    solution: np.ndarray  # each group's period, and then the parts
    random: np.ndarray
    model: RoomModel
    periods: State
    hall: Hall
    loads: np.ndarray  # (window, student): exams
    totals: np.ndarray  # one record of TOTALS


def empty_room_state(model: RoomModel, open_minutes: np.ndarray, random: np.ndarray) -> RoomState:
    """`open_minutes` is by period and room, and 0 where the room is closed."""
    groups, exams, (count, _) = len(model.groups), len(model.exams), open_minutes.shape
    solution = np.append(np.full(groups, UNPLACED), np.tile([NO_ROOM, 0], len(model.earlier_parts)))
    periods = empty_state(model.periods, random)._replace(period=solution[:groups])
    periods.shared_in[:, count] = model.groups["end_exam"] - model.groups["first_exam"]
    periods.shared_in[:, count + 1] = model.groups["large"]
    cells = np.zeros(open_minutes.shape, CELL)
    cells["free"] = np.where(open_minutes > 0, model.rooms["seats"], -1)
    cells["minutes"] = open_minutes
    hall = Hall(
        parts=solution[groups:].reshape(-1, 2),
        cells=cells,
        lengths=np.zeros((*cells.shape, model.exams["length"].max() + 1), np.int16),
        drafts=model.earlier_parts.copy(),
        queue=np.zeros(exams, np.int64),
        target=np.full(exams, UNPLACED),
    )
    students = int(model.limits.students.items.max(initial=0)) + 1
    loads = np.zeros((len(model.limits.windows), students), np.int16)
    totals = np.array([(0, groups, 0, 0, 0, 1)], TOTALS)
    return RoomState(solution, random, model, periods, hall, loads, totals)
