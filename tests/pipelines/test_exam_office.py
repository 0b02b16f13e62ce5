"""An exams office, from its tables to what it publishes."""

from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from icalendar import Calendar

from data import InputError
from pipelines import exams
from pipelines.exams.office_report import why_invalid
from pipelines.exams.settings import ExamSettings
from sim.exams import check_file
from sim.exams.generator import University
from sim.exams.office_generator import write_office

FILES = Path(__file__).parents[2] / "examples/files"
TABLES = "calendar", "rooms", "unavailable", "exams", "links", "extra-time"
EXAMPLE = {name.replace("-", "_"): FILES / f"{name}.csv" for name in TABLES}


def calendar_from(first, days=3, starts=("09:00", "13:00", "17:00")):
    rows = (f"{first + timedelta(day)},{start},180" for day in range(days) for start in starts)
    return "\n".join(["date,start,minutes", *rows])


USUAL = {
    "enrolments": "student,exam\n01,A\n01,B\n01,C\n02,A\n03,A\n04,D",
    "calendar": calendar_from(date(2071, 6, 1)),
    "rooms": "room,seats\nHall,2\nLab,2",
    "exams": "exam,minutes\nA,120\nB,60\nC,60\nD,60",
}


@pytest.fixture
def options(tmp_path):
    def written(**given):
        found = {key: value for key, value in (USUAL | given).items() if value is not None}
        for key in [key for key, value in found.items() if "\n" in str(value)]:
            (path := tmp_path / f"{key}.csv").write_text(found[key])
            found[key] = path
        return {"path": found.pop("enrolments"), **found}

    return written


def solved(options, steps=20_000):
    return exams.solve(exams.load(**options), steps=steps, workers=1)


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_a_rooms_unavailable_times_close_the_periods_that_they_overlap(options):
    rows = "Hall,2071-06-01,11:30,13:00\nHall,2071-06-03,,\nLab,,17:00,\nLab,2071-06-20,,"
    rooms = exams.load(**options(unavailable=f"Venue,Date,Start time,End time\n{rows}")).rooms
    assert [room.closed for room in rooms] == [{6, 7, 8}, {2, 5, 8}]
    assert [room.closes_after for room in rooms] == [{0: 150}, {}]


@pytest.mark.parametrize(
    ("columns", "cells", "closed"),
    [
        ("start", "13:00", {1}),
        ("start", "12:30", {1, 2}),
        ("from", "13:00", {1, 2}),
        ("start,end", "13:00,", {1, 2}),
    ],
)
def test_a_closure_with_no_end_lasts_all_day_unless_it_names_a_period(
    options, columns, cells, closed
):
    given = options(unavailable=f"room,date,{columns}\nHall,2071-06-01,{cells}")
    assert exams.load(**given).rooms[0].closed == closed


