import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.exams.notices.id_ranges import id_order, id_ranges


@pytest.mark.parametrize(
    ("lower", "higher", "cut"),
    [
        ("0041", "0047", "0044"),
        ("S9", "S15", "S12"),
        ("2027-A-17", "2027-C-02", "2027-C"),
        ("ann.lee@uni", "anton.b@uni", "ant"),
    ],
)
def test_a_cut_lies_between_two_ids(lower, higher, cut):
    assert id_ranges({higher: "B", lower: "A"}) == {"A": [(None, cut)], "B": [(cut, None)]}


@pytest.mark.parametrize(
    "room_of",
    [
        {"10": "A", "20": "B", "30": "A"},
        {"anna": "A", "annb": "B"},
        {"7": "A", "07": "B"},
        {str(number): "AB"[number // 3 % 2] for number in range(15)},
    ],
)
def test_there_are_no_ranges_that_would_point_at_a_student_or_be_hard_to_read(room_of):
    assert id_ranges(room_of) == {}


@given(st.lists(st.text("aB-019", min_size=1), min_size=2, unique=True), st.integers(1, 5))
def test_each_student_is_in_a_range_of_their_own_room_and_of_no_other(ids, seats):
    room_of = {name: str(n // seats) for n, name in enumerate(sorted(ids, key=id_order))}
    for room, ranges in id_ranges(room_of).items():
        for name in ids:
            is_within = any(
                (not first or id_order(first) <= id_order(name))
                and (not end or id_order(name) < id_order(end))
                for first, end in ranges
            )
            assert is_within == (room_of[name] == room)
