from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from data import InputError, read_table, write_table
from pipelines import exams
from sim.exams import check_file, load

CALENDAR = (
    "date,start,minutes,seats\n"
    "2027-06-04,09:00,180,1200\n2027-06-04,14:00,90,\n2027-06-14,09:00,180,5\n"
)


@pytest.fixture
def loaded(tmp_path):
    def load_texts(
        enrolments="student,exam\n1,007\n1,7\n1,007\n01,7\n", calendar=CALENDAR, **texts
    ):
        paths = {name: tmp_path / f"{name}.csv" for name in ("enrolments", "calendar", *texts)}
        for path, text in zip(paths.values(), (enrolments, calendar, *texts.values()), strict=True):
            path.write_text(text)
        return load(paths.pop("enrolments"), **paths)

    return load_texts


def test_repeated_enrolments_count_once_and_ids_stay_as_typed(loaded, tmp_path):
    write_table(
        tmp_path / "a.xlsx", {"Student ID": ["1", "1", "1", "01"], "Exam": ["007", 7, "007", "7"]}
    )
    for problem in (loaded(), load(tmp_path / "a.xlsx", periods=3)):
        assert (problem.exams, problem.enrolments.students) == (["007", "7"], ["1", "01"])
        assert problem.enrolments.sizes.tolist() == [1, 2]


@pytest.mark.parametrize(
    "rows",
    [
        "Date;Start;Duration;Capacity\n"
        "4.6.2027;9.00;3:00;1.200\n4.6.2027;14h00;1h30;\n14.6.2027;9;3 h;5",
        "date,start,end,seats\n"
        '6/4/27,9 am,12 pm,"1,200"\n6/4/27,2:00 PM,3:30 PM,\n6/14/27,9am,12:00,5',
        "date,time,minutes,seats\n"
        "4/6/2027,0900,180,1200\n4/6/2027,1400,90 min,\n14/6/2027,09:00:00,180,5",
        "date,start,minutes,seats\n"
        "Fri 4 June 2027,9,180,1200\n4-Jun-27,14,90,\n2027/06/14,9,180,5.0",
    ],
)
def test_calendars_as_people_type_them(loaded, rows):
    assert loaded(calendar=rows).periods == loaded().periods
    assert loaded().periods[1].end == datetime(2027, 6, 4, 15, 30)


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (
            {"calendar": "date,start,minutes,seats\n04/06/2027,9,60,5"},
            "may be 2027-06-04 or 2027-04-06",
        ),
        (
            {"calendar": CALENDAR.replace("2027-06-14", "June 14")},
            "row 4: date 'June 14' is no date",
        ),
        ({"calendar": CALENDAR.replace("14:00", "2:00")}, "row 3: start '2:00' may be am or pm"),
        (
            {"calendar": CALENDAR.replace("14:00", "11:00")},
            "row 3: the period overlaps that of row 2",
        ),
        ({"calendar": CALENDAR.replace(",90,", ",1.5,")}, "looks like hours"),
        ({"calendar": CALENDAR.replace("14:00", "02:00:00")}, "may be am or pm"),
        ({"calendar": CALENDAR.replace("2027-06-14", "2072-06-14")}, "row 4: .* a wrong year"),
        ({"calendar": CALENDAR.replace("2027-06-14", "Tue 14 June 2027")}, "is a Monday"),
        ({"calendar": "date,start,end,minutes,seats\n2027-06-04,9,10,90,5"}, "do not fit"),
        ({"enrolments": "student,exam,Exam 2\n1,A,B"}, "column 'Exam 2'; give each"),
        ({"enrolments": 'student,exam\n1,"A, B"\n2,A'}, "row 2: .* a list of exams"),
        ({"enrolments": "student,exam\n1,A\n2,A\nTotal,2"}, "row 4: delete the row of totals"),
        ({"enrolments": "student,exam\n1,MATH1\n2,math 1"}, "row 3: .* only in case or spaces"),
        ({"enrolments": "student,exam\n1,A\n2,#N/A"}, "row 3: exam '#N/A' is an error"),
        ({"enrolments": "student,exam\n2.02701E+11,A"}, "a rounded number"),
        ({"pins": "exam,Datum,start\n7,04.06.2027,9:00"}, "column 'Datum' has '04.06.2027'"),
        ({"pins": "exam,date,session\n7,2027-06-04,PM"}, "column 'session' has 'PM'"),
        ({"pins": "exam,period,date\n7,0,2027-06-14"}, "both the date .* and the rest"),
        ({"pins": "exam,date\n7,2027-06-05"}, "no period fits the date"),
        ({"forbidden": "exam,date\n7,2072-06-04"}, "no period fits the date"),
        ({"durations": "exam,minutes\n7,60"}, "no duration, such as '007'"),
        ({"pins": "exam,period\n07,1"}, "row 2: unknown exam '07'"),
        ({"pins": "exam,period\n7,3"}, "unknown period '3'"),
        ({"forbidden": "exam,date\n7,"}, "row 2: give a period"),
        ({"earlier": "exam,period\n07,1\n7,0"}, "'07' looks like '007'"),
    ],
)
def test_faults_are_named(loaded, texts, message):
    with pytest.raises(InputError, match=message):
        loaded(**texts)


