"""A replan, from the files of one issue to those of the next."""

import re
import shutil
from datetime import date, datetime, timedelta
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from icalendar import Calendar

from data import InputError
from pipelines import exams
from sim.exams import Enrolments, check, check_file
from sim.exams.calendar import made_up_calendar
from sim.exams.engine.room_keeping import keep_rooms
from sim.exams.files import replanning
from sim.exams.room_problem import Room, RoomProblem

from .exam_issues import Office, calendar, enrolled, places, table, told

RELEASED = Path(__file__).parent / "exam_issues_1309e9e"


def uids(path):
    return {str(e["summary"]): e.uid for e in Calendar.from_ical(path.read_bytes()).events}


def public_changes(issue):
    """The page's table of changes, as the exam and the change of each row."""
    found = re.findall(r'"exam">(\w+)</td><td class="change">([^<]*)', issue.printable.read_text())
    return [" ".join(row) for row in found]


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize("how", ["closed", "gone"])
@pytest.mark.parametrize("student", "ad")
def test_only_the_students_of_a_lost_room_move_and_they_are_listed(office, suffix, how, student):
    office.suffix = suffix
    before = places(office.issue(rooms="room,seats\nA,2\nB,2\nC,2\nD,2"))
    lost = before[student, "X"][0]
    if how == "closed":
        after = office.issue(unavailable=f"room,date\n{lost},2071-06-01")
    else:
        after = office.issue(rooms=office.tables["rooms"].replace(f"\n{lost},2", ""))
    displaced = {key for key, (room, _) in before.items() if room == lost}
    assert {key for key, place in places(after).items() if place != before[key]} == displaced
    assert told(after) == dict.fromkeys(map("".join, displaced), "room")
    summary = office.solution.summary()
    assert summary["students_to_tell"] == summary["students_affected"]["room_changed"] == 2
    assert set(table(after.notify).from_room) == {lost}


@pytest.mark.parametrize("rooms", ["A,2\nB,2", "A,3\nB,1\nC,9", "A,3\nB,2"])
def test_a_late_enrolment_moves_nobody_else(office, rooms):
    first = office.issue(
        path=enrolled(X="bcd"),
        rooms=f"room,seats\n{rooms}",
    )
    after = office.issue(path=enrolled(X="abcd"))
    assert places(first).items() < places(after).items()
    assert len(set(places(after).values())) == 4
    assert told(after) == {"aX": "new"}


def test_a_withdrawal_frees_its_own_seat_and_is_cancelled_in_the_students_calendar(office):
    before = places(office.issue())
    after = office.issue(path=enrolled(X="bcdz"))
    before["z", "X"] = before.pop(("a", "X"))
    assert places(after) == before
    assert told(after) == {"aX": "withdrawn", "zX": "new"}
    [event] = Calendar.from_ical(ZipFile(after.student_calendars).read("a.ics")).events
    assert (event["status"], event.uid) == ("CANCELLED", uids(after.calendar)["X"])


def test_a_smaller_room_renumbers_only_the_seats_that_are_gone(office):
    office.issue(rooms="room,seats\nA,4")
    after = office.issue(path=enrolled(X="bcd"), rooms="room,seats\nA,3")
    assert [seat for _, seat in places(after).values()] == ["2", "3", "1"]
    assert told(after) == {"aX": "withdrawn", "dX": "seat"}


def test_the_small_exam_makes_way_when_a_large_one_grows(office):
    office.issue(
        path=enrolled(X="abcd", Y="y"),
        rooms="room,seats\nA,5",
        exams="exam,split\nX,no\nY,no",
    )
    after = office.issue(path=enrolled(X="abcde", Y="y"), rooms="room,seats\nA,5\nB,5")
    assert told(after) == {"eX": "new", "yY": "room"}


def test_a_new_length_or_new_extra_time_is_a_change(office):
    office.issue(path=enrolled(X="ab", Y="yz"), exams="exam,minutes\nX,60\nY,60")
    after = office.issue(exams="exam,minutes\nX,90\nY,60", extra_time="student,extra_pct\nz,25")
    assert told(after) == {"aX": "end", "bX": "end", "zY": "end"}
    assert public_changes(after) == ["X new end time"]


def test_the_past_keeps_its_seats_and_tells_nobody(office):
    first = office.issue(
        path=enrolled(X="bcd", Y="b", Z="z"),
        calendar=calendar("2071-06-01", "2071-06-02"),
        pins="exam,period\nX,0\nZ,0\nY,1",
    )
    after = office.issue(path=enrolled(X="acd", Y="b"), pins=None, replan_from="2071-06-02")
    assert places(first).items() > places(after).items()
    assert (len(places(after)), told(after), public_changes(after)) == (3, {}, [])


