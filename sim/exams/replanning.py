"""A published timetable to keep close to, and the date before which it stays as it is."""

from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path

from data import InputError, note
from data.words import counted
from sim.exams.placements import Entry, read_earlier
from sim.exams.problem import Place
from sim.exams.room_problem import RoomProblem

IF_NOT_SAT = "if it is to be sat anew, delete its rows here"


def with_earlier(
    problem: RoomProblem, path: Path, replan_from: str | None, numbered: bool
) -> RoomProblem:
    entries = read_earlier(problem, path, numbered)
    number = {room.name: index for index, room in enumerate(problem.rooms)}
    rooms = {
        exam: {number[name]: students for name, students in entry.rooms.items() if name in number}
        for exam, entry in entries.items()
        if entry.period >= 0
    }
    problem = replace(
        problem,
        earlier={exam: entry.period for exam, entry in entries.items()},
        earlier_places={e: Place(entry.when, tuple(entry.rooms)) for e, entry in entries.items()},
        earlier_rooms={exam: seating for exam, seating in rooms.items() if seating},
        replan_from=_first_moment(problem, path, replan_from),
    )
    if not problem.replan_from:
        return problem
    sat = [e for e, each in entries.items() if each.start and each.start < problem.replan_from]
    for exam in sat:
        if cause := _why_it_cannot_stay(problem, exam, entries[exam]):
            raise InputError(
                f"{path}: {problem.exams[exam]} was in {entries[exam].when}, before the "
                f"replanning date, {cause}; {IF_NOT_SAT}"
            )
    sizes = problem.enrolments.sizes
    if grown := [exam for exam in sat if 0 < sum(entries[exam].rooms.values()) < sizes[exam]]:
        note(
            path,
            f"students have since enrolled in {counted(len(grown), 'past exam')}, such as "
            f"{problem.exams[grown[0]]}, and get no sitting",
        )
    return _with_the_past_fixed(problem, set(sat))


def _first_moment(problem: RoomProblem, path: Path, replan_from: str | None) -> datetime | None:
    """By default tomorrow, since nobody can be told in time of a change today."""
    last = max(period.start for period in problem.periods)
    if replan_from:
        if (moment := datetime.fromisoformat(replan_from)) > last:
            raise InputError(f"--replan-from {replan_from} is after the last period")
        return moment
    if not problem.has_dates:
        return None
    if last.date() < date.today():
        note(path, "the whole calendar is past, so any exam may move; or give --replan-from")
        return None
    tomorrow = datetime.combine(date.today() + timedelta(days=1), time.min)
    if any(period.start < tomorrow for period in problem.periods):
        note(path, f"nothing before {tomorrow:%Y-%m-%d} changes; for another day, --replan-from")
    return tomorrow


def _why_it_cannot_stay(problem: RoomProblem, exam: int, entry: Entry) -> str | None:
    if entry.period < 0:
        return "and that period is gone. If it was sat, put the period back in the calendar"
    if len(problem.earlier_rooms.get(exam, ())) < len(entry.rooms):
        return "and a room of it is gone. If it was sat, keep the room, and make it --unavailable"
    pinned = problem.pinned.get(exam, [entry.period])
    if entry.period not in pinned or entry.period in problem.forbidden.get(exam, ()):
        return "and a pin or a forbidden period would move it. If it was sat, delete that rule"
    return None


def _with_the_past_fixed(problem: RoomProblem, sat: set[int]) -> RoomProblem:
    to_come = set(range(len(problem.exams))) - sat if problem.past else ()
    closed = {exam: problem.past | problem.forbidden.get(exam, set()) for exam in to_come}
    return replace(
        problem,
        pinned={**problem.pinned, **{exam: frozenset([problem.earlier[exam]]) for exam in sat}},
        forbidden={**problem.forbidden, **closed},
        fixed_rooms={
            exam: problem.earlier_rooms.get(exam, {})
            for exam in sat
            if exam in problem.earlier_rooms or not problem.rooms
        },
    )