def test_rules_name_a_period_a_day_or_a_time(loaded):
    problem = loaded(
        pins="exam,date,start\n7,4/6/2027,\n007,4/6/2027,14:00",
        forbidden="exam,period,start\n7,,9:00\n7,1,",
    )
    assert problem.pinned == {1: {0, 1}, 0: {1}}
    assert problem.forbidden == {1: {0, 1, 2}}


def test_a_forbidden_day_need_have_no_periods(loaded):
    assert loaded(forbidden="Exam,Exam date,start\n7,5/6/2027,9:00").forbidden == {1: set()}


def test_a_calendars_own_names_are_used_in_every_file(loaded, tmp_path):
    calendar = "period,date,start,minutes,seats\n1,2027-06-04,9,60,\n2,2027-06-05,9,60,"
    placed = "exam,period\n007,1\n7,2"
    problem = loaded(calendar=calendar, pins=placed, earlier=placed)
    assert (problem.pinned, problem.earlier) == ({0: {0}, 1: {1}}, {0: 0, 1: 1})
    written = exams.save(tmp_path / "out.csv", exams.solve(problem, steps=10)).timetable
    assert read_table(written, ["period"]).text("period") == ["1", "2"]


@pytest.mark.parametrize("dated", [True, False])
def test_a_timetable_whose_periods_and_dates_disagree_is_not_checked(loaded, tmp_path, dated):
    loaded(earlier="exam,period,date,start\n007,0,2027-06-04,09:00\n7,1,2027-06-04,09:00")
    calendar = tmp_path / "calendar.csv" if dated else None
    with pytest.raises(InputError, match="row 3: 2027-06-04 09:00 is period 0, not 1"):
        check_file(tmp_path / "enrolments.csv", tmp_path / "earlier.csv", calendar=calendar)


def test_an_earlier_timetable_goes_by_its_dates_when_the_calendar_has_changed(loaded):
    earlier = (
        "exam,period,date,start\n"
        "007,0,2027-06-03,09:00\n7,1,2027-06-04,09:00\nold,1,2027-06-04,09:00"
    )
    assert loaded(earlier=earlier).earlier == {0: -1, 1: 0}


def test_toronto_files_blank_lines_and_faults(tmp_path):
    students, solution = tmp_path / "a.stu", tmp_path / "a.sol"
    students.write_text("0001 0002\n\n0002\n")
    solution.write_text("1 0\n0002\t2\n")
    assert check_file(students, solution).cost == 8 / 2
    solution.write_text("1 0\n")
    with pytest.raises(InputError, match="no period, such as '0002'"):
        check_file(students, solution)
    (tmp_path / "a.crs").write_text("0001 1\n0002 3\n")
    with pytest.raises(InputError, match=r"row 2: a\.stu has only 2 .* cut off"):
        load(students, periods=3)