@pytest.mark.parametrize(
    ("columns", "cells", "periods"),
    [
        ("date,start,end", "2071-06-01,09:00,17:00", {0, 1}),
        ("date,from,until", "2071-06-02,11:00,17:30", {3, 4, 5}),
        ("date,time", "2071-06-01,9:00-17:00", {0, 1}),
        ("date,start,end", "2071-06-01,13:00,", {1, 2}),
        ("date,from", "2071-06-01,13:00", {1, 2}),
        ("date,start", "2071-06-01,13:00", {1}),
        ("end", "12:00", {0, 3, 6}),
        ("period,until", "4,18:00", {4, 5}),
        ("date,start,end", "2071-06-01,13:00,00:00", {1, 2}),
        ("date,time", "2071-06-01,13:00-24:00", {1, 2}),
        ("date,start,duration", "2071-06-01,09:00,5h", {0, 1}),
        ("date,start,duration", "2071-06-01,09:00,240", {0}),
        ("period,minutes", "4,660", {4, 5}),
        ("date", "2071-06-02 to 2071-06-03", {3, 4, 5, 6, 7, 8}),
        ("dates", "01/06/2071-02/06/2071", {0, 1, 2, 3, 4, 5}),
        ("date", "2\u20133 June 2071", {3, 4, 5, 6, 7, 8}),
        ("date", "2071-05-01..2071-06-01", {0, 1, 2}),
        ("date", "Tue 2nd - Wed 3rd June 2071", {3, 4, 5, 6, 7, 8}),
        ("date", "June 2-3 2071", {3, 4, 5, 6, 7, 8}),
        ("date", "30 May - 1 June 2071", {0, 1, 2}),
        ("date,start,end", "2071-06-02,00:00,00:00", {3, 4, 5}),
        ("from,until", "2071-06-02,2071-06-03", {3, 4, 5, 6, 7, 8}),
        ("date,until", "2071-06-02,2071-06-02", {3, 4, 5}),
        ("first day,last day", "2.6.2071,30.6.2071", {3, 4, 5, 6, 7, 8}),
        ("date,start,end", "2071-06-01 - 2071-06-02,13:00,16:00", {1, 4}),
        ("date,start", "2071-06-01 - 2071-06-02,13:00", {1, 4}),
        ("start date,start,end date,end", "2071-06-01,17:00,2071-06-02,12:00", {2, 3}),
        ("from,to", "2071-06-01 13:00,2071-06-02 16:00", {1, 2, 3, 4}),
        ("period,date,start,end", "3,2071-06-02,09:00,11:00", {3}),
    ],
)
def test_a_span_forbids_the_periods_in_which_it_would_close_a_room(
    options, columns, cells, periods
):
    given = options(
        forbidden=f"exam,{columns}\nA,{cells}", unavailable=f"room,{columns}\nHall,{cells}"
    )
    problem = exams.load(**given)
    assert problem.forbidden == {0: periods}
    assert {*problem.rooms[0].closed, *problem.rooms[0].closes_after} == periods


@pytest.mark.parametrize(
    ("columns", "cells", "periods"),
    [
        ("date,start,end", "2071-06-01,09:00,15:00", {0, 1}),
        ("date,start,end", "2071-06-01,09:00,14:59", {0}),
        ("date,start,end", "2071-06-01,09:00,10:00", {0}),
        ("date,start,end", "2071-06-01,10:00,20:00", {1, 2}),
        ("date,start,end", "2071-06-01,13:00,", {1}),
        ("date,from", "2071-06-01,13:00", {1, 2}),
        ("period,until", "3,17:00", {3, 4}),
        ("date,start,duration", "2071-06-01,09:00,6h", {0, 1}),
        ("date,duration", "2071-06-01,120", {0, 1, 2}),
        ("date", "2-3 June 2071", {3, 4, 5, 6, 7, 8}),
        ("date,start", "2-3 June 2071,09:00", {3, 6}),
        ("date,start,end", "2071-06-01,17:00,12 am", {2}),
        ("period,date,start,end,calendar_id", "1,2071-06-01,13:00,15:00,heuray 2071-06", {1}),
    ],
)
def test_a_span_pins_a_two_hour_exam_within_it(options, columns, cells, periods):
    assert exams.load(**options(pins=f"exam,{columns}\nA,{cells}")).pinned == {0: periods}


def test_exams_links_and_extra_time_are_read_as_people_type_them(options):
    problem = exams.load(
        **options(
            exams="Module,Title,Duration,Sharing,Split\nA,Art,2h,No,\nB,,60,,no\nC,,60,Y,\n"
            "D,,1:00,,\nE,,60,no,",
            links="Module,Rule,Other module\nA,After,B\nC,before,D\nB,together,D\nA,apart,D",
            extra_time="Student ID,Extra time\n02,25%\n77,50%",
            max_exams="2 in 3",
        )
    )
    assert (problem.alone, problem.most_rooms) == ({0}, {0: 2, 1: 1, 2: 2, 3: 2})
    assert (problem.in_order, problem.together) == ([(2, 3), (1, 0)], [(1, 3)])
    assert problem.needed_minutes == {0: 150, 1: 60, 2: 60, 3: 60}
    assert (problem.enrolments.titles, problem.limits) == ({"A": "Art"}, [(2, 3, None)])
    assert exams.load(**options(extra_time="student,extra_pct\n02,0.25")).extra_time == {1: 0.25}


