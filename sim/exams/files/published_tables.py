"""Read what was published with a timetable: its list of students, its history and its calendar."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import date, timedelta

from data import InputError, Table, TableSource, note
from data.tables.days import clocks
from data.tables.reader import has_columns
from data.tables.sources import TableFile
from data.words import counted
from sim.exams.files.placements import Entry, rooms_by_cohort, row_times
from sim.exams.files.tables import (
    ROOM_SYNONYMS,
    filled,
    read_exam_table,
    refuse_misspelt,
    rows_with_yes,
)
from sim.exams.notices.seats import Layout, allocate_seats
from sim.exams.published import (
    CancelledExam,
    Place,
    Published,
    Sitting,
    calendar_id_for,
    event_uid,
)
from sim.exams.room_problem import RoomProblem

HISTORY_COLUMNS = (
    "issued",
    "exam",
    "title",
    "students",
    "change",
    "from",
    "to",
    "from_rooms",
    "to_rooms",
)
NO_CHANGE = "none"  # the one row in the history of an issue that changed no exam
MONTHS_SEARCHED = 12  # before the first exam, for the month in which its calendar began

Sittings = dict[tuple[str, str], Sitting]


def read_published(
    problem: RoomProblem,
    timetable: Table,
    entries: Mapping[int, Entry],
    students: TableSource | None,
    numbered: bool,
) -> Published:
    """Read the files beside the timetable, or beside the list of `students` if that is given."""
    home = timetable.source
    if isinstance(students, TableFile) and students.path.stem.endswith("-students"):
        stem = students.path.stem.removesuffix("-students")
        home = TableFile(students.path.with_stem(stem), choices=students.choices)
    if not students:
        students = _beside(home, "students")
        if students and not has_columns(students, ["student", "exam", "period"]):
            students = None
    if students:
        sittings = _read_sittings(problem, students, entries, numbered)
    else:
        sittings = _inferred_sittings(problem, entries)
        consequence = "late enrolments and withdrawals are not listed"
        if problem.rooms:
            consequence = "every student is listed, since any seat may have changed"
        note(
            timetable.source,
            f"its list of students is not beside it, so {consequence}; if one was published, "
            "give it as `earlier_students`",
        )
    return Published(
        _calendar_id(problem, timetable, home) if problem.has_dates else "",
        bool(students),
        sittings,
        _cancelled(problem, timetable, {exam for _, exam in sittings}),
        _history(timetable, home),
    )


def published_ends(table: Table) -> dict[int, str]:
    """The end times by row. They are only compared with the new ones, so a fault is no error."""
    try:
        return {row: f"{end:%H:%M}" for row, end in filled(table, "end", clocks).items()}
    except InputError:
        note(table.source, "column end does not hold times, so changes of length are not listed")
        return {}


def _beside(timetable: TableSource, ending: str, suffix: str | None = None) -> TableFile | None:
    """The file TIMETABLE-ENDING, if there is one. By default it has the timetable's suffix."""
    if not isinstance(timetable, TableFile):
        return None
    file = timetable.path
    path = file.with_name(f"{file.stem}-{ending}{suffix or file.suffix}")
    return TableFile(path, choices=timetable.choices) if path.is_file() else None


def _read_sittings(
    problem: RoomProblem, source: TableSource, entries: Mapping[int, Entry], numbered: bool
) -> Sittings:
    """Read the list of students. A sitting is uncertain if the timetable now says otherwise."""
    optional = ["period", "date", "start", "room", "seat"]
    table = read_exam_table(
        source, ["student", "exam"], optional, numbered, {"end": ["end"]}, ROOM_SYNONYMS
    )
    students, exams = list(table.ids("student")), list(table.ids("exam"))
    refuse_misspelt(table, "student", problem.enrolments.students)
    refuse_misspelt(table, "exam", problem.exams)
    times, ends = row_times(problem, table), published_ends(table)
    rooms = filled(table, "room", Table.text) if problem.rooms else {}
    seats = table.whole_numbers("seat", default=0).astype(int).tolist()
    places: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for row, exam in enumerate(exams):
        places[exam][times[row].when, rooms.get(row, "")] += 1
    agreeing = {
        problem.exams[exam]
        for exam, entry in entries.items()
        if entry.period in problem.past or _agrees(entry, places[problem.exams[exam]])
    }
    if edited := [problem.exams[e] for e in entries if problem.exams[e] not in agreeing]:
        note(
            source,
            f"it disagrees with the earlier timetable about {counted(len(edited), 'exam')}, "
            f"such as {edited[0]}, so all of their students are listed",
        )
    sittings: Sittings = {}
    for row, (student, exam) in enumerate(zip(students, exams, strict=True)):
        if (student, exam) in sittings:
            raise table.error(row, f"student {student!r} already has a row for {exam}")
        sittings[student, exam] = Sitting(
            when=times[row].when,
            start=times[row].start,
            end=ends.get(row, ""),
            room=rooms.get(row, ""),
            seat=seats[row],
            is_certain=exam in agreeing,
        )
    return sittings