def test_without_the_earlier_list_seats_are_inferred_and_everyone_is_listed(office, tmp_path):
    first = office.issue()
    copy = Path(shutil.copy(first.timetable, tmp_path / "copy.csv"))
    after = office.issue(earlier=copy)
    assert places(after) == places(first)
    assert list(told(after).values()) == ["unconfirmed"] * 4
    assert told(office.issue(earlier=copy, earlier_students=first.students)) == {}
    assert told(office.issue(earlier=table(copy), earlier_students=table(first.students))) == {}


def test_the_students_of_an_exam_that_was_edited_by_hand_are_listed(office):
    first = office.issue(path=enrolled(X="ab", Y="yz"))
    rows = table(first.timetable)
    [unused] = set("ABC") - set(rows.room)
    rows.loc[rows.exam == "X", "room"] = unused
    rows.to_csv(first.timetable, index=False)
    assert told(office.issue()) == {"aX": "room", "bX": "room"}


def test_a_list_whose_ids_a_spreadsheet_has_spoilt_is_refused(office):
    first = office.issue(path=enrolled(X=["01", "02"]))
    pd.read_csv(first.students).to_csv(first.students, index=False)
    with pytest.raises(InputError, match="student '1' looks like '01'"):
        office.issue()


@pytest.mark.parametrize("rooms", ["room,seats\nA,9", None])
def test_the_page_is_dated_and_keeps_the_changes_of_every_issue(office, rooms):
    first = office.issue(
        path=enrolled(X="a", Y="b", Z="c"),
        calendar=calendar("2071-06-01", "2071-06-02"),
        rooms=rooms,
        pins="exam,period\nX,0\nY,0\nZ,0",
    )
    assert re.search(r"Issued on \w+day \d+ \w+ \d{4} at", first.printable.read_text())
    assert told(office.issue(pins="exam,period\nX,1")) == {"aX": "moved"}
    assert public_changes(office.issue()) == ["X moved"]
    last = office.issue(path=enrolled(X="a", Y="b"), pins="exam,period\nY,1")
    assert public_changes(last) == ["Y moved", "Z cancelled", "X moved"]
    assert list(table(last.changes).exam) == ["Y", "Z"]
    assert told(last) == {"bY": "moved", "cZ": "cancelled"}
    assert last.printable.read_text().count('"note">moved') == 2
    assert uids(last.calendar)["Cancelled: Z"] == uids(first.calendar)["Z"]


@pytest.mark.parametrize("rooms", ["room,seats\nA,9", None])
def test_an_event_keeps_its_uid_whatever_month_it_moves_to(office, rooms):
    first = uids(office.issue(rooms=rooms).calendar)
    for days in [("2071-05-29", "2071-06-01"), ("2071-07-01",), ("2072-01-04",)]:
        issue = office.issue(calendar=calendar(*days))
        assert uids(issue.calendar) == first
    [own] = Calendar.from_ical(ZipFile(issue.student_calendars).read("a.ics")).events
    assert (own.uid, own.start) == (first["X"], datetime(2072, 1, 4, 9))
    assert uids(office.issue(earlier=None).calendar) != first


@pytest.mark.parametrize("first_day", ["2071-05-31", "2071-06-01"])
def test_an_issue_of_version_1309e9e_is_replanned(office, first_day):
    """Its calendar began on 31 May, a day with no exam, and it had already moved Y."""
    after = office.issue(
        path=enrolled(X="0abcd", Y="ae"),
        calendar=calendar(*dict.fromkeys([first_day, "2071-06-01", "2071-06-02", "2071-06-03"])),
        earlier=RELEASED / "second.csv",
    )
    assert uids(after.calendar) == uids(RELEASED / "second-exams.ics")
    assert told(after) == {"0X": "new"}
    assert public_changes(after) == ["X new room", "Y moved"]


def test_a_timetable_of_version_1309e9e_alone_keeps_its_uids_and_marks(office, tmp_path):
    after = office.issue(
        path=enrolled(X="abcd", Y="ae"),
        calendar=calendar("2071-05-31", "2071-06-01", "2071-06-02", "2071-06-03"),
        earlier=Path(shutil.copy(RELEASED / "second.csv", tmp_path)),
    )
    assert uids(after.calendar) == uids(RELEASED / "second-exams.ics")
    assert public_changes(after) == ["Y moved"]
    assert list(table(after.seats).seat) == list(
        table(RELEASED / "second-students.csv").sort_values(["period", "room", "seat"]).seat
    )