@given(st.tuples(*[st.text("0129 \n\t-x²", max_size=20)] * 3))
def test_any_toronto_files_are_checked_or_refused(tmp_path_factory, texts):
    paths = [tmp_path_factory.getbasetemp() / f"any.{kind}" for kind in ("stu", "sol", "crs")]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    try:
        assert check_file(*paths[:2]).cost >= 0
    except InputError as error:
        assert "any." in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "student_id,student,exam\n101,Wei Li,A\n102,Wei Li,A\n102,Wei Li,B",
        "student,exam_code,exam\n101,A,Paper 1\n102,A,Paper 1\n102,B,Paper 1",
        "Student ID,Module Code,Module Title\n101,A,Algebra\n102,A,Algebra\n102,B,Optics",
        "id,studentNumber,course_id\n1,101,A\n2,102,A\n3,102,B",
        "Roll No,Course Code\n101,A\n102,A\n102,B",
        "Candidate Number,Paper Code,Paper Title\n101,A,Art\n102,A,Art\n102,B,Botany",
        "student_id,candidate_no,exam\n101,1,A\n102,2,A\n102,1,B",
        "student_id,course_code,section_id,min_grade\n101,A,1,4\n102,A,2,4\n102,B,3,4",
        "student,exam\n101,A\n102\u200b,A\n\ufeff102,B",
    ],
)
def test_ids_tell_students_and_exams_apart(loaded, text):
    enrolments = loaded(text).enrolments
    assert (enrolments.students, enrolments.exams) == (["101", "102"], ["A", "B"])
    assert enrolments.by_student == [[0], [0, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f'student,exam\n1,A\n1,B\n2,"A{mark}C"\n3,C', "a list of exams") for mark in ";,/ \n"),
        ('student,exam\n"s1, s2",A\ns3,B\ns3,A', "a list of students"),
        ("Matric No,student,exam\n1,Li,A\n2,Li,A", "'student': 'Matric No'"),
        ("student,code,exam\n1,B1,Paper\n1,C1,Paper\n2,B1,Paper", "'exam': 'code'"),
        ("student,Course Code,Module Code\n1,BSc,A\n2,BA,A", "2 columns may be exam"),
        ("student,course_code,paper_code\n1,A,A1\n1,A,A2\n2,A,A1", "'exam': 'paper_code'"),
        ("student,exam,\n1,A,B\n2,A,", "row 2: more cells"),
        ("student,exam\ns1,E5\nS1,E5.\ns3,E6\ns4,E6.", "'S1' .* 'E5.' .* row 5: exam 'E6.'"),
        ("student,exam,Exam length\n1,A,90", "'minutes': 'Exam length'"),
        ("student,exam,minutes\n1,A,90\n1,B,", "no duration, such as 'B'"),
        ("who,what\n1,A", "'student': 'TITLE'"),
    ],
)
def test_enrolments_with_two_readings_are_refused(loaded, text, message):
    with pytest.raises(InputError, match=message):
        loaded(text)


def test_a_title_or_a_name_may_hold_a_comma(loaded):
    text = 'student,exam\n"Li, Wei","Law, Ethics"\n"Li, Wei",Art\n"Li, Bo",Art'
    assert loaded(text).exams == ["Art", "Law, Ethics"]


def test_the_enrolments_minutes_are_the_durations(loaded, tmp_path):
    assert loaded("student,exam,Duration\n1,A,2h\n2,A,150\n2,B,60").minutes == {0: 150, 1: 60}
    paths = tmp_path / "enrolments.csv", tmp_path / "calendar.csv"
    assert load(paths[0], calendar=paths[1], columns={"minutes": ""}).minutes == {}


