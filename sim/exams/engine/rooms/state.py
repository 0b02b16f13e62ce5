"""A timetable with rooms under search."""

from typing import NamedTuple

import numpy as np

from sim.exams.engine.rooms.model import NO_ROOM, RoomModel
from sim.exams.engine.state import UNPLACED, PeriodState, empty_state

# One room in one period. The search is measurably slower if this grows beyond 16 bytes.
CELL = np.dtype(
    [
        ("free", "i4"),  # seats; below 0 if the room is closed, or held alone
        ("minutes", "i4"),  # from the period's start until the room closes
        ("students", "i4"),  # counted only under a limit on invigilators
        ("exams", "i2"),
        ("separate", "i2"),  # how many of those are separate
    ]
)
TOTALS = np.dtype(
    [
        ("points", "i8"),  # for rooms and limits
        ("unplaced", "i8"),  # groups
        ("moving", "i8"),  # how many exams the proposed move gives new rooms
        ("added", "i8"),  # to `points`, by the proposed move
        ("partial_change", "f8"),  # what that move adds before rooms and limits
        ("cutoff", "f8"),  # a move whose partial change is above this is seldom given rooms
    ]
)


class Occupancy(NamedTuple):
    """Which exams are in which rooms, and the rooms of the proposed move."""

    parts: np.ndarray  # (part, ROOM or STUDENTS)
    cells: np.ndarray  # (period, room), of CELL
    lengths: np.ndarray  # (period, room, length): how many exams of that length are there
    invigilators: np.ndarray  # (period): counted only under a limit
    # The proposed move gives the first `totals.moving` exams of `queue` their parts in `drafts`.
    drafts: np.ndarray
    queue: np.ndarray
    target: np.ndarray  # (exam): its new period while it is in the queue, or else UNPLACED


class RoomState(NamedTuple):
    """`periods.period` and `occupancy.parts` are views of `solution`, so that stays current."""

    solution: np.ndarray  # each group's period, and then the parts
    random: np.ndarray
    model: RoomModel
    periods: PeriodState
    occupancy: Occupancy
    loads: np.ndarray  # (window, student): exams
    totals: np.ndarray  # one record of TOTALS


def empty_room_state(
    model: RoomModel, open_minutes: np.ndarray, tallies: np.ndarray, random: np.ndarray
) -> RoomState:
    """`open_minutes` is by period and room, and 0 where the room is closed."""
    groups = len(model.groups)
    exams = len(model.exams)
    period_count = len(open_minutes)
    solution = np.append(np.full(groups, UNPLACED), np.tile([NO_ROOM, 0], len(model.earlier_parts)))
    periods = empty_state(model.periods, random)._replace(period=solution[:groups])
    # `group_model` explains these columns beyond the periods.
    periods.shared_in[:, period_count : period_count + tallies.shape[1]] = tallies
    cells = np.zeros(open_minutes.shape, CELL)
    cells["free"] = np.where(open_minutes > 0, model.rooms["seats"], -1)
    cells["minutes"] = open_minutes
    occupancy = Occupancy(
        parts=solution[groups:].reshape(-1, 2),
        cells=cells,
        lengths=np.zeros((*cells.shape, model.exams["length"].max() + 1), np.int16),
        invigilators=np.zeros(period_count, np.int64),
        drafts=model.earlier_parts.copy(),
        queue=np.zeros(exams, np.int64),
        target=np.full(exams, UNPLACED),
    )
    students = int(model.limits.students.items.max(initial=0)) + 1
    loads = np.zeros((len(model.limits.windows), students), np.int16)
    totals = np.zeros(1, TOTALS)
    totals["unplaced"] = groups
    totals["cutoff"] = 1
    return RoomState(solution, random, model, periods, occupancy, loads, totals)