@pytest.mark.parametrize(
    ("table", "plain", "extra"),
    [
        ("pins", "exam,date\nA,2071-06-01", "requested\n2071-03-04 10:32"),
        ("pins", "exam,date\nA,2071-06-01", "marks due\n2071-06-20"),
        ("pins", "exam,start\nA,09:00", "requested\n14 March 2071"),
        ("forbidden", "exam,date\nA,01/06/2071", "requested\n12/04/2071"),
        ("forbidden", "exam,date\nA,2071-06-01", "note\nsee the email of 12/05 at 10:30"),
        ("unavailable", "room,date\nHall,2071-06-01", "booking\n2071-0042"),
        ("unavailable", "room,period\nHall,1", "updated\n2071-05-30"),
        ("unavailable", "room,date,start,end\nHall,2071-06-01,9:00,12:00", "keys at\n08:30"),
        ("extra_time", "student,extra_pct\n01,25", "Exam arrangements\nlaptop"),
        ("extra_time", "student,extra_pct\n01,25", "Exams\nAll"),
        ("extra_time", "student,extra_pct\n01,25", "Module code\nA; B; C"),
    ],
)
def test_an_extra_column_that_is_no_part_of_a_rule_is_ignored(options, table, plain, extra):
    def rules(text):
        problem = exams.load(**options(**{table: text}))
        return problem.pinned, problem.forbidden, problem.rooms, problem.extra_time

    widened = "\n".join(map(",".join, zip(plain.split("\n"), extra.split("\n"), strict=True)))
    assert rules(widened) == rules(plain) != rules(None)


