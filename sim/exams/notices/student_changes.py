"""Who must be told of a replan, and of what."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sim.exams.notices.seats import Seat
from sim.exams.problem import ExamProblem
from sim.exams.published import Sitting


class StudentChange(NamedTuple):
    student: str
    exam: str
    change: str  # cancelled, withdrawn, new, moved, room, seat, end or unconfirmed
    was: Sitting | None  # None for a new enrolment
    now: Seat | None  # None if the student no longer sits the exam


def student_changes(
    problem: ExamProblem, periods: Sequence[int], seats: Sequence[Seat], new_ends: Collection[int]
) -> Iterator[StudentChange]:
    """Compare the seats with the published ones. `new_ends` has the exams whose length changed."""
    unmatched = dict(problem.published.sittings)
    when = [problem.period_name(period) for period in range(len(problem.periods))]
    for seat in seats:
        student, exam = problem.enrolments.students[seat.student], problem.exams[seat.exam]
        was = unmatched.pop((student, exam), None)
        period = periods[seat.exam]
        if period in problem.past:
            continue
        if change := _change(was, seat, when[period], seat.exam in new_ends):
            yield StudentChange(student, exam, change, was, seat)
    for (student, exam), was in unmatched.items():
        if not problem.is_past(was.start):
            change = "withdrawn" if exam in problem.exam_numbers else "cancelled"
            yield StudentChange(student, exam, change, was, None)


def _change(was: Sitting | None, now: Seat, when: str, has_new_length: bool) -> str | None:
    """The greatest of the changes to one student's exam."""
    if was is None:
        return "new"
    if was.when != when:
        return "moved"
    if was.room != now.room:
        return "room"
    if now.room and was.seat != now.number:
        return "seat"
    if has_new_length or (was.start and was.end and was.end != f"{now.end:%H:%M}"):
        return "end"
    return None if was.is_certain else "unconfirmed"
