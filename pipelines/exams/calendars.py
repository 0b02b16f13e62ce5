"""A timetable as iCalendar files. Their times have no zone, and so show as written everywhere."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import quote
from uuid import NAMESPACE_OID, uuid5
from zipfile import ZIP_DEFLATED, ZipFile

from data import atomic_write
from data.printable import printable
from sim.exams import Timetable
from sim.exams.seats import Seat, end_of

FIRST_REVISION = datetime(2020, 1, 1, tzinfo=UTC)
_END = b"END:VCALENDAR\r\n"


def write_calendars(whole: Path, each: Path, timetable: Timetable, seats: Sequence[Seat]) -> None:
    """One file of all exams, and an archive with a file for each student."""
    from icalendar import Calendar, Event

    problem, now = timetable.problem, datetime.now(UTC).replace(microsecond=0)
    session = min(period.start for period in problem.periods)
    head = Calendar(version="2.0", prodid="-//heuray//exams//EN").to_ical().removesuffix(_END)

    @cache  # most of an exam's students get the same event
    def event(exam: int, rooms: str, end: datetime) -> bytes:
        """It keeps its uid and has a later sequence in a replan, and so replaces the earlier."""
        name = problem.exams[exam]
        return Event.new(
            uid=uuid5(NAMESPACE_OID, f"heuray {session:%Y-%m} {name}"),
            sequence=(now - FIRST_REVISION) // timedelta(seconds=2),
            stamp=now,
            summary=printable(f"{name} {problem.enrolments.titles.get(name, '')}".strip()),
            start=problem.periods[timetable.periods[exam]].start,
            end=end,
            location=printable(rooms) or None,
        ).to_ical()

    def calendar(events: Iterable[bytes]) -> bytes:
        return b"".join([head, *events, _END])

    with atomic_write(whole) as draft:
        draft.write_bytes(
            calendar(
                event(exam, ", ".join(timetable.rooms_of(exam)), end_of(timetable, exam))
                for exam in range(len(problem.exams))
            )
        )
    events = defaultdict(list)
    for seat in seats:
        events[problem.enrolments.students[seat.student]].append(
            event(seat.exam, seat.room, seat.end)
        )
    with atomic_write(each) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        for student, own in events.items():
            archive.writestr(f"{quote(student, safe=' @')}.ics", calendar(own))