def test_extra_time_may_have_a_row_for_each_exam(options):
    rows = "student,module,extra_pct\n01,A,25\n01,B,25\n01,C,25\n04,D,50"
    assert exams.load(**options(extra_time=rows)).extra_time == {0: 0.25, 3: 0.5}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rooms": "room,seats\nHall,2\nhall,3"}, "row 3: .* only in case"),
        ({"rooms": "room,capacity,exam capacity\nHall,9,3"}, "may be the seats too"),
        ({"rooms": "room,seats,unavailable\nHall,9,Friday"}, "give those times as `unavailable`"),
        ({"rooms": "room,seats\nHall,2\nLab,2\nTotal,4"}, "row of totals"),
        ({"unavailable": "room,date\nHal,2071-06-01"}, "unknown room 'Hal'"),
        ({"unavailable": "room,date\nHall,2017-06-01"}, "a wrong year"),
        ({"unavailable": "room,date,until\nHall,2071-06-02,2071-06-01"}, "ends before it starts"),
        ({"unavailable": "room,date,end date\nHall,,2071-06-01"}, "has no first date"),
        ({"unavailable": "room,date\nHall,2071-06-01 to Friday"}, "write the range"),
        ({"unavailable": "room,date\nHall,2071-06-01 - 03"}, "write the range"),
        ({"unavailable": "room,from,until\nHall,2071-06-01,"}, "give the last day"),
        ({"unavailable": "room,period,date\nHall,0,1-2 June 2071"}, "either a period or a range"),
        ({"unavailable": "room,date,duration\nHall,2071-06-01,90"}, "duration '90' has no start"),
        ({"unavailable": "room,start,duration\nHall,20:00,5h"}, "runs past midnight"),
        ({"unavailable": "room,start,end,minutes\nHall,9:00,10:00,90"}, "does not fit the start"),
        ({"pins": "exam,date\nA,1-3 July 2071"}, "no period lies from 2071-07-01 to 2071-07-03"),
        ({"pins": "exam,room\nA,Hal"}, "row 2: unknown room 'Hal'; did you mean 'hall'"),
        ({"pins": "exam,room type\nA,lab"}, "unknown room_kind 'lab'; `rooms` gives none"),
        ({"pins": "exam,room\nA,Hall", "rooms": None}, "a pin to a room needs `rooms`"),
        ({"pins": "exam,date,room\nA,,"}, "or a room"),
        ({"extra_time": "student,extra_pct,separate_room\n01,25,maybe"}, "unknown separate_room"),
        ({"extra_time": "student,extra_pct,separate_room\n01,,no"}, "extra_pct is empty"),
        ({"extra_time": "student,extra_pct,room_kind\n01,0,flat"}, "no room is of the kind 'flat'"),
        ({"rooms": "room,seats,building\nHall,2,Main\nLab,2,main"}, "only in case"),
        ({"calendar": "date,start,minutes,penalty\n2071-06-01,9:00,180,-1"}, "-1 is negative"),
        ({"max_invigilators": 3, "rooms": None}, "`max_invigilators` needs `rooms`"),
        ({"unavailable": "room,date,back\nHall,2071-06-01,2071-06-02"}, "column 'back'"),
        ({"unavailable": "room,date,session\nHall,2071-06-01,PM"}, "column 'session'"),
        ({"unavailable": "room,date,start,ends at\nHall,2071-06-01,9:30,11:00"}, "'ends at'"),
        ({"unavailable": "room,start,end,Datum\nHall,9:00,11:00,02.06.2071"}, "column 'Datum'"),
        ({"unavailable": "room,date,back\nHall,2071-06-01,03/06"}, "column 'back'"),
        ({"forbidden": "exam,date,back\nA,1/6/2071,3/6/2071"}, "column 'back'"),
        ({"forbidden": "exam,date,start,back\nA,1/6/2071,9:00,3/6/2071"}, "'back'"),
        ({"forbidden": "exam,date,start,ends at\nA,2071-06-01,9:00,17:00"}, "'ends at'"),
        ({"forbidden": "exam,date,start,end\nA,2071-06-01,13:00,9:00"}, "does not end after"),
        ({"forbidden": "exam,date,start,end\nA,2072-06-01,9:00,17:00"}, "no period fits the date"),
        ({"forbidden": "exam,period,until\nA,0,8"}, "may be a period or an hour"),
        ({"pins": "exam,date,start,end\nA,2071-06-01,10:00,14:00"}, "no period puts A within"),
        ({"pins": "exam,date,start,session\nA,2071-06-01,,PM"}, "column 'session'"),
        ({"pins": "exam,date,slot\nA,2071-06-01,\nB,2071-06-02,9:00"}, "row 3: column 'slot'"),
        ({"extra_time": "student,module,extra_pct\n01,A,25\n01,B,25"}, "'01' also sits C"),
        ({"extra_time": "student,exam,extra_pct\n01,A;B,25\n01,C,50"}, "two different"),
        ({"unavailable": "room,period,start\nHall,0,12:30"}, "does not fit the rest"),
        ({"unavailable": "room,date\nHall,2071-06-01", "rooms": None}, "needs `rooms`"),
        ({"exams": "exam,minutes,alone\nA,60,maybe"}, "row 2: unknown alone 'maybe'"),
        ({"exams": "exam,alone\na,yes\nB,no"}, "'a' looks like 'A'"),
        ({"links": "exam,rule,other\nA,befor,B"}, "unknown rule 'befor'"),
        ({"extra_time": "student,extra_pct\n1,25\n02,25"}, "'1' looks like '01'"),
        ({"extra_time": "student,extra_pct\n01,1.25"}, "is no percentage"),
        ({"extra_time": "student,Extra time\n01,30"}, "minutes or percentages"),
        ({"max_exams": ["3"]}, "EXAMS/DAYS"),
        ({"replan_from": "1/6/2071"}, "'1/6/2071' is not YYYY-MM-DD"),
        ({"earlier": "exam,period,room\nA,0,Hall\nA,1,Lab"}, "row 3: .* already in row 2"),
        ({"earlier": "exam,period,room\nA,0,Hall\nA,0,Lab"}, "give the students in each"),
        (
            {"earlier": "exam,date,start\nA,2071-05-29,9:00\nB,2071-06-02,9:00"}
            | {"replan_from": date(2071, 6, 1)},
            "A was in 2071-05-29 09:00, before the replanning date, and that period is gone",
        ),
    ],
)
def test_faults_in_an_offices_tables_are_named(options, given, message):
    with pytest.raises(InputError, match=message):
        exams.load(**options(**given))


