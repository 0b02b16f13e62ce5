"""An office's rules on rooms, from its tables to what it publishes, and through replans."""

import html
import re
import shutil
import subprocess

import pytest

from pipelines import exams
from sim.exams import check_file

from .exam_issues import Office, calendar, enrolled, places, table, told

ROOMS = """room,seats,building,kind
Hall,6,Main,
Annex,3,Main,accessible
Lab 1,3,Science,Lab; Accessible
Lab 2,3,Science,lab"""
SEPARATE = "student,extra_pct,separate_room\n"


@pytest.fixture
def office(tmp_path):
    office = Office(tmp_path)
    office.options(rooms=ROOMS, path=enrolled(X="abcd", Y="wxyz"), exams="exam,minutes\nX,60\nY,90")
    return office


def rooms_of(issue, students):
    return {room for (student, _), (room, _) in places(issue).items() if student in students}


def page_rooms(issue):
    rows = re.findall(r'"exam">(\w+)</td><td class="room">([^<]*)', issue.printable.read_text())
    return {exam: html.unescape(rooms) for exam, rooms in rows}


def faults_after_editing(office, issue, old, new):
    edited = issue.timetable.with_stem("edited")
    edited.write_text(issue.timetable.read_text().replace(old, new))
    options = office.options() | {"earlier": None}
    return [fault.message for fault in check_file(timetable=edited, **options).faults]


def test_students_who_need_a_separate_room_share_one_that_is_not_published(office):
    issue = office.issue(extra_time=f"{SEPARATE}a,25,yes\nw,,yes\nb,25,no")
    [own] = rooms_of(issue, "aw")
    assert own not in rooms_of(issue, "bcdxyz")
    rows = table(issue.timetable).query("separate_room == 'yes'")
    assert (list(rows.room), list(rows.students)) == ([own, own], ["1", "1"])
    assert own not in issue.printable.read_text() + issue.calendar.read_text()
    assert "go to the room on your own timetable" in issue.printable.read_text()
    assert "separate room; extra time to 10:15" in issue.report.read_text()
    faults = faults_after_editing(office, issue, ",yes", ",")
    assert "the separate sitting of X has no room" in faults


def test_an_exam_whose_students_all_need_a_separate_room_has_only_that(office):
    issue = office.issue(path=enrolled(X="a", Y="wx"), extra_time=f"{SEPARATE}a,0,yes")
    assert table(issue.timetable).separate_room.tolist() == ["yes", ""]
    assert rooms_of(issue, "a").isdisjoint(rooms_of(issue, "wx"))


@pytest.mark.parametrize(("separate", "with_them"), [("yes", "a"), ("no", "abcd")])
def test_a_student_gets_the_kind_of_room_that_they_need(office, separate, with_them):
    needs = f"student,extra_pct,separate_room,room_kind\na,0,{separate},Accessible"
    rooms = ROOMS.replace("Lab 2,3,Science,lab", "Lab 2,3,Science,accessible")
    issue = office.issue(extra_time=needs, rooms=rooms)
    assert "Hall" not in rooms_of(issue, with_them)


@pytest.mark.parametrize(
    "pins",
    [
        "exam,room\nX,lab",
        "exam,Room type\nX,LAB",
        "exam,building\nX,Science",
        "exam,room\nX,Lab 1; Lab 2",
        "exam,date,venue\nX,2071-06-01,Lab 1\nX,,Lab 2",
    ],
)
def test_an_exam_is_pinned_to_rooms_by_name_kind_or_building(office, pins):
    issue = office.issue(pins=pins)
    assert rooms_of(issue, "abcd") == {"Lab 1", "Lab 2"}
    assert "not checked: pins" not in office.solution.verdict()
    faults = faults_after_editing(office, issue, "Lab 2", "Annex")
    assert "X is pinned elsewhere than room Annex" in faults
    assert "X is split between buildings: Main, Science" in faults


@pytest.mark.parametrize(
    ("pins", "pinned"),
    [
        ("X,lab,", {0: {2, 3}, 2: {2, 3}}),
        ("X,Hall,", {0: {0}}),
        ("X,lab,\nX,Annex,yes", {0: {2, 3}, 2: {1}}),
    ],
)
def test_a_kind_of_room_binds_the_separate_students_too_and_a_name_does_not(office, pins, pinned):
    given = office.options(pins=f"exam,room,separate_room\n{pins}", extra_time=f"{SEPARATE}a,0,y")
    assert exams.load(**given).room_pins == pinned


def test_a_timetable_serves_as_pins_for_its_rooms(office):
    first = office.issue(extra_time=f"{SEPARATE}a,25,yes")
    again = office.issue(pins=first.timetable, earlier=None)
    assert places(again) == places(first)


def test_an_exam_that_no_building_holds_may_be_split_between_them(office, caplog):
    with caplog.at_level("INFO", "heuray"):
        issue = office.issue(path=enrolled(X="abcdefghij", Y="z"))
    assert "no one building can hold 1 exam, such as X" in caplog.text
    assert office.solution.timetable.problem.in_one_building == {1}
    assert len(places(issue)) == 11


