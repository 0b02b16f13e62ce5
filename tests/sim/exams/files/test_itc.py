import pytest

from data import InputError
from pipelines.exams import solve
from rl.search import Budget, HyperHeuristic, Searcher
from sim.exams import check, check_file, load
from sim.exams.engine.rooms.search import RoomSearch

PUBLISHED = {1: 6207, 2: 535, 3: 13459, 4: 15649, 6: 26730, 8: 8716, 10: 14338, 11: 42616}
SMALL = """[Exams:4]
60, 1, 2
90, 2, 3
60, 4
120
[Periods:3]
15:04:2005, 09:30:00, 120, 0
15:04:2005, 14:00:00, 120, 3
18:04:2005, 09:30:00, 90, 0
[Rooms:2]
3, 0
2, 40
[PeriodHardConstraints]
1, AFTER, 0
2, EXAM_COINCIDENCE, 1
[RoomHardConstraints]
0, ROOM_EXCLUSIVE
[InstitutionalWeightings]
TWOINAROW, 7
TWOINADAY, 5
PERIODSPREAD, 1
NONMIXEDDURATIONS,10
FRONTLOAD,2,1,5
"""


@pytest.fixture
def written(tmp_path):
    def write(text=SMALL, name="small.exam"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("number", PUBLISHED)
def test_published_solutions_have_their_costs(public_data, number):
    folder, name = public_data / "itc2007", f"exam_comp_set{number}.exam"
    timetable = check_file(folder / name, folder / f"solutions/{name}.sol")
    assert (timetable.feasible, timetable.cost) == (True, PUBLISHED[number])


@pytest.mark.parametrize("text", [SMALL, "\ufeff" + SMALL.replace("\n", " ,\r\n\r\n").lower()])
def test_each_part_of_the_cost(written, text):
    timetable = check_file(written(text), written("0, 0\n1, 0\n1, 0\n0, 1\n", "small.sln"))
    assert timetable.feasible
    assert timetable.costs == {"spacing": 7 + 1, "periods": 6, "rooms": 40, "mixed_lengths": 10}


def test_the_commands_write_a_solution_that_checks_at_the_least_cost(heuray, written, tmp_path):
    heuray("exams", "solve", written(), "--steps", 100_000, "--workers", 1, "--out", "out.sln")
    assert [path.name for path in tmp_path.glob("out*")] == ["out.sln"]
    assert heuray("exams", "check", written(), "out.sln", "--json").json["cost"] == 5 + 10 + 3


def test_exams_that_share_a_student_need_not_coincide(written):
    assert load(written(SMALL.replace("1, AFTER", "1, EXAM_COINCIDENCE"))).together == [(1, 2)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("60, 4\n", "", r"row 1: \[Exams:4\] is followed by 3 rows"),
        ("60, 4", "60, four", "row 4: student 'four'"),
        ("18:04", "18:13", "row 9: .* is not dd:mm:yyyy"),
        ("2, 40", "2", "row 12: a row here must be: seats, penalty"),
        ("AFTER, 0", "AFTER, 4", "row 14: exam '4' is not a whole number from 0 to 3"),
        ("AFTER", "BEFORE", "row 14: the rule must be one of"),
        ("FRONTLOAD,2,1,5", "", "no weighting FRONTLOAD"),
        ("[Exams:4]", "student,exam", "starts with a heading"),
    ],
)
def test_a_faulty_file_is_refused_with_its_row(written, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load(written(SMALL.replace(old, new)))


def test_an_exam_larger_than_any_room_is_solved_once_it_is_split_as_advised(written):
    large = SMALL.replace("60, 4\n", "60, 4, 5, 6, 7\n").replace("2, EXAM_COINCIDENCE, 1\n", "")
    cause = solve(load(written(large)), steps=1000, workers=1).cause
    assert "the largest room seats 3, which is too few for 1 exam of up to 4 students" in cause
    assert "add '4, EXAM_COINCIDENCE, 2'" in cause
    split = large.replace("Exams:4", "Exams:5").replace(", 6, 7\n120\n", "\n120\n60, 6, 7\n")
    split = split.replace("1, AFTER", "4, EXAM_COINCIDENCE, 2\n1, AFTER")
    assert solve(load(written(split)), steps=10_000, workers=1).timetable.feasible


def test_a_short_solution_and_further_rules_are_refused(written):
    with pytest.raises(InputError, match="1 rows for 4 exams"):
        check_file(written(), written("0, 0\n", "small.sln"))
    with pytest.raises(InputError, match="`periods` does not go with it"):
        load(written(), periods=3)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "winners"), [(1, 4370), (4, 18141), (11, 34129)])
def test_a_short_search_beats_the_competitions_winner(public_data, number, winners):
    problem = load(public_data / f"itc2007/exam_comp_set{number}.exam")
    timetable = solve(problem, steps=15_000_000, workers=1).timetable
    assert timetable.feasible
    assert timetable.cost < winners


@pytest.mark.slow
def test_purdue_gets_a_valid_timetable(public_data):
    problem = load(public_data / "itc2007/purdue-fal08.exam")
    search = RoomSearch(problem)
    searcher = Searcher(
        search, HyperHeuristic(), HyperHeuristic().acceptance_rule(), Budget(steps=10**9), 0
    )
    searcher.run_until(1, stopped=lambda: not searcher.rank[0])
    assert check(problem, *search.timetable(searcher.chain.best)).feasible