def _agrees(entry: Entry, students_at: Mapping[tuple[str, str], int]) -> bool:
    """Whether the list has an exam where the timetable does. An edit by hand makes them differ."""
    if not entry.rooms:
        return all(when == entry.when for when, _ in students_at)
    return students_at == {(entry.when, room): n for room, n in entry.rooms.items() if n}


def _inferred_sittings(problem: RoomProblem, entries: Mapping[int, Entry]) -> Sittings:
    """Guess the seats, as a first issue with the present enrolments would have given them."""
    layouts = {
        cohort: Layout(entry.when, rooms)
        for exam, entry in sorted(entries.items())
        for cohort, rooms in rooms_by_cohort(problem, exam, entry).items()
    }
    return {
        (problem.enrolments.students[student], problem.exams[exam]): Sitting(
            entries[exam].when, entries[exam].start, "", room, seat, not problem.rooms
        )
        for (student, exam), (room, seat) in allocate_seats(problem, layouts, {}).items()
    }


def _cancelled(problem: RoomProblem, timetable: Table, listed: set[str]) -> list[CancelledExam]:
    """The exams to come that have no students now, and are known to have had some."""
    rows_of = defaultdict(list)
    for row, exam in enumerate(timetable.columns["exam"]):
        if exam not in problem.exam_numbers:
            rows_of[exam].append(row)
    times = row_times(problem, timetable)
    rooms = filled(timetable, "room", Table.text)
    titles = filled(timetable, "title", Table.text)
    students = filled(timetable, "students", Table.text)
    separate = rows_with_yes(timetable, "separate_room")
    cancelled = []
    for exam, rows in rows_of.items():
        first = times[rows[0]]
        size = sum(int(students[row]) for row in rows if students.get(row, "").isdecimal())
        if (size or exam in listed) and not problem.is_past(first.start):
            public = [row for row in rows if row not in separate] or rows
            place = Place(first.when, [rooms[row] for row in public if row in rooms])
            cancelled.append(CancelledExam(exam, titles.get(rows[0], ""), size, first.start, place))
    if cancelled:
        note(
            timetable.source,
            f"nobody is now enrolled in {counted(len(cancelled), 'exam')} to come, such as "
            f"{cancelled[0].name}, which will be published as cancelled",
        )
    return cancelled


def _history(timetable: Table, home: TableSource) -> list[dict[str, str]]:
    """The changes of all earlier issues.

    Only a replanned timetable has the column `change`. A history beside any other is left over
    from something else.
    """
    if "change" not in timetable:
        return []
    marked = zip(timetable.columns["exam"], timetable.columns["change"], strict=True)
    changed = {exam: change for exam, change in marked if change}
    source = _beside(home, "history")
    if changed and not source:
        source = _beside(home, "changes")
    if not source:
        note(
            timetable.source, "it has no history beside it, so only the changes that it marks stay"
        )
        return [{"exam": exam, "change": change} for exam, change in changed.items()]
    captions = {name: [name] for name in HISTORY_COLUMNS if name not in ("exam", "change")}
    table = read_exam_table(source, ["exam", "change"], (), False, captions)
    rows = zip(*table.columns.values(), strict=True)
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def _calendar_id(problem: RoomProblem, timetable: Table, home: TableSource) -> str:
    """The id from which the earlier events' UIDs were made.

    A timetable without that column had the id of the month in which its calendar began. If its
    `.ics` file is at hand, months are tried until one gives a UID that is in there.
    """
    if given := filled(timetable, "calendar_id", Table.text):
        return given[min(given)]
    times = row_times(problem, timetable)
    todays_first = min(period.start for period in problem.periods)
    first_exam = min((time.start for time in times if time.start), default=todays_first)
    if calendar := _beside(home, "exams", ".ics"):
        events = calendar.path.read_bytes()
        day = first_exam.date()
        for _ in range(MONTHS_SEARCHED):
            uids = (event_uid(calendar_id_for(day), exam) for exam in timetable.columns["exam"])
            if any(str(uid).encode() in events for uid in uids):
                return calendar_id_for(day)
            day = date(day.year, day.month, 1) - timedelta(days=1)
    # Periods are numbered from the calendar's first, so the same numbers mean the same first day.
    names = [problem.periods[time.period].name if time.period >= 0 else None for time in times]
    begins_alike = names == list(timetable.columns.get("period", ()))
    return calendar_id_for(todays_first if begins_alike else first_exam)
