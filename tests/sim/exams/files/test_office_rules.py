"""The checker and the proofs, on rules of an office."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim.exams import Enrolments, check
from sim.exams.calendar import made_up_calendar
from sim.exams.infeasibility.causes import find_cause
from sim.exams.room_problem import Limit, Room, RoomProblem

# Ann sits a, b and c, and Bob and Cy sit a. Dee sits d, and Eve e. A day has three periods.
SITS = Enrolments.of(zip(["ann"] * 3 + ["bob", "cy", "dee", "eve"], "abcaade", strict=True))
OFFICE = RoomProblem(
    SITS,
    made_up_calendar(9),
    "calendar",
    has_dates=True,
    minutes=dict.fromkeys(range(5), 150),
    rooms=[Room("hall", 3), Room("lab", 1)],
    most_rooms={0: 2},
)
PERIODS, SEATINGS = [0, 1, 3, 0, 1], [{0: 2, 1: 1}, {0: 1}, {0: 1}, {0: 1}, {0: 1}]
A, B, C, D, E = range(5)


@pytest.mark.parametrize(
    ("rules", "fault"),
    [
        ({"rooms": [Room("hall", 2), Room("lab", 1)]}, "room hall lacks 1 seat"),
        ({"rooms": [Room("hall", 3), Room("lab", 1, closed={0})]}, "lab, which is unavailable"),
        ({"alone": {D}}, "d needs a room alone"),
        ({"most_rooms": {}}, "a is in 2 rooms, and may have 1"),
        ({"room_pins": {B: {1}}}, "b is pinned elsewhere than room hall"),
        ({"in_one_building": {A}}, "a is split between buildings: room hall, room lab"),
        ({"separate": {3}}, "room hall in 2001-01-01 09:00 holds both students who need a sep"),
        ({"separate": {0, 1, 2, 3}}, "room hall in 2001-01-01 12:00 holds both"),
        ({"kinds_needed": {4: {"flat"}}}, "e is in room hall, and student eve needs a room of the"),
        (
            {"students_per_invigilator": 2, "most_invigilators": 2},
            "2001-01-01 09:00 needs 3 invigilators, and may have 2",
        ),
        ({"together": [(D, E)]}, "d and e are not together"),
        ({"apart": [(B, E)]}, "b and e are not apart"),
        ({"in_order": [(B, E)]}, "b is not before e"),
        ({"in_order": [(E, D)]}, "e is not before d"),
        ({"extra_time": {3: 0.25}}, "d, with extra time, is too long"),
        ({"limits": [Limit(2, 2)]}, "ann has over 2 exams in the 2 days from 2001-01-01"),
    ],
)
def test_each_broken_rule_is_named(rules, fault):
    [found] = check(replace(OFFICE, **rules), PERIODS, SEATINGS).faults
    assert fault in found.message


def test_rules_that_are_just_kept_are_no_faults():
    rules = {"extra_time": {3: 0.2}, "limits": [Limit(2, 1)], "alone": {C}, "in_order": [(D, E)]}
    assert check(replace(OFFICE, together=[(A, D)], **rules), PERIODS, SEATINGS).feasible


def test_students_who_need_a_separate_room_need_seats_of_their_own():
    problem = replace(OFFICE, separate={1}, separate_points=7)
    assert [fault.message for fault in check(problem, PERIODS, SEATINGS).faults] == [
        "a has 2 students, and its rooms take 3",
        "the separate sitting of a has no room",
    ]
    timetable = check(problem, PERIODS, [{0: 2}, *SEATINGS[1:], {1: 1}])
    assert (timetable.faults, timetable.costs["separate_rooms"]) == ([], 7)
    assert [seat.room for seat in timetable.seats if seat.exam == A] == ["hall", "hall", "lab"]


def test_a_room_is_needed_only_until_its_own_students_finish():
    rooms = [Room("hall", 3, closes_after={0: 150}), Room("lab", 1, closes_after={0: 170})]
    problem = replace(OFFICE, rooms=rooms, separate={1}, extra_time={1: 0.1})
    seatings = [{0: 2}, *SEATINGS[1:], {1: 1}]
    assert check(problem, PERIODS, seatings).faults == []
    [fault] = check(replace(problem, extra_time={1: 0.2}), PERIODS, seatings).faults
    assert "separate sitting of a is in room lab" in fault.message


def test_every_student_needs_a_seat():
    faults = check(OFFICE, PERIODS, [{0: 2}, {}, *SEATINGS[2:]]).faults
    assert [f.message for f in faults] == [
        "a has 3 students, and its rooms take 2",
        "b has no room",
    ]


def test_wishes_are_priced_and_students_are_counted():
    wishes = {"large": {A, C}, "late": {2}, "late_points": 7, "split_points": 5, "mixed_points": 3}
    problem = replace(OFFICE, minutes={A: 60, D: 90}, limits=[Limit(2, 1, 1000)], **wishes)
    timetable = check(problem, [0, 1, 2, 0, 1], SEATINGS)
    assert timetable.costs == {
        "spacing": 40,
        "large_exams_late": 7,
        "splits": 5,
        "mixed_lengths": 3,
    }
    assert (timetable.total, timetable.points) == (55, 1055)
    assert "Of 5 students, 1 has three or more exams in a day" in timetable.verdict()


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (
            {"together": [(A, D), (D, B)]},
            "a and d are together; d and b are together; a and b share 1 student",
        ),
        ({"together": [(D, E)], "apart": [(E, D)]}, "e and d are together; e and d are apart"),
        (
            {"in_order": [(A, B), (D, E), (B, C), (C, A)]},
            "conflict: a is before b; b is before c; c is before a",
        ),
        (
            {"in_order": [(D, E)], "pinned": {D: {5}, E: {0, 5}, A: {1}}},
            "conflict: d is pinned to 2001-01-02 15:00; e is pinned to 2001-01-01 09:00, "
            "2001-01-02 15:00; d is before e",
        ),
        (
            {"extra_time": {3: 0.25}},
            "d lasts 188 minutes with extra time, and the longest period has 180",
        ),
        (
            {"rooms": [Room("hall", 3, closed={1})], "pinned": {D: {1}}},
            "d needs 1 seat in at most 1 room, and does not fit 2001-01-01 12:00",
        ),
        (
            {"rooms": [Room("lab", 1)] * 3},
            "a needs 3 seats in at most 2 rooms, and the most is 2",
        ),
        (
            {"room_pins": {A: frozenset([1])}},
            "a needs 3 seats in at most 2 rooms, among those of its pin (lab), and the most is 1",
        ),
        (
            {"rooms": [Room("hall", 2), Room("lab", 2)], "in_one_building": {A}},
            "a needs 3 seats in at most 2 rooms of one building, and the most is 2",
        ),
        (
            {"separate": {1}, "kinds_needed": {1: {"flat"}}, "rooms": [Room("hall", 3)] * 2},
            "a needs 1 seat in at most 1 separate room, of the kind 'flat' that its students need",
        ),
        (
            {"rooms": [Room("hall", 3)], "separate": {1}},
            "a can have only room hall, and some of its students need a separate room",
        ),
        (
            {"students_per_invigilator": 2, "most_invigilators": 1},
            "a needs 2 invigilators, and the limit is 1",
        ),
        (
            {"students_per_invigilator": 3, "most_invigilators": 1, "periods": OFFICE.periods[:2]},
            "the exams need 7 seats, and the limit on invigilators allows only 6 in 2 periods",
        ),
        (
            {"limits": [Limit(1, 2)]},
            "ann has 3 exams, and the limit of 1 in 2 days lets in only 2",
        ),
    ],
)
def test_the_rules_that_conflict_are_named_and_no_others(rules, cause):
    assert cause in find_cause(replace(OFFICE, **rules))


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6))
def test_no_proof_is_given_of_a_problem_that_has_a_timetable(seed):
    rng = np.random.default_rng(seed)

    def pairs():
        return [tuple(rng.choice(4, 2, replace=False).tolist()) for _ in range(rng.integers(2))]

    problem = RoomProblem(
        Enrolments.of(map(tuple, rng.integers(0, 4, (6, 2)).astype(str)), "0123"),
        made_up_calendar(4)[::-1],
        pinned={exam: frozenset(rng.integers(0, 4, 2).tolist()) for exam in range(rng.integers(3))},
        together=pairs(),
        apart=pairs(),
        in_order=pairs() + pairs(),
        limits=[Limit(int(rng.integers(1, 4)), 1)],
    )
    if find_cause(problem):
        assert not any(check(problem, each).feasible for each in product(range(4), repeat=4))
