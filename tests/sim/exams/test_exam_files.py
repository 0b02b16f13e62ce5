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
        ({"pins": "exam,period\n7,3"}, "no period fits the period '3'"),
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