def test_titles_reach_the_output_and_the_verdict_says_what_was_checked(loaded, tmp_path):
    solution = exams.solve(loaded("student,course,course_name\n1,M10,Algebra"), steps=10)
    for written in exams.save(tmp_path / "out.csv", solution)[:2]:
        assert read_table(written, ["title"]).text("title") == ["Algebra"]
    assert "Checked: clashes, seats. Not given, so not checked: durations" in (
        solution.timetable.verdict()
    )


def test_a_timetable_is_not_written_without_its_other_files(loaded, tmp_path):
    (tmp_path / "out-report.html").mkdir()
    with pytest.raises((InputError, OSError)):
        exams.save(tmp_path / "out.csv", exams.solve(loaded(), steps=10))
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    "text",
    [
        "date,start_time,end_time\n2027-06-01,19:00,21:00",
        "date,start,seats\n2027-06-01,07:00 PM to 09:00 PM,",
        "date,time\n2027-06-01,19:00\u201321:00",
        "date,time\n2027-06-01,7-9pm",
    ],
)
def test_a_calendar_may_have_no_seats_and_a_range_of_times(loaded, text):
    [period] = loaded(calendar=text).periods
    assert (period.start.hour, period.minutes, period.seats) == (19, 120, float("inf"))


def test_a_calendars_numbers_under_another_title_may_be_its_seats(loaded):
    with pytest.raises(InputError, match="'seats': 'desks'"):
        loaded(calendar="date,start,minutes,desks\n2027-06-01,9,60,40")


@pytest.mark.parametrize("title", ["slot_number", "week", "invigilators"])
def test_a_calendars_other_numbers_are_left_out(loaded, title):
    [period] = loaded(calendar=f"date,start,minutes,{title}\n2027-06-01,9,60,1").periods
    assert period.seats == float("inf")


@pytest.mark.parametrize(
    "text",
    [
        "Room No.,Exam Capacity,Block\n11,50,North\n12,20,North",
        "room,No. of seats\n11,50\n12,20",
        "room,Capacity (exams)\n11,50\n12,20",
        "room,seats,capacity\n11,50,50\n12,20,20",
        "room,capacity,available\n11,50,TRUE\n12,20,TRUE",
        "room,seats,closed\n11,50,\n12,20,no",
        "room,seats,Projector available,Wheelchair seats\n11,50,no,2\n12,20,yes,0",
        "room,seats,\n11,50,\n12,20,by the stairs",
        "room,seats,,,\n11,50,,spacing,2\n12,20,,,\n,,,checked,",
    ],
)
def test_rooms_as_offices_list_them(loaded, text):
    rooms = [(room.name, room.seats, room.closed) for room in loaded(rooms=text).rooms]
    assert rooms == [("11", 50, set()), ("12", 20, set())]


@pytest.mark.parametrize("cells", ["available,yes,FALSE", "Closed?,,Y"])
def test_a_room_that_is_not_available_is_closed_in_every_period(loaded, cells):
    rooms = "room,seats,{}\nA,50,{}\nB,20,{}".format(*cells.split(","))
    problem = loaded(rooms=rooms, unavailable="room,period\nA,1")
    assert [room.closed for room in problem.rooms] == [{1}, {0, 1, 2}]


@pytest.mark.parametrize(
    ("text", "message", "columns"),
    [
        ("room,capacity,Exam capacity\nA,90,50", "seats too", {"seats": "Exam capacity"}),
        ("room,seats,available\nA,50,mornings", "'available': ''", {"available": ""}),
        ("room,seats,Closed on\nA,50,4 June", "'available': ''", {"available": ""}),
        ("room,seats,Monday available\nA,50,no", "'available': ''", {"available": ""}),
        ("room,seats,available\nA,50,\nB,9,yes", "available is empty", {"available": ""}),
    ],
)
def test_rooms_with_two_readings_have_a_way_out(loaded, tmp_path, text, message, columns):
    with pytest.raises(InputError, match=message):
        loaded(rooms=text)
    paths = tmp_path / "enrolments.csv", tmp_path / "rooms.csv"
    assert load(paths[0], rooms=paths[1], periods=3, columns=columns).rooms[0].seats == 50