@pytest.mark.parametrize("rooms", [ROOMS, None])
@pytest.mark.parametrize(("penalty", "period", "points"), [(0, 2, 0), (1, 2, 2), (50, 1, 0)])
def test_a_disliked_period_is_used_only_if_that_spares_more_points(
    office, rooms, penalty, period, points
):
    rows = f"2071-06-01,9:00,180,\n2071-06-01,14:00,180,0\n2071-06-06,9:00,180,{penalty}"
    office.issue(
        path=enrolled(X="ab", Y="ab"),
        calendar=f"date,start,minutes,penalty\n{rows}",
        rooms=rooms,
        pins="exam,period\nX,0",
    )
    timetable = office.solution.timetable
    assert (timetable.periods[1], timetable.costs.get("disliked_periods", 0)) == (period, points)


def test_invigilators_are_reported_by_period_and_may_be_limited(office):
    days = calendar("2071-06-01", "2071-06-02")
    issue = office.issue(calendar=days, students_per_invigilator=2, pins="exam,period\nX,0\nY,0")
    needed = office.solution.summary()["invigilators"]["2071-06-01 09:00"]
    by_room = table(issue.seats).groupby("room").size()
    assert needed == sum((by_room + 1) // 2) >= 4
    assert f"The busiest period needs {needed} invigilators" in issue.report.read_text()
    office.issue(pins=None, max_invigilators=2)
    assert list(office.solution.summary()["invigilators"].values()) == [2, 2]
    office.issue(replan_from="2071-06-02", students_per_invigilator=4, max_invigilators=1)
    assert "The busiest period to come needs 1 invigilator." in office.solution.verdict()


def test_a_replan_moves_only_the_student_who_now_needs_a_separate_room(office):
    rooms = "room,seats\nA,8\nB,1"
    office.issue(rooms=rooms, exams="exam,minutes,split\nX,60,no\nY,60,no")
    after = office.issue(extra_time=f"{SEPARATE}b,0,yes")
    assert (told(after), len(table(after.changes))) == ({"bX": "room"}, 0)
    assert told(office.issue()) == {}
    back = office.issue(extra_time=None)
    assert (told(back), page_rooms(back)) == ({"bX": "room"}, {"X": "A", "Y": "A"})


@pytest.mark.parametrize("now_separate", "abw")
def test_a_past_exam_keeps_its_seats_whoever_needs_a_separate_room_now(office, now_separate):
    first = office.issue(
        calendar=calendar("2071-06-01", "2071-06-02"),
        pins="exam,period\nX,0\nY,0",
        extra_time=f"{SEPARATE}a,0,yes",
    )
    after = office.issue(extra_time=f"{SEPARATE}{now_separate},0,yes", replan_from="2071-06-02")
    assert (places(after), told(after)) == (places(first), {})


@pytest.mark.parametrize(
    ("rules", "students"),
    [
        ({"rooms": "room,seats,building\nA,4,N\nB,4,S\nC,2,S"}, "abcd"),
        ({"rooms": "room,seats\nA,4\nB,6", "max_invigilators": 1}, "abcd"),
        ({"rooms": "room,seats\nA,4\nB,6", "pins": "exam,room\nX,B"}, "abcd"),
        ({"rooms": "room,seats\nA,4\nB,6"}, ""),
    ],
)
def test_students_keep_their_room_only_as_far_as_the_rules_on_rooms_allow(office, rules, students):
    office.issue(path=enrolled(X="abcd"), rooms="room,seats\nA,4", exams=None)
    after = office.issue(path=enrolled(X="abcde"), **rules)
    assert told(after) == {"eX": "new"} | {f"{student}X": "room" for student in students}


def test_the_page_tells_each_student_their_room_and_gives_no_students_id(office):
    ids = [f"S{number:04}" for number in range(100, 280, 20)]
    issue = office.issue(path=enrolled(X=ids), exams=None)
    assert page_rooms(issue) == {"X": "Hall: ids before S0210\nAnnex: ids from S0210 on"}
    assert (rooms_of(issue, ids[:6]), rooms_of(issue, ids[6:])) == ({"Hall"}, {"Annex"})
    assert not any(name in issue.printable.read_text() for name in ids)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize(("query", "shown", "unfolded"), [("", 20, 0), ("e 07,<b>cafe", 2, 1)])
def test_on_a_phone_the_days_are_folded_until_an_exam_is_looked_for(
    office, tmp_path, query, shown, unfolded
):
    issue = office.issue(
        path=enrolled(**{f"E{number:02}": [number] for number in range(20)}),
        rooms=None,
        exams="exam,title\nE01,<b>Caf\u00e9s",
    )
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
    browser += [f"--user-data-dir={tmp_path / 'profile'}", "--window-size=390,800", "--dump-dom"]
    address = f"{issue.printable.as_uri()}?exam={query}"
    page = subprocess.run([*browser, address], capture_output=True, text=True, check=True).stdout
    assert page.count('<tr><td class="time">') == shown
    assert page.count("<details open") == unfolded
    assert "<b>" not in page
