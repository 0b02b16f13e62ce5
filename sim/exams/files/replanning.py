"""Make a problem a replan, which keeps close to an earlier timetable and leaves its past alone."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from data import InputError, TableSource, note
from data.mentions import setting
from data.words import counted
from sim.exams.files.placements import Entry, read_earlier, rooms_by_cohort
from sim.exams.files.published_tables import published_ends, read_published
from sim.exams.files.rules import Rules, RuleTables
from sim.exams.published import Place
from sim.exams.room_checker import closure_met
from sim.exams.room_problem import RoomProblem

IF_NOT_SAT = "if it is to be sat anew, delete its rows here"


def with_earlier(
    problem: RoomProblem, rules: Rules, tables: RuleTables, numbered: bool
) -> RoomProblem:
    assert tables.earlier
    source = tables.earlier
    table, entries = read_earlier(problem, source, numbered)
    ends = {table.columns["exam"][row]: end for row, end in published_ends(table).items()}
    number = {room.name: index for index, room in enumerate(problem.rooms)}
    problem = replace(problem, replan_from=_first_moment(problem, source, rules.replan_from))
    named: dict[int, dict[str, int]] = {}  # each cohort's rooms, by name
    for exam, entry in entries.items():
        named |= rooms_by_cohort(problem, exam, entry, keeps_all=problem.is_past(entry.start))
    rooms = {
        cohort: {number[name]: students for name, students in own.items() if name in number}
        for cohort, own in named.items()
        if entries[problem.cohorts[cohort].exam].period >= 0
    }
    problem = replace(
        problem,
        earlier={exam: entry.period for exam, entry in entries.items()},
        earlier_places={
            exam: Place(entry.when, tuple(named[exam]), ends.get(problem.exams[exam], ""))
            for exam, entry in entries.items()
        },
        earlier_rooms={cohort: seating for cohort, seating in rooms.items() if seating},
    )
    published = read_published(problem, table, entries, tables.earlier_students, numbered)
    problem = _without_withdrawn_students(replace(problem, published=published))
    if not problem.replan_from:
        return problem
    sat = _exams_that_stand(problem, source, entries, is_by_default=not rules.replan_from)
    return _with_the_past_fixed(problem, sat)


def _exams_that_stand(
    problem: RoomProblem, source: TableSource, entries: dict[int, Entry], is_by_default: bool
) -> set[int]:
    """The exams before the replanning date, after checking that each can stay as it was."""
    sat = [e for e, each in entries.items() if problem.is_past(each.start)]
    for exam in sat:
        if cause := _why_it_cannot_stay(problem, exam, entries[exam]):
            raise InputError(
                f"{source}: {problem.exams[exam]} was in {entries[exam].when}, before the "
                f"replanning date, {cause}; {IF_NOT_SAT}"
            )
    _check_closures(problem, source, sat, is_by_default)
    sizes = problem.enrolments.sizes
    if grown := [exam for exam in sat if 0 < sum(entries[exam].rooms.values()) < sizes[exam]]:
        note(
            source,
            f"students have since enrolled in {counted(len(grown), 'past exam')}, such as "
            f"{problem.exams[grown[0]]}, and get no sitting",
        )
    return set(sat)


def _without_withdrawn_students(problem: RoomProblem) -> RoomProblem:
    """Count only the students who still sit each exam, so that others may take the rest."""
    if not (problem.published.has_student_list and problem.earlier_rooms):
        return problem
    holders: dict[int, Counter[str]] = defaultdict(Counter)
    for cohort, (exam, students, _) in enumerate(problem.cohorts):
        for student in students:
            names = problem.enrolments.students[student], problem.exams[exam]
            was = problem.published.sittings.get(names)
            if was and was.is_certain and not problem.is_past(was.start):
                holders[cohort][was.room] += 1
    held = {
        cohort: {room: holders[cohort][problem.rooms[room].name] for room in seating}
        for cohort, seating in problem.earlier_rooms.items()
        if cohort in holders
    }
    return replace(problem, earlier_rooms={**problem.earlier_rooms, **held})


def _check_closures(
    problem: RoomProblem, source: TableSource, sat: list[int], is_by_default: bool
) -> None:
    """An exam later today must not be left in a closed room unless the user says so."""
    now = datetime.now()
    for cohort in (cohort for exam in sat for cohort in problem.cohorts_of[exam]):
        period = problem.earlier[problem.cohorts[cohort].exam]
        for room in problem.earlier_rooms.get(cohort, ()):
            closure = closure_met(problem, cohort, period, room)
            if not closure:
                continue
            fault = f"{problem.cohort_name(cohort)} is {closure}"
            if is_by_default and problem.periods[period].start > now:
                raise InputError(
                    f"{source}: {fault}, and by default nothing changes today; to let it change, "
                    f"pass {setting('replan_from', f'{now:%Y-%m-%dT%H:%M}')}"
                )
            note(
                source,
                f"{fault}. It is before the replanning date, so it stands; to check the result, "
                "give the same `earlier` and `replan_from`",
            )


def _first_moment(
    problem: RoomProblem, source: TableSource, replan_from: str | None
) -> datetime | None:
    """The replanning date. By default it is tomorrow, as nobody can be told in time today."""
    last = max(period.start for period in problem.periods)
    if replan_from:
        moment = datetime.fromisoformat(replan_from)
        if moment > last:
            raise InputError(f"`replan_from` {replan_from} is after the last period")
        return moment
    if not problem.has_dates:
        return None
    if last.date() < date.today():
        note(source, "the whole calendar is past, so any exam may move; or give `replan_from`")
        return None
    tomorrow = datetime.combine(date.today() + timedelta(days=1), time.min)
    if any(period.start < tomorrow for period in problem.periods):
        note(source, f"nothing before {tomorrow:%Y-%m-%d} changes; for another day, `replan_from`")
    return tomorrow


def _why_it_cannot_stay(problem: RoomProblem, exam: int, entry: Entry) -> str | None:
    if entry.period < 0:
        return "and that period is gone. If it was sat, put the period back in the calendar"
    known = (problem.earlier_rooms.get(cohort, ()) for cohort in problem.cohorts_of[exam])
    if sum(map(len, known)) < len(entry.rooms):
        return "and a room of it is gone. If it was sat, keep the room, and make it `unavailable`"
    pinned = problem.pinned.get(exam, [entry.period])
    if entry.period not in pinned or entry.period in problem.forbidden.get(exam, ()):
        return "and a pin or a forbidden period would move it. If it was sat, delete that rule"
    return None


def _with_the_past_fixed(problem: RoomProblem, sat: set[int]) -> RoomProblem:
    """Pin the exams that were sat, and forbid the past periods to all the others."""
    to_come = set(range(len(problem.exams))) - sat if problem.past else ()
    closed = {exam: problem.past | problem.forbidden.get(exam, set()) for exam in to_come}
    return replace(
        problem,
        pinned={**problem.pinned, **{exam: frozenset([problem.earlier[exam]]) for exam in sat}},
        forbidden={**problem.forbidden, **closed},
        fixed_rooms={
            exam: problem.earlier_rooms.get(exam, {})
            for exam in sat
            if problem.earlier_rooms.keys() & problem.cohorts_of[exam] or not problem.rooms
        },
    )