def test_what_is_published_agrees_and_is_checked_again_from_its_file(options, tmp_path):
    given = options(extra_time="student,extra_pct\n01,25", pins="exam,period\nA,0")
    outputs = exams.save(tmp_path / "june.csv", solved(given))
    rows = table(outputs.timetable).query("exam == 'A'")
    assert (sorted(rows.room), sorted(rows.students)) == (["Hall", "Lab"], ["1", "2"])
    assert set(rows.end) == {"11:00"}
    assert check_file(timetable=outputs.timetable, **given).feasible
    seats = table(outputs.seats)
    assert len(seats) == len(seats.drop_duplicates(["period", "room", "seat"])) == 6
    of_a = seats.query("exam == 'A'").set_index("student")
    assert of_a.end.to_dict() == {"01": "11:30", "02": "11:00", "03": "11:00"}
    assert Counter(of_a.room) == dict(zip(rows.room, map(int, rows.students), strict=True))
    page = outputs.printable.read_text()
    assert all(
        words in page for words in ["Monday 1 June 2071", of_a.room["02"], "09:00\u201311:00"]
    )
    assert "extra time to 11:30" in outputs.report.read_text()
    assert "11:30" not in page
    assert len(Calendar.from_ical(outputs.calendar.read_bytes()).events) == 4
    own = Calendar.from_ical(ZipFile(outputs.student_calendars).read("01.ics")).events
    assert (len(own), own[0].end) == (3, datetime(2071, 6, 1, 11, 30))
    assert own[0]["location"] == of_a.room["01"]


@pytest.mark.parametrize("rooms", [USUAL["rooms"], None])
def test_a_replan_leaves_the_past_alone_and_crowds_no_day(options, tmp_path, rooms):
    """C must leave its day. To move it alone, only the past or the day of A and B would do."""
    day = [date.today() + timedelta(days) for days in range(-1, 4)]
    earlier = (
        "exam,date,start,room,students\n"
        f"D,{day[0]},09:00,Lab,1\nA,{day[2]},09:00,Hall,2\nA,{day[2]},09:00,Lab,1\n"
        f"B,{day[2]},13:00,Lab,1\nC,{day[4]},09:00,Lab,1"
    )
    given = options(
        calendar=calendar_from(day[0], 5),
        rooms=rooms,
        earlier=earlier,
        forbidden=f"exam,date\nC,{day[3]}\nC,{day[4]}",
    )
    solution = solved(given)
    timetable = solution.timetable
    assert timetable.feasible
    assert (timetable.periods[3], min(timetable.periods[:3])) == (0, 6)
    assert (timetable.affected["three_in_a_day"], len(timetable.moved)) == (0, 2)
    changes = table(exams.save(tmp_path / "new.csv", solution).changes).set_index("exam")
    assert (len(changes), changes["from"]["C"]) == (2, f"{day[4]} 09:00")
    (tmp_path / "wrong.csv").write_text(earlier.replace(str(day[4]), str(day[1])))
    [fault] = check_file(timetable=tmp_path / "wrong.csv", **given).faults
    assert "C has moved to before the replanning date" in fault.message


