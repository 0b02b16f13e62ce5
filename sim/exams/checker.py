"""The plain judge of a timetable. It goes student by student, and uses none of the search."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from data.words import counted
from sim.exams import room_checker
from sim.exams.problem import ExamProblem
from sim.exams.room_problem import RoomProblem, Seating
from sim.exams.timetable import Fault, Timetable


def check(
    problem: ExamProblem, periods: Sequence[int], seatings: Sequence[Seating] = ()
) -> Timetable:
    """Exams that have been sat are taken as they are: no fault lies among those alone."""
    if len(periods) != len(problem.exams) or not set(periods) <= set(range(len(problem.periods))):
        raise ValueError("a timetable gives each exam one of the problem's periods")
    seatings = seatings or [{} for _ in periods]
    fixed = problem.fixed_rooms if isinstance(problem, RoomProblem) else {}
    sat = {exam for exam in fixed if periods[exam] in problem.pinned[exam]}
    spacing, student_points = problem.spacing.tolist(), []
    clashes: Counter[tuple[int, int]] = Counter()
    seated: Counter[int] = Counter()
    for exams in problem.enrolments.by_student:
        pairs = list(combinations(exams, 2))
        student_points.append(sum(spacing[periods[a]][periods[b]] for a, b in pairs))
        clashes.update((a, b) for a, b in pairs if periods[a] == periods[b] and not {a, b} <= sat)
        seated.update(periods[exam] for exam in exams)
    to_come = {period for exam, period in enumerate(periods) if exam not in sat}
    missing = {
        p: int(n - problem.periods[p].seats)
        for p, n in seated.items()
        if n > problem.periods[p].seats and p in to_come
    }
    names = problem.exams
    faults = [
        *(
            Fault((a, b), f"{names[a]} and {names[b]} clash for {counted(n, 'student')}")
            for (a, b), n in clashes.most_common()
        ),
        *(
            Fault(
                [exam for exam, p in enumerate(periods) if p == full],
                f"{problem.period_name(full)} lacks {counted(n, 'seat')}",
            )
            for full, n in missing.items()
        ),
        *_misplaced(problem, periods, sat),
    ]
    costs, limit_points, missing_seats = {"spacing": sum(student_points)}, 0, sum(missing.values())
    if isinstance(problem, RoomProblem):
        judge = room_checker.Judge(problem, periods, seatings, sat)
        faults += judge.faults()
        costs |= judge.costs()
        limit_points = judge.limit_points()
        missing_seats += sum(judge.missing_seats().values())
    return Timetable(
        problem,
        periods,
        seatings,
        student_points,
        costs,
        limit_points,
        clashes.total(),
        missing_seats,
        faults,
    )


def _misplaced(
    problem: ExamProblem, periods: Sequence[int], sat: Collection[int]
) -> Iterator[Fault]:
    for exam, period in enumerate(periods):
        was = problem.earlier.get(exam)
        broken = {
            "is too long for": problem.minutes.get(exam, 0) > problem.periods[period].minutes,
            "is pinned elsewhere than": period not in problem.pinned.get(exam, [period]),
            "is forbidden in": period in problem.forbidden.get(exam, ()),
        }
        if period != was and was in problem.past:
            broken = {"was before the replanning date, and has moved to": True}
        elif period != was and period in problem.past:
            broken = {"has moved to before the replanning date:": True}
        for rule in filter(broken.get, broken) if exam not in sat else ():
            yield Fault([exam], f"{problem.exams[exam]} {rule} {problem.period_name(period)}")
