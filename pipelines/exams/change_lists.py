"""What a replan changes, as tables: by exam, by student, and over all issues."""

from datetime import datetime

from pipelines.exams.timetable_columns import Cell, Columns, exam_changes, in_time_order
from sim.exams import ExamProblem, Timetable
from sim.exams.files.published_tables import HISTORY_COLUMNS, NO_CHANGE
from sim.exams.notices.student_changes import StudentChange
from sim.exams.published import Place

Row = dict[str, Cell]

NOWHERE = Place("")
NOTIFY_COLUMNS = (
    "student",
    "exam",
    "title",
    "change",
    "from",
    "to",
    "from_end",
    "to_end",
    "from_room",
    "to_room",
    "from_seat",
    "to_seat",
)


def change_columns(timetable: Timetable) -> Columns:
    """The exams that this issue changes."""
    rows = _exam_rows(timetable)
    names = [name for name in HISTORY_COLUMNS if name != "issued" and _applies(timetable, name)]
    return {name: [row[name] for row in rows] for name in names}


def history_rows(timetable: Timetable, issued: datetime) -> list[dict[str, str]]:
    """The changes of this issue, and then those of the earlier ones."""
    own = _exam_rows(timetable) or [{"change": NO_CHANGE}]
    dated = [{**row, "issued": f"{issued:%Y-%m-%d %H:%M}"} for row in own]
    return [
        {name: str(row.get(name) or "") for name in HISTORY_COLUMNS}
        for row in [*dated, *timetable.problem.published.history]
    ]


def history_columns(timetable: Timetable, issued: datetime) -> Columns:
    rows = history_rows(timetable, issued)
    return {name: [row[name] for row in rows] for name in HISTORY_COLUMNS}


def notify_columns(timetable: Timetable) -> Columns:
    """A row for each student and exam of which that student must be told."""
    rows = [_student_row(timetable, change) for change in timetable.student_changes]
    names = [name for name in NOTIFY_COLUMNS if _applies(timetable, name)]
    return {name: [row.get(name) for row in rows] for name in names}


def _applies(timetable: Timetable, column: str) -> bool:
    """Whether the problem has the titles, dates or rooms that would fill this column."""
    if column == "title":
        return bool(timetable.problem.enrolments.titles)
    if column.endswith("_end"):
        return timetable.problem.has_dates
    if column.endswith(("_room", "_rooms", "_seat")):
        return any(timetable.seatings)
    return True


def _exam_rows(timetable: Timetable) -> list[Row]:
    """A row for each exam that has changed, and then for each that is cancelled."""
    problem = timetable.problem
    changes = exam_changes(timetable)
    rows = []
    for exam in in_time_order(timetable, changes):
        was = _earlier_place(problem, exam)
        now = Place(problem.period_name(timetable.periods[exam]), list(timetable.rooms_of(exam)))
        if exam in timetable.end_changed:
            was = was._replace(when=f"{was.when}\u2013{was.end}")
            now = now._replace(when=f"{now.when}\u2013{timetable.end_of(exam):%H:%M}")
        name = problem.exams[exam]
        title = problem.enrolments.titles.get(name, "")
        size = int(problem.enrolments.sizes[exam])
        rows.append(_exam_row(name, title, size, changes[exam], was, now))
    for each in problem.published.cancelled:
        students = each.students or None
        rows.append(_exam_row(each.name, each.title, students, "cancelled", each.place, NOWHERE))
    return rows


def _earlier_place(problem: ExamProblem, exam: int) -> Place:
    if exam in problem.earlier_places:
        return problem.earlier_places[exam]
    period = problem.earlier.get(exam, -1)
    return Place(problem.period_name(period)) if period >= 0 else NOWHERE


def _exam_row(
    exam: str, title: str, students: int | None, change: str, was: Place, now: Place
) -> Row:
    return {
        "exam": exam,
        "title": title,
        "students": students,
        "change": change,
        "from": was.when,
        "to": now.when,
        "from_rooms": ", ".join(was.rooms),
        "to_rooms": ", ".join(now.rooms),
    }


def _student_row(timetable: Timetable, change: StudentChange) -> Row:
    problem = timetable.problem
    was, now = change.was, change.now
    row: Row = {
        "student": change.student,
        "exam": change.exam,
        "title": problem.enrolments.titles.get(change.exam),
        "change": change.change,
    }
    if was:
        row["from"] = was.when
    # Without the earlier list of students, their rooms and seats were only inferred.
    if was and problem.published.has_student_list:
        row |= {"from_end": was.end, "from_room": was.room, "from_seat": was.seat or None}
    if now:
        row["to"] = problem.period_name(timetable.periods[now.exam])
        row |= {"to_end": f"{now.end:%H:%M}", "to_room": now.room, "to_seat": now.number}
    return row