@pytest.mark.parametrize(
    ("closure", "minutes", "extra_pct", "fits"),
    [
        ("start,end\nA,2071-06-01,12:00,18:00", 120, 0, True),
        ("start,end\nA,2071-06-01,12:00,18:00", 121, 0, False),
        ("start,end\nA,2071-06-01,12:00,18:00", 100, 25, False),
        ("start,end\nA,2071-06-01,12:00,18:00", None, 0, False),
        ("start,end\nA,2071-06-01,12:00,", 120, 0, True),
        ("start\nA,2071-06-01,12:00", 150, 0, False),
        ("start,end\nA,2071-06-01,,10:30\nA,2071-06-01,13:00,", 60, 0, False),
    ],
)
def test_check_and_solve_agree_about_a_room_that_closes_at_noon(
    office, tmp_path, closure, minutes, extra_pct, fits
):
    options = office.options(
        calendar=calendar("2071-06-01", starts=("10:00", "14:00")),
        rooms="room,seats\nA,4",
        unavailable=f"room,date,{closure}",
        exams=f"exam,minutes\nX,{minutes}" if minutes else None,
        extra_time=f"student,extra_pct\na,{extra_pct}" if extra_pct else None,
    )
    solution = exams.solve(exams.load(**options), steps=3000, workers=1)
    assert (solution.timetable.feasible, solution.cause is None) == (fits, fits)
    for period, is_valid in enumerate([fits, False]):
        by_hand = {"exam": ["X"], "period": [period], "room": ["A"]}
        assert check_file(timetable=by_hand, **options).feasible == is_valid


def test_a_room_that_closes_at_noon_loses_only_the_exams_that_end_later(office):
    office.issue(
        path=enrolled(X="ab", Y="yz"),
        calendar=calendar("2071-06-01", starts=("10:00",)),
        rooms="room,seats\nA,4",
        exams="exam,minutes\nX,120\nY,180",
    )
    after = office.issue(rooms="room,seats\nA,4\nB,4", unavailable="room,from\nA,12:00")
    assert told(after) == {"yY": "room", "zY": "room"}


def test_an_exam_later_today_is_not_left_in_a_room_that_has_closed(office, monkeypatch):
    class Morning(datetime):
        @classmethod
        def now(cls):
            return cls.combine(date.today(), cls.min.time()) + timedelta(hours=11)

    monkeypatch.setattr(replanning, "datetime", Morning)
    office.issue(calendar=calendar(date.today(), starts=("14:00",)), rooms="room,seats\nA,4")
    with pytest.raises(InputError, match=rf"X is in room A, .*='{date.today()}T11:00"):
        office.issue(rooms="room,seats\nA,4\nB,4", unavailable="room,from\nA,12:00")
    assert set(told(office.issue(replan_from=f"{date.today()}T11:00")).values()) == {"room"}


@pytest.mark.parametrize("seed", range(20))
def test_no_valid_choice_of_rooms_keeps_more_students_in_theirs(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 4, 3).tolist()
    held = [dict(enumerate(rng.multinomial(size, [1 / 3] * 3).tolist())) for size in sizes]
    problem = RoomProblem(
        Enrolments.of((f"{e}-{n}", str(e)) for e, size in enumerate(sizes) for n in range(size)),
        made_up_calendar(1),
        minutes={0: 60, 1: 60, 2: 120},
        rooms=[Room("A", 3), Room("B", 4, closes_after={0: 90}), Room("C", 4)],
        alone=frozenset(rng.choice(3, seed % 2).tolist()),
        most_rooms={0: 2, 1: 1, 2: 3},
        earlier=dict.fromkeys(range(3), 0),
        earlier_rooms=dict(enumerate(held)),
        split_points=5,
        mixed_points=3,
    )

    def splits(size):
        ways = (way for way in product(range(size + 1), repeat=3) if sum(way) == size)
        return [{room: n for room, n in enumerate(way) if n} for way in ways]

    def staying(seatings):
        return sum(min(n, held[e][r]) for e, each in enumerate(seatings) for r, n in each.items())

    valid = [s for s in product(*map(splits, sizes)) if check(problem, [0] * 3, s).feasible]
    kept = keep_rooms(problem, [0] * 3, min(valid, key=staying))
    assert check(problem, [0] * 3, kept).faults == []
    assert staying(kept) == max(map(staying, valid))


@pytest.mark.slow
@pytest.mark.parametrize("make_way", [shutil.copy, shutil.move])
def test_a_replan_under_the_same_name_finds_the_list_left_there(office, heuray, tmp_path, make_way):
    first = office.issue(path=enrolled(X="bcd"))
    before = places(first)
    make_way(first.timetable, tmp_path / "old.csv")
    rules = "--calendar", "calendar.csv", "--rooms", "rooms.csv", "--earlier", "old.csv"
    enrolments = office.options(path=enrolled(X="abcd"))["path"]
    done = heuray(
        "exams", "solve", enrolments, *rules, "--steps", 999, "--out", first.timetable, "--json"
    )
    assert done.json["students_to_tell"] == 1
    assert before.items() < places(first).items()
