"""A timetable as a report for the exams office, which unlike the public page may name students."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from pipelines.exams.day_tables import Line, change_notes, change_tables, lines_by_day, tables_of
from pipelines.exams.solving import Solution
from pipelines.exams.timetable_columns import in_time_order, parts_of
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from sim.exams import Timetable
from sim.exams.room_problem import RoomProblem
from sim.exams.timetable import AFFECTED

STUDENTS_SHOWN = 20
EXAMS_SHOWN = 15  # of each of those students
FAULTS_SHOWN = 100
MOST_DAY_LABELS = 45


@dataclass
class DayLoad:
    seats: float = 0  # summed over its periods; infinite if one has no limit
    exams: int = 0
    sittings: int = 0
    # How many students have one exam that day, how many two, and how many more.
    students: list[int] = field(default_factory=lambda: [0, 0, 0])


def why_invalid(solution: Solution) -> str:
    if solution.cause:
        return f"No valid timetable exists: {solution.cause}."
    advice = "Try more time or periods."
    if solution.obstacles:
        advice = f"One was found without {', or without '.join(solution.obstacles)}. {advice}"
    return f"No valid timetable was found, nor a proof that none exists. {advice}"


def timetable_section(solution: Solution, issued: datetime) -> Section:
    timetable = solution.timetable
    days = _day_loads(timetable)
    blocks: list[str | Table | Chart] = [
        *_affected(timetable),
        *change_tables(timetable, issued),
        _load_chart(days),
        _load_table(days),
        *_invigilators(timetable),
        _worst_affected(timetable),
        *_rooms_by_day(timetable),
    ]
    if not timetable.feasible:
        faults = [[fault.message] for fault in timetable.faults[:FAULTS_SHOWN]]
        blocks = [why_invalid(solution), Table("Faults", ["fault"], faults, wraps=True), *blocks]
    return Section("Exam timetable", timetable.verdict(), blocks, solution.summary())


def _affected(timetable: Timetable) -> list[Table]:
    students = len(timetable.problem.enrolments.students)
    rows = [
        [AFFECTED[key], f"{count:,}", f"{count / students:.1%}"]
        for key, count in timetable.affected.items()
    ]
    return [Table("Students affected", ["who have", "students", "share"], rows)] if rows else []


def _day_loads(timetable: Timetable) -> dict[str, DayLoad]:
    """Without a calendar there are no days, and periods stand in for them."""
    problem = timetable.problem
    day_of = [
        f"{period.start:%a %Y-%m-%d}" if problem.has_dates else f"period {period.name}"
        for period in problem.periods
    ]
    days: dict[str, DayLoad] = {}
    rooms = problem.rooms if isinstance(problem, RoomProblem) else ()
    for number, period in sorted(enumerate(problem.periods), key=lambda each: each[1].start):
        in_rooms = sum(room.seats for room in rooms if number not in room.closed)
        load = days.setdefault(day_of[number], DayLoad())
        load.seats += min(period.seats, in_rooms) if rooms else period.seats
    for number in timetable.periods:
        days[day_of[number]].exams += 1
    for exams in problem.enrolments.by_student:
        for day, count in Counter(day_of[timetable.periods[exam]] for exam in exams).items():
            days[day].sittings += count
            days[day].students[min(count, 3) - 1] += 1
    return days


def _load_chart(days: dict[str, DayLoad]) -> Chart:
    figure, axes = new_figure()
    below = [0] * len(days)
    bars = ("one exam", COLOURS[0]), ("two exams", COLOURS[1]), ("three or more", COLOURS[3])
    for index, (label, colour) in enumerate(bars):
        students = [load.students[index] for load in days.values()]
        axes.bar(list(days), students, bottom=below, label=label, color=colour)
        below = [a + b for a, b in zip(below, students, strict=True)]
    axes.set_xticks(range(0, len(days), 1 + len(days) // MOST_DAY_LABELS))
    axes.tick_params("x", labelrotation=90 if len(days) > 7 else 0, labelsize=8)
    axes.set(ylabel="Students", ylim=(0, 1.05 * max(1, *below)))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return Chart("Load", figure)


def _load_table(days: dict[str, DayLoad]) -> Table:
    rows = []
    for day, load in days.items():
        seats = "no limit" if load.seats == math.inf else f"{load.seats:,.0f}"
        _, two, more = load.students
        rows.append([day, f"{load.exams:,}", f"{load.sittings:,}", seats, f"{two:,}", f"{more:,}"])
    titles = ["when", "exams", "sittings", "seats", "students with two", "with three or more"]
    return Table("Load in figures", titles, rows)


def _invigilators(timetable: Timetable) -> list[Table]:
    problem = timetable.problem
    rooms: dict[int, Counter[str]] = defaultdict(Counter)
    separate = defaultdict(set)
    for exam, period in enumerate(timetable.periods):
        for part in parts_of(timetable, exam):
            rooms[period][part.room] += part.students
            if part.is_separate:
                separate[period].add(part.room)
    rows = []
    for period in sorted(timetable.invigilators, key=lambda each: problem.periods[each].start):
        in_use = +rooms[period]
        counts = in_use.total(), len(in_use), len(separate[period]), timetable.invigilators[period]
        rows.append([problem.period_name(period), *(f"{count:,}" for count in counts)])
    titles = ["when", "students", "rooms", "of which separate", "invigilators"]
    return [Table("Invigilators", titles, rows)] if rows else []


def _rooms_by_day(timetable: Timetable) -> list[Table]:
    """A table for each day, with a line for each room and exam."""
    changes = change_notes(timetable)
    last_end: dict[tuple[int, str], datetime] = {}
    for seat in timetable.seats:
        place = seat.exam, seat.room
        last_end[place] = max(seat.end, last_end.get(place, seat.end))

    def lines_of(exam: int, cells: Line) -> Iterator[Line]:
        end, parts = timetable.end_of(exam), parts_of(timetable, exam)
        for room, students, is_separate in parts:
            notes = list(changes.get(cells["exam"], ()))
            if is_separate:
                notes.append("separate room")
            if last_end.get((exam, room), end) > end:
                notes.append(f"extra time to {last_end[exam, room]:%H:%M}")
            if others := [part.room for part in parts if part.room != room]:
                notes.append(f"also in {', '.join(others)}")
            yield {"room": room, **cells, "students": f"{students:,}", "note": "; ".join(notes)}

    rooms = timetable.problem.rooms if isinstance(timetable.problem, RoomProblem) else ()
    room_order = {room.name: number for number, room in enumerate(rooms)}
    days = lines_by_day(timetable, lines_of)
    for lines in days.values():
        lines.sort(key=lambda line: room_order.get(line["room"], 0))
    return tables_of(days)


def _worst_affected(timetable: Timetable) -> Table:
    """Students with three exams in a day come first, and then those with the most points."""
    problem = timetable.problem
    points = timetable.student_points
    day = [start.date() for start in timetable.starts]
    crowded = [
        problem.has_dates and max(Counter(day[exam] for exam in exams).values()) > 2
        for exams in problem.enrolments.by_student
    ]
    worst_first = sorted(range(len(points)), key=lambda each: (-crowded[each], -points[each]))
    rows = []
    for student in worst_first[:STUDENTS_SHOWN]:
        if not points[student]:
            continue
        exams = in_time_order(timetable, problem.enrolments.by_student[student])
        sittings = ", ".join(
            f"{problem.exams[exam]} ({problem.period_name(timetable.periods[exam])})"
            for exam in exams[:EXAMS_SHOWN]
        )
        name = problem.enrolments.students[student]
        rows.append([name, str(points[student]), str(len(exams)), sittings])
    titles = ["student", "points", "exams", "when"]
    return Table("Students worst affected", titles, rows, wraps=True)