def test_a_replan_changes_a_room_before_a_time_and_takes_the_past_as_it_was(options, tmp_path):
    given = options(
        earlier="exam,period,room\nA,0,Hall\nB,0,Hall\nC,4,Hall\nD,8,Hall",
        unavailable="room,date\nHall,2071-06-01\nHall,2071-06-02",
        replan_from="2071-06-02",
    )
    solution = solved(given)
    assert (solution.timetable.feasible, solution.timetable.moved) == (True, [])
    [row] = table(exams.save(tmp_path / "new.csv", solution).changes).itertuples()
    assert (row.exam, row.change, row.from_rooms, row.to_rooms) == ("C", "room", "Hall", "Lab")


def test_three_in_a_day_are_counted_where_they_cannot_be_avoided(options):
    given = options(calendar=calendar_from(date(2071, 6, 1), 1), rooms=None)
    assert solved(given).summary()["students_affected"]["three_in_a_day"] == 1
    assert "the limit of 2 in 1 day" in solved(given | {"max_exams": "2/1"}).cause


def test_with_no_proof_the_kind_of_rule_in_the_way_is_named(options):
    solution = solved(
        options(
            enrolments="student,exam\n1,A\n2,B\n3,C\n4,D",
            links="exam,rule,other\nA,together,B\nB,together,C\nC,before,D",
            exams="exam,alone\nA,yes\nB,yes",
        )
    )
    assert "without the exams that are together, or without" in why_invalid(solution)
    assert "the exams that need a room alone" in solution.obstacles
    assert "the order of exams" not in solution.obstacles


def test_a_made_up_office_with_every_rule_gets_a_valid_timetable(tmp_path):
    given = write_office(tmp_path, 0, University(80, 1200, 30, 4)) | {
        "large_from": 100,
        "max_invigilators": 12,
    }
    timetable = solved({"path": tmp_path / "enrolments.csv", **given}, 200_000).timetable
    assert (timetable.faults, timetable.affected["three_in_a_day"]) == ([], 0)
    assert all(timetable.rules.values())
    assert len(timetable.rules) == 18
    assert timetable.problem.large
    assert not any(timetable.periods[e] in timetable.problem.late for e in timetable.problem.large)


def test_a_config_takes_an_offices_tables(study):
    settings = ExamSettings(
        instances=[str(FILES / "enrolments.csv")], trials=1, steps=500, **EXAMPLE
    )
    problem = settings.problems(0)["enrolments"]
    assert len(problem.rooms) == 3
    assert study("exams", settings).results.to_frame().feasible.all()
    with pytest.raises(InputError, match="knows nothing of rooms"):
        exams.solve(problem, "rl1-gd")


def test_an_offices_own_words_for_lengths_and_spans_of_time(options):
    given = options(
        exams="Module,Duration (mins)\nA,120\nB,60\nC,60\nD,60",
        calendar="Date,From,To\n2071-06-01,9:00,12:00\n2071-06-01,13:00,15:00",
        unavailable="Room,Date,From,Until\nHall,2071-06-01,12:30,14:00",
    )
    problem = exams.load(**given)
    assert (problem.minutes[0], problem.periods[1].minutes) == (120, 120)
    assert problem.rooms[0].closed == {1}


def test_a_replan_tells_of_students_who_enrolled_after_their_exam(options, caplog):
    given = options(
        earlier="exam,period,room,students\nA,0,Hall,2\nB,3,Hall,1\nC,4,Hall,1\nD,8,Hall,1",
        pins="exam,period\nA,0",
        replan_from="2071-06-02",
    )
    with caplog.at_level("INFO", "heuray"):
        solution = solved(given)
    assert "since enrolled in 1 past exam, such as A" in caplog.text
    assert "Not given for the days to come, so not checked: pins" in solution.verdict()
