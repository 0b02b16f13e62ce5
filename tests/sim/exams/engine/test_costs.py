from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.exams.solving import Method
from rl.search import Acceptance, Budget, Searcher
from sim.exams import Enrolments, ExamProblem, Period, check, check_file
from sim.exams.calendar import made_up_calendar
from sim.exams.engine.moves import MOVES
from sim.exams.engine.search import ExamSearch

PUBLISHED = {
    "car-s-91": (74381, 4.3947), "car-f-92": (68287, 3.7074), "hec-s-92": (28331, 10.0358),
    "kfu-s-93": (69008, 12.9011), "pur-s-93": (134874, 4.4915), "rye-s-93": (91112, 7.9345),
    "sta-f-83": (95947, 157.0327), "uta-s-92": (64746, 3.0446), "ute-s-92": (68090, 24.7690),
    "yor-f-83": (32661, 34.7088),
}  # fmt: skip
PAIR = Enrolments.of([("ann", "a"), ("ann", "b")])


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_solutions_have_their_totals(public_data, name):
    folder = public_data / "toronto"
    timetable = check_file(folder / f"{name}.stu", folder / f"solutions/{name}.sol")
    assert timetable.feasible
    assert (timetable.total, round(timetable.cost, 4)) == PUBLISHED[name]


def test_proximity_halves_with_each_period():
    problem = ExamProblem(PAIR, made_up_calendar(7))
    assert [check(problem, [0, later]).cost for later in range(1, 7)] == [16, 8, 4, 2, 1, 0]


def test_seats_weighs_violations_and_back_to_back_exams_on_one_day():
    problem = ExamProblem(PAIR, made_up_calendar(4, seats=1), "seats")
    assert [check(problem, [2, other]).cost for other in range(4)] == [0, 1, 200, 0]
    assert check(problem, [0, 1]).summary()["fitness"] == -0.5


def test_the_calendar_counts_real_rest_so_friday_and_monday_are_not_neighbours():
    thursday = datetime(2027, 6, 3, 9)
    periods = [Period("", thursday + timedelta(hours=h), 120) for h in (0, 4, 24, 29, 96)]
    problem = ExamProblem(PAIR, periods, "calendar")
    assert [check(problem, pair).cost for pair in ([0, 1], [2, 3], [1, 2], [0, 3], [3, 4])] == [
        16,
        8,
        4,
        2,
        0,
    ]


@st.composite
def problems(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    exams, count = draw(st.sampled_from([2, 9, 70])), draw(st.sampled_from([2, 5, 11, 70]))
    pairs = rng.integers(0, [2 * exams, exams], (5 * exams, 2)).astype(str)
    enrolments = Enrolments.of(map(tuple, pairs), map(str, range(exams)))
    periods = made_up_calendar(count, draw(st.sampled_from([np.inf, 1 + 6 * exams // count])))
    objective = draw(st.sampled_from(["proximity", "seats", "calendar"]))
    if draw(st.booleans()):
        return ExamProblem(enrolments, periods, objective)
    earlier = {exam: int(rng.integers(-1, count)) for exam in range(exams - 1)}
    rules = {"pinned": {0: frozenset([1])}, "forbidden": {1: frozenset([0])}, "earlier": earlier}
    return ExamProblem(enrolments, periods, objective, change_points=7, **rules)


def add_up(memory, cost, change, progress, chance):
    memory[0] += change
    return True


@pytest.mark.parametrize("move", MOVES)
@settings(max_examples=60)
@given(problem=problems(), start=st.sampled_from(["random", "saturation"]))
def test_the_changes_that_moves_announce_add_up_to_the_checkers_cost(move, problem, start):
    search, always = ExamSearch(problem), Acceptance(lambda s: np.array([s.start_cost]), add_up)
    searcher = Searcher(search, Method(moves={move: 1}, start=start), always, Budget(steps=300), 1)
    searcher.quench(steps=300)
    checked = check(problem, searcher.state.solution.tolist())
    full = checked.total + search.model.change_points * sum(
        problem.earlier[exam] >= 0 for exam in checked.moved
    )
    full += search.model.violation_points * (checked.clashes + checked.missing_seats)
    assert searcher.chain.acceptance_memory[0] == searcher.cost == full
    assert not any(" is " in fault.message for fault in checked.faults)
