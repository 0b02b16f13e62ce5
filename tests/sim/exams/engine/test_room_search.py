from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from rl.search import Acceptance, Budget, HyperHeuristic, Searcher, solve
from sim.exams import Enrolments, check
from sim.exams.calendar import made_up_calendar
from sim.exams.engine.rooms.moves import MOVES
from sim.exams.engine.rooms.search import RoomSearch
from sim.exams.room_problem import Limit, PairWeights, Room, RoomProblem


def with_every_rule(seed, exams, periods, rooms):
    rng = np.random.default_rng(seed)

    def some(count, among=exams):
        return frozenset(rng.integers(0, among, count).tolist())

    pairs = rng.integers(0, [2 * exams, exams], (4 * exams, 2)).astype(str)
    enrolments = Enrolments.of(map(tuple, pairs), map(str, range(exams)))
    neighbours = {pair for own in enrolments.by_student for pair in combinations(own, 2)}
    ties = [tuple(pair) for pair in rng.permutation(exams)[:12].reshape(-1, 2).tolist()]
    seats = [12 + 12 * exams // periods, *rng.integers(2, 9, 5).tolist()][:rooms]
    return RoomProblem(
        enrolments,
        made_up_calendar(periods, int(rng.choice([10**6, 12 + 6 * exams // periods]))),
        "calendar",
        minutes=dict(enumerate(rng.choice([60, 90, 120], exams).tolist())),
        forbidden={exam: some(2, periods) for exam in some(3)},
        rooms=[
            Room(str(room), size, int(rng.integers(3)), some(1, periods), {2: 60, 3: 100})
            for room, size in enumerate(seats)
        ],
        together=[pair for pair in ties[:2] if tuple(sorted(pair)) not in neighbours],
        apart=ties[2:4] + [(0, other) for other in range(1, 4)],
        in_order=ties[4:],
        alone=some(2),
        most_rooms=dict.fromkeys(some(exams // 2), 3),
        limits=[Limit(2, 1, 1000), Limit(3, 2, 7), Limit(4, 2)],
        pair_weights=PairWeights(7, 5, 3) if seed % 2 else None,
        period_points=dict.fromkeys(some(2, periods), 4),
        large=some(4),
        late=some(3, periods),
        late_points=5,
        mixed_points=int(rng.choice([0, 11])),
        split_points=13,
    )


def with_rules_on_rooms(problem, seed):
    """Add separate rooms, pins to rooms, kinds, buildings, penalties and few invigilators."""
    rng = np.random.default_rng(seed)
    students, exams = len(problem.enrolments.students), len(problem.exams)
    problem = replace(
        problem,
        periods=[replace(each, penalty=int(rng.integers(3))) for each in problem.periods],
        rooms=[
            Room(str(n), 5, n % 2, building="AB"[n % 2], kinds=frozenset(["flat"][: n // 3]))
            for n in range(8)
        ],
        separate=frozenset(rng.choice(students, students // 5).tolist()),
        kinds_needed={int(rng.integers(students)): frozenset(["flat"])},
        room_pins={exam: frozenset([1, 2, 3, 4, 6, 7]) for exam in range(0, exams, 5)},
        students_per_invigilator=3,
        most_invigilators=int(rng.choice([0, 7 + 3 * exams // len(problem.periods)])) or None,
        separate_points=9,
        alone=frozenset([1]),
    )
    cohorts = range(len(problem.cohorts))
    return replace(problem, most_rooms=dict.fromkeys(cohorts, 3), in_one_building=set(cohorts))


def searched(problem, steps=100_000):
    search = RoomSearch(problem)
    found = solve(search, steps=steps, workers=1)
    return check(problem, *search.timetable(found.solution))


def replanned(timetable, sat, **changes):
    periods, seatings = dict(enumerate(timetable.periods)), dict(enumerate(timetable.seatings))
    return replace(
        timetable.problem,
        earlier=periods,
        earlier_rooms=seatings,
        pinned={exam: frozenset([periods[exam]]) for exam in sat},
        fixed_rooms={exam: seatings[exam] for exam in sat},
        room_change_points=17,
        **changes,
    )


def add_up(memory, cost, change, progress, chance):
    memory[0] += change
    return True


@pytest.mark.parametrize("move", [*MOVES, "all"])
@settings(max_examples=20)
@given(
    problem=st.builds(
        with_every_rule,
        st.integers(0, 10**6),
        st.sampled_from([12, 70]),
        st.sampled_from([14, 16, 70]),
        st.sampled_from([0, 1, 2, 6]),
    ),
    is_replan=st.booleans(),
)
def test_moves_keep_the_rules_and_their_changes_add_up_to_the_checkers_cost(
    move, problem, is_replan
):
    if is_replan:
        assume((before := searched(problem, steps=1)).feasible)
        problem = replanned(before, sat=[5, 6], change_points=19, together=())
    search, always = RoomSearch(problem), Acceptance(lambda s: np.array([s.start_cost]), add_up)
    method = HyperHeuristic(moves=dict.fromkeys(MOVES if move == "all" else [move], 1))
    searcher = Searcher(search, method, always, Budget(steps=3000), 1)
    assume(not searcher.rank[0])
    searcher.quench(steps=3000)
    checked = check(problem, *search.timetable(searcher.state.solution))
    assert not checked.faults
    full = checked.points + 19 * len(checked.moved) + 17 * len(checked.room_changed)
    assert searcher.chain.acceptance_memory[0] == searcher.cost == full
    search.restore(searcher.state, searcher.chain.best)
    assert searcher.cost == searcher.rank[1]


@pytest.mark.parametrize("is_replan", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_moves_keep_the_rules_on_rooms_and_price_them_as_the_checker_does(seed, is_replan):
    problem = with_rules_on_rooms(replace(with_every_rule(seed, 40, 24, 1), together=()), seed)
    if is_replan:
        problem = replanned(searched(problem, steps=5000), sat=[5, 6], change_points=19)
    search, always = RoomSearch(problem), Acceptance(lambda s: np.array([s.start_cost]), add_up)
    method = HyperHeuristic(moves=dict.fromkeys(MOVES, 1))
    searcher = Searcher(search, method, always, Budget(steps=3000), 1)
    searcher.quench(steps=3000)
    checked = check(problem, *search.timetable(searcher.state.solution))
    assert checked.faults == []
    assert {"separate_rooms", "disliked_periods", "splits"} <= set(checked.costs)
    new_rooms = sum(
        set(checked.seatings[cohort]) != set(rooms)
        for cohort, rooms in problem.earlier_rooms.items()
        if problem.cohorts[cohort].exam not in checked.moved
    )
    full = checked.points + 19 * len(checked.moved) + 17 * new_rooms
    assert searcher.chain.acceptance_memory[0] == searcher.cost == full


def test_a_split_exam_passes_over_the_largest_room_if_its_building_is_too_small():
    problem = RoomProblem(
        Enrolments.of((str(n), "a") for n in range(9)),
        made_up_calendar(1),
        rooms=[Room("", 8, building="A"), Room("", 5, building="B"), Room("", 4, building="B")],
        most_rooms={0: 3},
        in_one_building=frozenset([0]),
    )
    assert searched(problem, steps=100).seatings == [{1: 5, 2: 4}]


def test_exams_share_a_room_to_keep_to_the_limit_on_invigilators():
    problem = RoomProblem(
        Enrolments.of((f"{exam}{n}", exam) for exam in "abc" for n in range(3)),
        made_up_calendar(1),
        rooms=[Room("", 3), Room("", 3), Room("", 3), Room("", 9, points=1)],
        students_per_invigilator=5,
    )
    assert searched(problem, steps=1000).invigilators == {0: 3}
    limited = searched(replace(problem, most_invigilators=2), steps=100_000)
    assert (limited.faults, limited.invigilators) == ([], {0: 2})


def test_a_replan_moves_only_the_exam_that_must_move():
    before = searched(replace(with_every_rule(0, 70, 70, 6), together=(), limits=()))
    after = searched(replanned(before, sat=[3], forbidden={9: frozenset([before.periods[9]])}))
    assert (before.faults, after.faults, after.moved) == ([], [], [9])


def test_an_exam_is_split_only_if_no_room_holds_it():
    pairs = [(f"{exam}{n}", exam) for exam, size in (("a", 9), ("b", 4)) for n in range(size)]
    problem = RoomProblem(
        Enrolments.of(pairs),
        made_up_calendar(1),
        rooms=[Room("", seats) for seats in (6, 3, 4)],
        most_rooms={0: 3, 1: 3},
        split_points=1,
    )
    assert searched(problem, steps=1000).seatings == [{0: 6, 1: 3}, {2: 4}]


def test_exams_that_sit_together_find_the_one_way_to_share_their_rooms():
    pairs = [
        (f"{exam}{n}", exam) for exam, size in {"a": 6, "b": 5, "c": 4}.items() for n in range(size)
    ]
    problem = RoomProblem(
        Enrolments.of(pairs),
        made_up_calendar(2),
        rooms=[Room("", 11), Room("", 6)],
        together=[(0, 1), (1, 2)],
        alone=frozenset([2]),
    )
    assert searched(problem, steps=10**6).seatings == [{0: 6}, {0: 5}, {1: 4}]


def test_nobody_gets_three_in_a_day_even_where_the_spacing_prefers_it():
    problem = RoomProblem(
        Enrolments.of(("ann", exam) for exam in "abc"),
        made_up_calendar(4),
        rooms=[Room("", 1)],
        period_points={3: 100},
    )
    assert sorted(searched(problem).periods) == [0, 1, 2]
    assert 3 in searched(replace(problem, limits=[Limit(2, 1, 1000)])).periods
    assert 3 in searched(replace(problem, limits=[Limit(2, 1)])).periods


@pytest.mark.parametrize(
    "rules",
    [
        {"together": [(0, 1)]},
        {"in_order": [(0, 1), (1, 0)]},
        {"limits": [Limit(1, 1)]},
        {"rooms": [Room("", 0)]},
    ],
)
def test_the_best_attempt_at_an_impossible_problem_places_every_exam(rules):
    enrolments = Enrolments.of([("ann", "a"), ("ann", "b"), ("bob", "c")])
    problem = RoomProblem(enrolments, made_up_calendar(3), **{"rooms": [Room("", 5)]} | rules)
    attempt = searched(problem, steps=5000)
    assert not attempt.feasible
    assert all(attempt.seatings)
