"""Judge a timetable. This goes student by student, and shares no code with the search."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from data.words import counted
from sim.exams.problem import ExamProblem
from sim.exams.room_checker import RoomChecker
from sim.exams.room_problem import RoomProblem, Seating
from sim.exams.timetable import Fault, Timetable


def check(
    problem: ExamProblem, periods: Sequence[int], seatings: Sequence[Seating] = ()
) -> Timetable:
    """Find the faults and the costs of giving each exam this period, and each cohort these rooms.

    In a replan, exams that have been sat cannot be changed, so a fault among those alone is not
    reported.
    """
    if len(periods) != len(problem.exams) or not set(periods) <= set(range(len(problem.periods))):
        raise ValueError("a timetable gives each exam one of the problem's periods")
    cohorts = len(problem.cohorts if isinstance(problem, RoomProblem) else periods)
    seatings = [*seatings, *({} for _ in range(len(seatings), cohorts))]
    fixed = problem.fixed_rooms if isinstance(problem, RoomProblem) else {}
    sat = {exam for exam in fixed if periods[exam] in problem.pinned[exam]}

    spacing = problem.spacing.tolist()
    student_points = []
    clashes: Counter[tuple[int, int]] = Counter()
    seated: Counter[int] = Counter()
    for exams in problem.enrolments.by_student:
        pairs = list(combinations(exams, 2))
        student_points.append(sum(spacing[periods[a]][periods[b]] for a, b in pairs))
        clashes.update((a, b) for a, b in pairs if periods[a] == periods[b] and not {a, b} <= sat)
        seated.update(periods[exam] for exam in exams)
    to_come = {period for exam, period in enumerate(periods) if exam not in sat}
    missing = {
        period: int(students - problem.periods[period].seats)
        for period, students in seated.items()
        if students > problem.periods[period].seats and period in to_come
    }

    faults = [*_clash_faults(problem, clashes), *_seat_faults(problem, periods, missing)]
    for exam, period in enumerate(periods):
        if exam not in sat:
            for rule in _broken_rules(problem, exam, period):
                message = f"{problem.exams[exam]} {rule} {problem.period_name(period)}"
                faults.append(Fault([exam], message))
    costs = {"spacing": sum(student_points)}
    if penalties := sum(problem.periods[period].penalty * n for period, n in seated.items()):
        costs["disliked_periods"] = penalties
    limit_points = 0
    invigilators = {}
    missing_seats = sum(missing.values())
    if isinstance(problem, RoomProblem):
        rooms = RoomChecker(problem, periods, seatings, sat)
        faults += rooms.faults()
        costs |= rooms.costs()
        limit_points = rooms.limit_points()
        invigilators = rooms.invigilators()
        missing_seats += sum(rooms.missing_seats().values())
    return Timetable(
        problem=problem,
        periods=periods,
        seatings=seatings,
        student_points=student_points,
        costs=costs,
        limit_points=limit_points,
        invigilators=invigilators,
        clashes=clashes.total(),
        missing_seats=missing_seats,
        faults=faults,
    )


def _clash_faults(problem: ExamProblem, clashes: Counter[tuple[int, int]]) -> Iterator[Fault]:
    names = problem.exams
    for (a, b), students in clashes.most_common():
        yield Fault((a, b), f"{names[a]} and {names[b]} clash for {counted(students, 'student')}")


def _seat_faults(
    problem: ExamProblem, periods: Sequence[int], missing: Mapping[int, int]
) -> Iterator[Fault]:
    for full, seats in missing.items():
        exams = [exam for exam, period in enumerate(periods) if period == full]
        yield Fault(exams, f"{problem.period_name(full)} lacks {counted(seats, 'seat')}")


def _broken_rules(problem: ExamProblem, exam: int, period: int) -> Iterator[str]:
    """The exam's own rules that the period breaks, as words to put between their two names."""
    was = problem.earlier.get(exam)
    # The replanning date is enforced by pins and forbidden periods, which would mislead here.
    if period != was and was in problem.past:
        yield "was before the replanning date, and has moved to"
        return
    if period != was and period in problem.past:
        yield "has moved to before the replanning date:"
        return
    if problem.minutes.get(exam, 0) > problem.periods[period].minutes:
        yield "is too long for"
    if exam in problem.pinned and period not in problem.pinned[exam]:
        yield "is pinned elsewhere than"
    if period in problem.forbidden.get(exam, ()):
        yield "is forbidden in"
