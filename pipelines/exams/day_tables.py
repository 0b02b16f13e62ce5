"""What the public page and the office's report share: tables of changes, and a table a day."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime

from pipelines.exams.change_lists import history_rows
from pipelines.exams.timetable_columns import exam_changes, in_time_order
from pipelines.report import Table
from sim.exams import Timetable
from sim.exams.files.published_tables import NO_CHANGE

# How a page words each kind of change.
CHANGES = {"moved": "moved", "room": "new room", "end": "new end time", "new": "new"}

Line = Mapping[str, str]  # the cells of one row, by the titles of their columns


def change_tables(timetable: Timetable, issued: datetime) -> list[Table]:
    """The changes of this issue and of all before it, since a reader may have missed some."""
    if not timetable.problem.earlier:
        return []
    rows = [
        {
            "issued": row["issued"] or "earlier",
            "exam": row["exam"],
            "title": row["title"],
            "change": CHANGES.get(row["change"], row["change"]),
            "from": _time_and_rooms(row["from"], row["from_rooms"]),
            "to": _time_and_rooms(row["to"], row["to_rooms"]),
        }
        for row in history_rows(timetable, issued)
        if row["change"] != NO_CHANGE
    ]
    return tables_of({"Changes": rows}) if rows else []


def _time_and_rooms(when: str, rooms: str) -> str:
    if when and rooms:
        return f"{when}\nin {rooms}"
    return when or rooms


def change_notes(timetable: Timetable) -> dict[str, list[str]]:
    """By the exam's name, each kind of change that it has had in any issue."""
    problem = timetable.problem
    kinds = defaultdict(set)
    for row in problem.published.history:
        kinds[row["exam"]].add(row["change"])
    if problem.earlier:
        for exam, change in exam_changes(timetable).items():
            kinds[problem.exams[exam]].add(change)
    return {
        exam: [words for kind, words in CHANGES.items() if kind in own]
        for exam, own in kinds.items()
    }


def day_name(moment: datetime) -> str:
    return f"{moment:%A} {moment.day} {moment:%B %Y}"


def lines_by_day(
    timetable: Timetable, lines_of: Callable[[int, Line], Iterable[Line]]
) -> dict[str, list[Line]]:
    """`lines_of` makes an exam's lines, given its number and its cells of time, exam and title.

    Without a calendar there are no days, and periods stand in for them.
    """
    problem = timetable.problem
    days: dict[str, list[Line]] = defaultdict(list)
    for exam in in_time_order(timetable, range(len(problem.exams))):
        name, period = problem.exams[exam], problem.periods[timetable.periods[exam]]
        day, time = f"Period {period.name}", ""
        if problem.has_dates:
            day = day_name(period.start)
            time = f"{period.start:%H:%M}\u2013{timetable.end_of(exam):%H:%M}"
        title = problem.enrolments.titles.get(name, "")
        days[day] += lines_of(exam, {"time": time, "exam": name, "title": title})
    return days


def tables_of(lines: Mapping[str, Sequence[Line]]) -> list[Table]:
    """A table for each title, without the columns that are empty in all of them."""
    every = [line for own in lines.values() for line in own]
    used = [column for column in every[0] if any(line[column] for line in every)]
    return [
        Table(title, used, [[line[column] for column in used] for line in own], wraps=True)
        for title, own in lines.items()
    ]
