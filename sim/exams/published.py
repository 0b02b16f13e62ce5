"""What students and the public were told when the earlier timetable of a replan was issued."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple
from uuid import NAMESPACE_OID, UUID, uuid5


class Place(NamedTuple):
    """When and where an exam was. This is text, since the period or the room may be gone."""

    when: str
    rooms: Sequence[str] = ()
    end: str = ""  # as HH:MM, without extra time; empty if unknown


class Sitting(NamedTuple):
    """Where one student was to sit one exam."""

    when: str
    start: datetime | None  # if the problem has dates
    end: str  # as HH:MM, with extra time; empty if unknown
    room: str
    seat: int  # 0 if there was none
    is_certain: bool  # false if it was inferred, so the student may have heard otherwise


class CancelledExam(NamedTuple):
    """An exam that was still to come, and now has no enrolments."""

    name: str
    title: str
    students: int
    start: datetime | None
    place: Place


@dataclass(frozen=True)
class Published:
    """All that is known of the earlier issue, beyond its exams' periods and rooms."""

    calendar_id: str = ""
    has_student_list: bool = False  # without one, the sittings are inferred from the timetable
    # By the names of the student and the exam, since either may be gone.
    sittings: Mapping[tuple[str, str], Sitting] = field(default_factory=dict)
    cancelled: Sequence[CancelledExam] = ()
    history: Sequence[Mapping[str, str]] = ()  # rows of changes, the latest first


def calendar_id_for(first_day: date) -> str:
    """A session's name, which keeps its events from replacing those of another session."""
    return f"heuray {first_day:%Y-%m}"


def event_uid(calendar_id: str, exam: str) -> UUID:
    """The UID of an exam's calendar event. It is the same in every issue."""
    return uuid5(NAMESPACE_OID, f"{calendar_id} {exam}")
