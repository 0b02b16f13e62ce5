"""A timetable as iCalendar files. Their times have no zone, and so show as written everywhere."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from urllib.parse import quote
from zipfile import ZIP_DEFLATED, ZipFile

from data import atomic_write
from data.printable import printable
from sim.exams import Timetable
from sim.exams.published import event_uid

FIRST_REVISION = datetime(2020, 1, 1, tzinfo=UTC)
_END = b"END:VCALENDAR\r\n"


def write_calendars(
    public_file: Path, archive_file: Path, timetable: Timetable, issued: datetime
) -> None:
    """One file of all exams, and an archive with a file for each student.

    An exam that is no longer sat is marked as cancelled, since an import removes no event.
    """
    from icalendar import Calendar, Event

    problem = timetable.problem
    now = issued.astimezone(UTC).replace(microsecond=0)
    # Calendars are joined from bytes, since the library is too slow for thousands of students.
    head = Calendar(version="2.0", prodid="-//heuray//exams//EN").to_ical().removesuffix(_END)

    @cache  # most of an exam's students get the same event
    def event(name: str, start: datetime, end: datetime | None = None, rooms: str = "") -> bytes:
        """An exam's event, or with no end, its cancellation.

        A calendar program replaces an event by one with the same UID and a higher sequence
        number. That number is taken from the clock, so no count of issues need be kept.
        """
        summary = f"{name} {problem.enrolments.titles.get(name, '')}".strip()
        made = Event.new(
            uid=event_uid(problem.calendar_id, name),
            sequence=(now - FIRST_REVISION) // timedelta(seconds=2),
            stamp=now,
            summary=printable(summary if end else f"Cancelled: {summary}"),
            start=start,
            end=end,
            location=printable(rooms) or None,
        )
        if not end:
            made.add("status", "CANCELLED")
        return made.to_ical()

    def calendar(events: Iterable[bytes]) -> bytes:
        return b"".join([head, *events, _END])

    starts = timetable.starts
    public = [
        event(name, starts[exam], timetable.end_of(exam), ", ".join(timetable.rooms_of(exam)))
        for exam, name in enumerate(problem.exams)
    ]
    public += [event(exam.name, exam.start) for exam in problem.published.cancelled if exam.start]
    with atomic_write(public_file) as draft:
        draft.write_bytes(calendar(public))
    events = defaultdict(list)
    for seat in timetable.seats:
        events[problem.enrolments.students[seat.student]].append(
            event(problem.exams[seat.exam], starts[seat.exam], seat.end, seat.room)
        )
    for change in timetable.student_changes:
        if change.was and change.was.start and not change.now:
            events[change.student].append(event(change.exam, change.was.start))
    with atomic_write(archive_file) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        for student, own in events.items():
            archive.writestr(f"{quote(student, safe=' @')}.ics", calendar(own))
