"""A timetable as a page for the exams officer."""

from collections import Counter
from datetime import datetime

from pipelines.exams.notice import change_tables, day_tables
from pipelines.exams.solving import Solution
from pipelines.report import COLOURS, Chart, Section, Table, new_figure
from sim.exams import Timetable
from sim.exams.room_problem import RoomProblem
from sim.exams.timetable import AFFECTED

STUDENTS_SHOWN, FAULTS_SHOWN, EXAMS_SHOWN = 20, 100, 15


def why_invalid(solution: Solution) -> str:
    if solution.cause:
        return f"No valid timetable exists: {solution.cause}."
    advice = "Try more time or periods."
    if solution.obstacles:
        advice = f"One was found without {', or without '.join(solution.obstacles)}. {advice}"
    return f"No valid timetable was found, nor a proof that none exists. {advice}"


def timetable_section(solution: Solution, issued: datetime) -> Section:
    timetable, days = solution.timetable, _days(solution.timetable)
    blocks: list[str | Table | Chart] = [
        *_affected(timetable),
        *change_tables(timetable, issued),
        _load_chart(days),
        _load_table(days),
        _worst_affected(timetable),
        *day_tables(timetable, timetable.seats),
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


def _days(timetable: Timetable) -> dict[str, Counter[str]]:
    """Without a calendar there are no days, and periods stand in for them."""
    problem = timetable.problem
    day_of = [
        f"{period.start:%a %Y-%m-%d}" if problem.has_dates else f"period {period.name}"
        for period in problem.periods
    ]
    days: dict[str, Counter[str]] = {}
    rooms = problem.rooms if isinstance(problem, RoomProblem) else ()
    for number, period in sorted(enumerate(problem.periods), key=lambda each: each[1].start):
        in_rooms = sum(room.seats for room in rooms if number not in room.closed)
        seats = min(period.seats, in_rooms) if rooms else period.seats
        days.setdefault(day_of[number], Counter())["seats"] += seats  # type: ignore[assignment]
    for number in timetable.periods:
        days[day_of[number]]["exams"] += 1
    for exams in problem.enrolments.by_student:
        for day, count in Counter(day_of[timetable.periods[exam]] for exam in exams).items():
            days[day]["sittings"] += count
            days[day][("one", "two", "more")[min(count, 3) - 1]] += 1
    return days


def _load_chart(days: dict[str, Counter[str]]) -> Chart:
    figure, axes = new_figure()
    below = [0] * len(days)
    labels = {"one": "one exam", "two": "two exams", "more": "three or more"}
    for (key, label), colour in zip(labels.items(), (*COLOURS[:2], COLOURS[3]), strict=True):
        students = [load[key] for load in days.values()]
        axes.bar(list(days), students, bottom=below, label=label, color=colour)
        below = [a + b for a, b in zip(below, students, strict=True)]
    axes.set_xticks(range(0, len(days), 1 + len(days) // 45))
    axes.tick_params("x", labelrotation=90 * (len(days) > 7), labelsize=8)
    axes.set(ylabel="Students", ylim=(0, 1.05 * max(1, *below)))
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return Chart("Load", figure)


def _load_table(days: dict[str, Counter[str]]) -> Table:
    keys = "exams", "sittings", "seats", "two", "more"
    rows = [
        [day, *(f"{load[key]:,.0f}".replace("inf", "no limit") for key in keys)]
        for day, load in days.items()
    ]
    return Table(
        "Load in figures", ["when", *keys[:3], "students with two", "with three or more"], rows
    )


def _worst_affected(timetable: Timetable) -> Table:
    problem, points = timetable.problem, timetable.student_points
    rows = []
    day = [problem.periods[period].start.date() for period in timetable.periods]
    crowded = [
        problem.has_dates and max(Counter(day[exam] for exam in exams).values()) > 2
        for exams in problem.enrolments.by_student
    ]
    worst_first = sorted(range(len(points)), key=lambda each: (-crowded[each], -points[each]))
    for student in worst_first[:STUDENTS_SHOWN]:
        exams = sorted(
            problem.enrolments.by_student[student],
            key=lambda exam: problem.periods[timetable.periods[exam]].start,
        )
        sittings = [
            f"{problem.exams[e]} ({problem.period_name(timetable.periods[e])})"
            for e in exams[:EXAMS_SHOWN]
        ]
        if points[student]:
            rows.append(
                [
                    problem.enrolments.students[student],
                    str(points[student]),
                    str(len(exams)),
                    ", ".join(sittings),
                ]
            )
    return Table(
        "Students worst affected", ["student", "points", "exams", "when"], rows, wraps=True
    )
